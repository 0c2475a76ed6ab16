"""The liver's outline, and the published studies' regions, on image files."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import Segment, read_segments, write_segments
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.segmentation import regions
from RadiomicsHCCLib.segmentation.liver import outline_liver, weights
from RadiomicsHCCLib.segmentation.liver.totalsegmentator import liver_from_totalsegmentator
from RadiomicsHCCLib.segmentation.regions_controls import normal_controls
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.files.image_files import read_liver, read_with_modality, volume_ml


@dataclass(frozen=True)
class LiverSource:
    totalsegmentator: Path | None
    weights_package: Path | None
    consents_to: Callable[[str], bool]


class LiverRegion(StrEnum):
    LARGEST_SLICES = "largest-slices"
    RIM = "rim"
    PARENCHYMA_2D = "parenchyma-2d"
    PARENCHYMA_3D = "parenchyma-3d"
    CONTROLS = "controls"


@dataclass(frozen=True)
class RegionOptions:
    rim_width_mm: float
    controls: int
    seed: int


def segment_liver(
    path: Path, output: Path, modality: Modality | None, source: LiverSource, progress: Progress = silent
) -> dict[str, float]:
    image, modality = read_with_modality(path, modality)
    if source.totalsegmentator:
        liver = liver_from_totalsegmentator(source.totalsegmentator, image)
    elif modality is None:
        raise InputError(f"{path} does not say whether it is CT or MR. Give --modality mr or ct.")
    else:
        weights = _weights(source, part(progress, 0, 0.1))
        try:
            liver = outline_liver(image, modality, weights, part(progress, 0.1, 1))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
    write_segments([Segment("Liver", 1, liver)], output)
    return {"volume_ml": volume_ml(liver)}


def _weights(source: LiverSource, progress: Progress) -> Path:
    at_hand = source.weights_package or weights.have_weights()
    if not at_hand and not source.consents_to(weights.WEIGHTS_CONSENT):
        raise InputError(f"{weights.WEIGHTS_CONSENT} Give --yes to allow it.")
    return weights.fetch_weights(progress, source.weights_package)


def write_region(
    region: LiverRegion,
    path: Path,
    lesion_path: Path | None,
    liver_path: Path | None,
    options: RegionOptions,
    output: Path,
) -> list[tuple[str, float]]:
    """Write a study's region to `output`, and return the name and the volume in mL of each segment."""
    if lesion_path is None and region not in (LiverRegion.PARENCHYMA_2D, LiverRegion.PARENCHYMA_3D):
        raise InputError(f"The region {region} needs --lesion.")
    if liver_path is None and region is not LiverRegion.LARGEST_SLICES:
        raise InputError(f"The region {region} needs --liver; `segment --liver` makes one.")
    image, _ = read_with_modality(path)
    lesions = [(each.name, each.mask) for each in read_segments(lesion_path, image)] if lesion_path else []
    if liver_path and region is not LiverRegion.LARGEST_SLICES:
        found = _in_liver(region, image, read_liver(liver_path, image), lesions, options)
    else:
        found = [(f"{name}, largest slices", regions.largest_slices(mask)) for name, mask in lesions]
    write_segments([Segment(name, label, mask) for label, (name, mask) in enumerate(found, start=1)], output)
    return [(name, volume_ml(mask)) for name, mask in found]


def _in_liver(
    region: LiverRegion,
    image: sitk.Image,
    liver: sitk.Image,
    lesions: list[tuple[str, sitk.Image]],
    options: RegionOptions,
) -> list[tuple[str, sitk.Image]]:
    masks = [mask for _, mask in lesions]
    if region is LiverRegion.PARENCHYMA_2D:
        return [("Parenchyma, 2D", regions.parenchyma_2d(image, liver, masks))]
    if region is LiverRegion.PARENCHYMA_3D:
        return [("Parenchyma, 3D", regions.parenchyma_3d(image, liver, masks))]
    if region is LiverRegion.RIM:
        return [
            (f"{name}, rim", regions.peritumoral_rim(mask, liver, options.rim_width_mm, masks))
            for name, mask in lesions
        ]
    return [
        (f"{name}, control {number}", control)
        for index, (name, mask) in enumerate(lesions)
        for number, control in enumerate(
            normal_controls(image, liver, masks, mask, options.controls, options.seed + index), 1
        )
    ]
