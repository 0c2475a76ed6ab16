"""The features of a region of RF, and of the scanner's own picture."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from PIL import Image, UnidentifiedImageError

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings, Measurement
from RadiomicsHCCLib.imaging.masks import read_segments
from RadiomicsHCCLib.imaging.volumes import header_size, read_volume, volume_suffix
from RadiomicsHCCLib.models.channels import Channel, Region
from RadiomicsHCCLib.models.origin import as_text
from RadiomicsHCCLib.models.prediction import Scan
from RadiomicsHCCLib.ultrasound.acquisition import Rf
from RadiomicsHCCLib.ultrasound.parameter_maps import FEATURE_MAPS, Maps, MapSettings

GREYSCALE = "greyscale"


@dataclass(frozen=True)
class Method:
    """How a table's maps were made. A model needs its maps made in the same way."""

    windows: MapSettings
    with_reference: bool = False
    with_picture: bool = False  # otherwise our own B-mode stands in for the scanner's

    @property
    def channels(self) -> tuple[Channel, ...]:
        region = Region.PICTURE if self.with_picture else Region.RF
        return (
            *(Channel(name, None, Region.RF, as_text(self)) for name in FEATURE_MAPS),
            Channel(GREYSCALE, None, region, as_text(self)),
        )


def rf_scans(
    rf: Rf, maps: Maps, inside: np.ndarray, method: Method, picture: tuple[Path, Path] | None = None
) -> list[Scan]:
    """Return the maps to measure, on square pixels, so that the sampling rate does not set the texture's scale."""
    step = max(round(rf.line_mm / rf.sample_mm), 1)

    def squared(values: np.ndarray) -> np.ndarray:
        whole = values.shape[2] // step * step
        return values[:, :, :whole].reshape(*values.shape[:2], -1, step).mean(axis=-1)

    def image(voxels: np.ndarray) -> sitk.Image:
        made = sitk.GetImageFromArray(voxels)
        made.SetSpacing((step * rf.sample_mm, rf.line_mm, 1.0))
        return made

    mask = image((squared(inside) >= 0.5).view(np.uint8))
    scans = [
        Scan(each, image(squared(maps.values.get(each.name, maps.values["bmode"]))), mask)
        for each in method.channels
        if each.region is Region.RF
    ]
    return [*scans, Scan(method.channels[-1], *_picture_and_mask(*picture))] if picture else scans


def measure_scans(scans: list[Scan], settings: FeatureSettings) -> Measurement:
    results = [scan.measure(settings) for scan in scans]
    return Measurement(
        {name: value for each in results for name, value in each.values.items()},
        tuple(flag for each in results for flag in each.flags),
    )


def region_flags(rf: Rf, maps: Maps, inside: np.ndarray) -> list[str]:
    flags = []
    if (beyond := 1 - inside[:, :, maps.measured].sum() / inside.sum()) > 0.05:
        flags.append(
            f"{beyond:.0%} of the region is too near an end of the lines for two gates; DEA and SDSD repeat there."
        )
    if np.mean(rf.samples[inside] == 0) > 0.5:
        flags.append("Most of the region has no signal.")
    inner = rf.samples[inside]
    if inner.dtype.kind == "i" and np.mean(np.abs(inner.astype(float)) >= np.iinfo(inner.dtype).max) > 0.01:
        flags.append("The signal is clipped in the region.")
    return flags


def regions_in(path: Path, rf: Rf) -> dict[str, np.ndarray]:
    """Read a mask's regions by name. One of the RF's size is taken sample for sample, and any other by its position."""
    frames, lines, samples = rf.samples.shape
    size = (*header_size(path), 1)[:3] if not path.name.lower().endswith(".seg.nrrd") else ()
    if size[:2] == (samples, lines) and size[2] in (frames, rf.frames_in_file):
        labels = sitk.GetArrayFromImage(read_volume(path, flat=True))
        labels = labels if len(labels) == frames else labels[rf.first_frame : rf.first_frame + frames]
        names = np.unique(labels[labels != 0])
        if len(names) > 32:
            raise InputError(f"{path} has {len(names)} different values, so it is no mask.")
        found = {f"Label {name:g}": labels == name for name in names}
    elif size[:2] in ((samples, lines), (lines, samples)):
        raise InputError(
            f"{path} must have depth as its first axis, and as many frames as the RF. For one frame, give --frame."
        )
    else:
        grid = rf.image(np.zeros(rf.samples.shape, np.uint8))
        found = {each.name: sitk.GetArrayFromImage(each.mask) != 0 for each in read_segments(path, grid)}
    if not found:
        raise InputError(f"{path} has nothing outlined on the frames that are used.")
    return found


def _picture_and_mask(picture: Path, mask: Path) -> tuple[sitk.Image, sitk.Image]:
    grey, inside = _flat(picture), _flat(mask) != 0
    if grey.shape != inside.shape:
        raise InputError(f"{mask} must have the size of {picture}.")
    return sitk.GetImageFromArray(grey[None].astype(np.float32)), sitk.GetImageFromArray(inside[None].view(np.uint8))


def _flat(path: Path) -> np.ndarray:
    if volume_suffix(path.name):
        pixels = sitk.GetArrayFromImage(read_volume(path, flat=True))
    elif path.suffix.lower() == ".dcm":
        from pydicom.pixels import pixel_array

        try:
            pixels = pixel_array(path)
        except Exception as error:  # pydicom raises many kinds on a damaged file
            raise InputError(f"{path} is not a readable DICOM picture: {error}") from error
        grey = pixels.mean(axis=-1) if pixels.shape[-1] == 3 else pixels
        pixels = grey.reshape(-1, *grey.shape[-2:])
    else:
        try:
            with Image.open(path) as opened:
                pixels = np.array(opened.convert("F"))[None]
        except (UnidentifiedImageError, Image.DecompressionBombError, OSError) as error:
            raise InputError(f"{path} is not a readable picture: {error}") from error
    if len(pixels) > 1:
        raise InputError(f"{path} has {len(pixels)} frames, and a picture is one.")
    return pixels[0]
