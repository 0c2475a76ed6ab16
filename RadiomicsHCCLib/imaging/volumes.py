"""Checked reading and atomic writing of 3D image files."""

import math
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import require_finite, require_within_limit, size_words, unreadable_voxels
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid
from RadiomicsHCCLib.imaging.image_file import ImageFile
from RadiomicsHCCLib.imaging.metaimage import require_sound_metaimage
from RadiomicsHCCLib.imaging.nifti import read_own_voxels, require_sound_nifti
from RadiomicsHCCLib.imaging.placement import Header, require_placed, sheared
from RadiomicsHCCLib.imaging.provenance import PROVENANCE_KEY
from RadiomicsHCCLib.imaging.text_headers import read_text_header
from RadiomicsHCCLib.storage import replacing
from RadiomicsHCCLib.terms import Point

_READERS = {
    ".nii.gz": "NiftiImageIO",
    ".nii": "NiftiImageIO",
    ".nrrd": "NrrdImageIO",
    ".nhdr": "NrrdImageIO",
    ".mha": "MetaImageIO",
    ".mhd": "MetaImageIO",
}
_COMPLEX = (sitk.sitkComplexFloat32, sitk.sitkComplexFloat64)


def volume_suffix(name: str) -> str | None:
    """The suffix of a NIfTI, NRRD or MetaImage file's name, or None for any other name."""
    return next((suffix for suffix in _READERS if name.lower().endswith(suffix)), None)


def read_volume(path: Path, name: str | None = None, flat: bool = False) -> sitk.Image:
    """Read a whole, finite, scalar 3D image from a NIfTI, NRRD or MetaImage file.

    `name` stands for it in errors. With `flat`, it is a picture or RF: it may be 2D, and needs no place in a patient.
    """
    name = name or str(path)
    reader = _checked_header(path, name, flat)
    size = reader.GetSize()
    try:
        image = read_own_voxels(path, reader) if volume_suffix(path.name) == ".nii.gz" else reader.Execute()
    except RuntimeError as error:
        raise unreadable_voxels(name) from error
    if len(size) > 3:
        image = image[(slice(None),) * 3 + (0,) * (len(size) - 3)]
    require_finite(sitk.GetArrayViewFromImage(image), name)
    return sitk.JoinSeries([image]) if len(size) == 2 else image


def open_volume(path: Path) -> AnyImage:
    """Check a 3D image file as `read_volume` does, but leave its voxels on disk if they can be read in parts."""
    header = _checked_header(path, str(path), flat=False)
    may_hold_nan = header.GetPixelID() in (sitk.sitkFloat32, sitk.sitkFloat64)  # which only reading can tell
    if volume_suffix(path.name) == ".nrrd" and header.GetDimension() == 3 and not may_hold_nan:
        stored = ImageFile(path, partial(read_volume, path))
        if stored.is_plain:
            return stored
    return read_volume(path)


def _checked_header(path: Path, name: str, flat: bool) -> sitk.ImageFileReader:
    reader = _read_header(path, name)
    size = reader.GetSize()
    if len(size) < 3 - flat or math.prod(size[3:]) > 1:
        raise InputError(
            f"{name} is a {len(size)}D image ({size_words(size)}). Save each 3D volume as a file of its own."
        )
    if reader.GetNumberOfComponents() > 1 or reader.GetPixelID() in _COMPLEX:
        raise InputError(
            f"{name} has several values in each voxel (a 4D, colour, vector or complex image). "
            "Save each 3D volume as a file of its own."
        )
    require_within_limit(size, name)
    geometry = (*reader.GetSpacing()[:3], *reader.GetOrigin()[:3], *reader.GetDirection())
    if not all(map(math.isfinite, geometry)) or 0 in reader.GetSpacing()[:3] or 0 in size:
        raise InputError(f"{name} has no valid size, spacing or position in its header.")
    if reader.GetImageIO() == "NiftiImageIO":
        require_sound_nifti(path, reader, name)
    elif reader.GetImageIO() == "MetaImageIO":
        require_sound_metaimage(path, reader, name)
    if not flat:
        require_placed(path, reader, name)
    return reader


def header_size(path: Path) -> tuple[int, ...]:
    return _read_header(path, str(path)).GetSize()


def header_text(path: Path, key: str) -> str:
    header = _read_header(path, str(path))
    return header.GetMetaData(key) if header.HasMetaDataKey(key) else ""


def read_blank(path: Path) -> sitk.Image:
    """Zeros on the grid of a 3D image file, of which only the header is read."""
    header = _read_header(path, str(path))
    require_within_limit(header.GetSize(), str(path))
    blank = sitk.Image(header.GetSize(), sitk.sitkUInt8)
    blank.SetOrigin(header.GetOrigin())
    blank.SetSpacing(header.GetSpacing())
    blank.SetDirection(header.GetDirection())
    return blank


def write_volume(image: sitk.Image, path: Path, compressed: bool = True) -> None:
    # A format with a second file for the voxels could not be replaced atomically.
    if volume_suffix(path.name) in (None, ".nhdr", ".mhd"):
        raise InputError(f"{path} could not be written: its name must end in .nrrd, .nii, .nii.gz or .mha.")
    if image.HasMetaDataKey(PROVENANCE_KEY):
        image = sitk.Image(image)
        image.EraseMetaData(PROVENANCE_KEY)
    with replacing(path) as scratch:
        if not _writes_whole(image, scratch, compressed):
            raise InputError(f"{path} could not be written. Is the disk full?")


def _writes_whole(image: sitk.Image, path: Path, compressed: bool) -> bool:
    """Write a file and check it, since ITK can report success for a file that a full disk cut short."""
    try:
        sitk.WriteImage(image, str(path), useCompression=compressed, compressionLevel=1)
        if path.suffix == ".nrrd":
            return _voxel_bytes(path, compressed) == sitk.GetArrayViewFromImage(image).nbytes % 2**32
        written = sitk.ReadImage(str(path))
    except RuntimeError:
        return False
    return np.array_equal(sitk.GetArrayViewFromImage(written), sitk.GetArrayViewFromImage(image), equal_nan=True)


def _voxel_bytes(nrrd: Path, compressed: bool) -> int:
    """The length of a file's voxels modulo 2³², which is how the last four bytes of a whole gzip stream give it."""
    size_bytes = nrrd.stat().st_size
    if not compressed:
        return (size_bytes - read_text_header(nrrd).size_bytes) % 2**32
    with nrrd.open("rb") as stream:
        stream.seek(max(size_bytes - 4, 0))
        return int.from_bytes(stream.read(), "little")


def require_inside(image: Header, point: Point, name: str) -> None:
    """Refuse a point that lies in none of the image's voxels. `name` names the image in the message."""
    if all(map(math.isfinite, point)) and Grid.of(image).contains(np.array(point, float)):
        return
    coordinates = ", ".join(f"{value:.1f}" for value in point)
    raise InputError(f"The point ({coordinates}) is outside {name}. Coordinates are LPS millimetres, not RAS.")


def _read_header(path: Path, name: str) -> sitk.ImageFileReader:
    if not path.is_file():
        raise InputError(f"{name} is a folder, not an image file." if path.is_dir() else f"{name} does not exist.")
    suffix = volume_suffix(path.name)
    if suffix is None:
        raise InputError(f"{name} is not a NIfTI, NRRD or MetaImage file ({', '.join(_READERS)}).")
    try:
        with path.open("rb") as stream:
            if not stream.read(1):
                raise InputError(f"{name} is empty.")
    except OSError as error:
        raise InputError(f"{name} could not be read: {error.strerror}.") from error
    unreadable = InputError(f"{name} is truncated, damaged or not a {suffix} file: its header is unreadable.")
    if _READERS[suffix] == "MetaImageIO" and "ElementDataFile" not in read_text_header(path).fields:
        raise unreadable
    reader = sitk.ImageFileReader()
    reader.SetImageIO(_READERS[suffix])
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        if "orthonormal" in str(error):
            raise sheared(name) from error
        raise unreadable from error
    return reader
