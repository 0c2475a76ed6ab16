"""An image and a region, checked and turned into the frame that the settings ask for."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.boxes import Box, bounding_box, corners, index_map
from RadiomicsHCCLib.features.settings import FeatureSettings, Frame
from RadiomicsHCCLib.imaging.volumes import require_finite

_SAME_GRID_VOXELS = 1e-3


@dataclass(frozen=True)
class Outline:
    """Both images are 3D; a picture has become one slice. The masks hold 0 and 1."""

    image: sitk.Image
    mask: sitk.Image  # on the image's grid
    box: Box
    anchor: sitk.Image  # the mask on the grid from which PyRadiomics would resample
    is_picture: bool
    flags: tuple[str, ...]


def place_outline(image: sitk.Image, mask: sitk.Image, settings: FeatureSettings) -> Outline:
    if image.GetDimension() not in (2, 3) or mask.GetDimension() != image.GetDimension():
        raise InputError("The image and the mask must both be 3D, or both 2D.")
    for name, each in (("image", image), ("mask", mask)):
        voxels = sitk.GetArrayViewFromImage(each)
        if voxels.ndim != each.GetDimension() or voxels.dtype.kind == "c":
            raise InputError(f"The {name} has several values in each voxel. Give one channel or layer.")
        require_finite(voxels, f"The {name}")
    is_picture = image.GetDimension() == 2
    if is_picture:
        image, mask = sitk.JoinSeries([image]), sitk.JoinSeries([mask])
    given, flags = _region(mask, settings.label)
    cut_off = _reaches_outside(given, image)
    if cut_off:
        flags.append("Part of the outline lies outside the image, and is left out.")
    mask = _on_grid(given, image)
    if settings.frame is not Frame.AS_STORED and not _is_lps(image):
        image, mask = sitk.DICOMOrient(image), sitk.DICOMOrient(mask)
    box = bounding_box(sitk.GetArrayViewFromImage(mask))
    if box is None:
        raise InputError("The outline covers no voxel of the image.")
    flags += _islands(sitk.GetArrayViewFromImage(mask)[box])
    anchor = given if settings.frame is Frame.AS_STORED and not cut_off else mask
    return Outline(image, mask, box, anchor, is_picture, tuple(flags))


def _region(mask: sitk.Image, label: int | None) -> tuple[sitk.Image, list[str]]:
    labels = sitk.GetArrayViewFromImage(mask)
    if label is None and labels.dtype == np.uint8 and labels.max() == 1:
        return mask, []
    inside = labels != 0 if label is None else labels == label
    if not inside.any():
        raise InputError("The outline is empty." if label is None else f"The mask has no label {label}.")
    region = sitk.GetImageFromArray(inside.view(np.uint8))
    region.CopyInformation(mask)
    found = labels[inside]
    return region, ["The mask has several labels, which are taken as one region."] * bool(found.min() != found.max())


def _shares_grid(mask: sitk.Image, image: sitk.Image) -> bool:
    matrix, offset = index_map(mask, image)
    drift = np.abs(matrix - np.eye(3)) @ mask.GetSize()[::-1] + np.abs(offset)
    return mask.GetSize() == image.GetSize() and drift.max() < _SAME_GRID_VOXELS


def _on_grid(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    if not _shares_grid(mask, image):
        return sitk.Resample(mask, image, sitk.Transform(), sitk.sitkNearestNeighbor)
    if all(get(mask) == get(image) for get in (sitk.Image.GetOrigin, sitk.Image.GetSpacing, sitk.Image.GetDirection)):
        return mask
    copy = sitk.Image(mask)
    copy.CopyInformation(image)
    return copy


def _reaches_outside(mask: sitk.Image, image: sitk.Image) -> bool:
    inside = sitk.GetArrayViewFromImage(mask)
    if _shares_grid(mask, image) or (box := bounding_box(inside)) is None:
        return False
    matrix, offset = index_map(mask, image)
    indices = (np.argwhere(inside[box]) + corners(box)[0]) @ matrix.T + offset
    return bool(((indices < -0.5) | (indices > np.subtract(image.GetSize()[::-1], 0.5))).any())


def _is_lps(image: sitk.Image) -> bool:
    return sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection()) == "LPS"


def _islands(inside: np.ndarray) -> list[str]:
    pieces, count = ndimage.label(inside, np.ones((3, 3, 3)))
    if count == 1:
        return []
    sizes = np.bincount(pieces[pieces > 0])
    stray, total = sizes.sum() - sizes.max(), sizes.sum()
    return [f"The outline is in {count} separate pieces; {stray} of its {total} voxels lie outside the largest."]
