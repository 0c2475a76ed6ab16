"""Checks that a file says where its voxels lie. ITK fills in absent geometry, and picks among what disagrees."""

import math
import re
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import Grid, apply_affine
from RadiomicsHCCLib.imaging.nifti import header_transforms
from RadiomicsHCCLib.imaging.text_headers import read_text_header

DEFAULT_GEOMETRY = (
    "The image has voxels of exactly 1 mm and an origin of 0, as an array that was saved without its geometry has. "
    "If it lost that, all sizes are wrong."
)

_SHEAR = 2e-3
_CONVERT_AGAIN = "Convert it again from its DICOM files, or for a mask, save it with its image's geometry."

Header = sitk.Image | sitk.ImageFileReader


def require_placed(path: Path, header: sitk.ImageFileReader, name: str) -> None:
    """Refuse a 3D file whose header lacks its voxels' size or direction, or contradicts itself."""
    read = {"NiftiImageIO": _nifti_fault, "NrrdImageIO": _nrrd_fault, "MetaImageIO": _metaimage_fault}
    if fault := read[header.GetImageIO()](path, header):
        raise InputError(f"{name} {fault}. {_CONVERT_AGAIN}")


def require_rectangular(header: Header, name: str) -> None:
    if _is_sheared(Grid.of(header).to_patient[:3]):
        raise sheared(name)


def sheared(name: str) -> InputError:
    return InputError(f"{name} has a sheared grid, as from a tilted gantry. Import its DICOM files.")


def has_default_geometry(image: Header) -> bool:
    """Whether an image has the 1 mm voxels and the origin of 0 that programs give to a bare array."""
    return _has_unit_voxels(image) and not any(image.GetOrigin())


def require_own_geometry(mask: Header, image: Header, name: str) -> None:
    """Refuse a mask that was saved without part of its image's geometry: it would outline another region."""
    if sign := _sign_of_lost_geometry(mask, image):
        raise InputError(
            f"{name} seems to have lost its geometry: it has {sign}, and does not lie on the image's voxels. "
            "Save it with the image's spacing, origin and direction."
        )


def _sign_of_lost_geometry(mask: Header, image: Header) -> str:
    apart_mm, tolerance_mm = np.abs(_bounds(mask) - _bounds(image)).max(), min(image.GetSpacing()) / 4
    if apart_mm < tolerance_mm:
        return ""
    same_size = sorted(mask.GetSize()) == sorted(image.GetSize())
    if has_default_geometry(mask):
        # A mask that was cropped or resampled can have these, but only if its image has an origin of 0 as well.
        kept_extent = _has_unit_voxels(image) or apart_mm <= max(1, *image.GetSpacing())
        if same_size or any(image.GetOrigin()) or not kept_extent:
            return "voxels of 1 mm and an origin of 0"
    if not any(mask.GetOrigin()):
        index = Grid.of(image).to_indices(np.zeros(3))
        is_no_crop = np.allclose(mask.GetSpacing(), image.GetSpacing()) and np.abs(index - np.rint(index)).max() > 0.01
        if same_size or is_no_crop:
            return "an origin of 0"
    if same_size and _has_unit_voxels(mask) and not _has_unit_voxels(image):
        return "voxels of 1 mm"
    if same_size and math.dist(mask.GetOrigin(), image.GetOrigin()) < tolerance_mm:
        return "the image's size and origin but another spacing or direction"
    return ""


def _nifti_fault(path: Path, header: sitk.ImageFileReader) -> str:
    transforms = header_transforms(path)
    if not transforms:
        return "does not say how it lies in the patient: it has neither a qform nor an sform, or is an Analyze file"
    if not all(np.isfinite(matrix).all() and np.linalg.det(matrix[:, :3]) for matrix in transforms.values()):
        return "has no valid voxel size in its header"
    if any(map(_is_sheared, transforms.values())):
        return "has a sheared grid, as from a tilted gantry"
    grid = Grid.of(header)
    used, indices = grid.field_of_view, grid.to_indices(grid.field_of_view)[:, ::-1]
    # A qform's rotation is rounded, which shows most at the far corner.
    tolerance_mm = max(min(header.GetSpacing()[:3]) / 10, 1e-3 * np.linalg.norm(np.ptp(used, axis=0)))
    apart_mm = max(np.linalg.norm(apply_affine(matrix, indices) - used, axis=1).max() for matrix in transforms.values())
    if apart_mm > tolerance_mm:
        parts = (
            "its qform and its sform" if len(transforms) == 2 else f"its {next(iter(transforms))} and its voxel size"
        )
        return f"contradicts itself: {parts} place it up to {apart_mm:.1f} mm apart"
    return ""


def _nrrd_fault(path: Path, header: sitk.ImageFileReader) -> str:
    fields = read_text_header(path).fields
    if fields.get("spacedirections", "").count("(") < 3 or "nan" in fields["spacedirections"].lower():
        return "does not say how it lies in the patient: it has no space directions"
    if units := set(re.findall(r'"([^"]+)"', fields.get("spaceunits", ""))) - {"mm", "millimeter", "millimeters"}:
        return f"is measured in {min(units)}, not in millimetres"
    return ""


def _metaimage_fault(path: Path, header: sitk.ImageFileReader) -> str:
    sized = {"ElementSpacing", "ElementSize"} & read_text_header(path).fields.keys()
    return "" if sized else "does not say how large its voxels are: it has no ElementSpacing"


def _has_unit_voxels(image: Header) -> bool:
    return bool(np.allclose(image.GetSpacing(), 1, rtol=0, atol=1e-6))


def _bounds(header: Header) -> np.ndarray:
    points = Grid.of(header).field_of_view
    return np.array([points.min(axis=0), points.max(axis=0)])


def _is_sheared(matrix: np.ndarray) -> bool:
    axes = matrix[:, :3] / np.linalg.norm(matrix[:, :3], axis=0)
    return bool(np.abs(axes.T @ axes - np.eye(3)).max() > _SHEAR)
