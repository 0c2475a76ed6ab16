"""An image and its mask, checked and oriented as the settings' preprocessing mode asks."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import FeatureSettings, PreprocessingMode
from RadiomicsHCCLib.imaging.checks import require_finite
from RadiomicsHCCLib.imaging.geometry import Box, Grid, bounding_box, box_between, box_limits, index_map, translation
from RadiomicsHCCLib.imaging.masks.alignment import align
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.placement import require_own_geometry

ONE_INTENSITY = "The region has one intensity throughout, so only its shape and that intensity mean anything."
_SAME_GRID_VOXELS = 1e-3


@dataclass(frozen=True)
class MaskedImage:
    """An image and its region. All images are 3D, so a 2D picture has become one slice. The masks hold 0 and 1."""

    image: sitk.Image
    mask: sitk.Image  # on the image's grid
    box: Box
    anchor: sitk.Image  # the mask on the grid from which PyRadiomics would resample
    anchor_box: Box
    is_picture: bool
    flags: tuple[str, ...]


def masked_image(image: sitk.Image, mask: sitk.Image, settings: FeatureSettings) -> MaskedImage:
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
    if not _is_same_grid(mask, image):
        require_own_geometry(mask, image, "The mask")
    given, given_box, flags = _region(mask, settings.label)
    is_shared = _shares_grid(given, image)
    cut_off = not is_shared and _reaches_outside(given, given_box, image)
    if cut_off:
        flags.append("Part of the outline lies outside the image, and is left out.")
    as_stored = settings.frame is PreprocessingMode.AS_STORED
    if not as_stored:
        flags += _ambiguous_axes(image)
        image = image if _is_lps(image) else sitk.DICOMOrient(image)
        is_shared = _shares_grid(given, image)
    if is_shared:
        mask = _with_geometry(given, image)
    elif as_stored or cut_off:
        mask = sitk.Resample(given, image, sitk.Transform(), sitk.sitkNearestNeighbor)
    else:
        mask = _aligned(given, image)
    box = given_box if is_shared else bounding_box(sitk.GetArrayViewFromImage(mask))
    if box is None:
        raise InputError("The outline covers no voxel of the image.")
    inside = sitk.GetArrayViewFromImage(mask)[box].view(bool)
    flags += _islands(inside)
    if has_one_intensity(sitk.GetArrayViewFromImage(image)[box], inside):
        flags.append(ONE_INTENSITY)  # told here, since resampling would give it the texture of its surroundings
    anchor = (given, given_box) if as_stored and not cut_off else (mask, box)
    return MaskedImage(image, mask, box, *anchor, is_picture, tuple(flags))


def has_one_intensity(voxels: np.ndarray, inside: np.ndarray, tolerance: float = 0) -> bool:
    """Whether the region's voxels are all equal, to a relative tolerance. The first slice usually tells."""
    first = np.float64(voxels[np.unravel_index(inside.argmax(), inside.shape)])
    slices = zip(voxels, inside, strict=True)
    return all((np.abs(plane[region] - first) <= tolerance * abs(first)).all() for plane, region in slices)


def _region(mask: sitk.Image, label: int | None) -> tuple[sitk.Image, Box, list[str]]:
    """The region as a mask of 0 and 1, with its box and flags. Only one pass is made over the whole mask."""
    labels = sitk.GetArrayViewFromImage(mask)
    used = bounding_box(labels.view(f"u{labels.itemsize}")) or (slice(0, 1),) * 3  # Negative labels count too.
    if label in (None, 1) and labels.dtype == np.uint8 and labels[used].max() == 1:
        return mask, used, []
    inside = labels[used] != 0 if label is None else labels[used] == label
    if (box := bounding_box(inside)) is None:
        raise InputError("The outline is empty." if label is None else f"The mask has no label {label}.")
    found, whole = labels[used][inside], np.zeros(labels.shape, bool)
    whole[used] = inside
    flags = ["The mask has several labels, which are taken as one region."] if found.min() != found.max() else []
    return Grid.of(mask).image(whole), box_between(*(box_limits(box) + box_limits(used)[0])), flags


def _is_same_grid(mask: sitk.Image, image: sitk.Image) -> bool:
    return mask.IsSameImageGeometryAs(image, 0, 0)


def _shares_grid(mask: sitk.Image, image: sitk.Image) -> bool:
    """Whether the grids are the same but for the rounding of file formats."""
    if _is_same_grid(mask, image):
        return True
    matrix, offset = index_map(mask, image)
    drift = np.abs(matrix - np.eye(3)) @ mask.GetSize()[::-1] + np.abs(offset)
    return mask.GetSize() == image.GetSize() and drift.max() < _SAME_GRID_VOXELS


def _with_geometry(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    if _is_same_grid(mask, image):
        return mask
    copy = sitk.Image(mask)
    copy.CopyInformation(image)
    return copy


def _aligned(mask: sitk.Image, image: sitk.Image) -> sitk.Image:
    """Resample a mask as `read_segments` does, so that its stored orientation cannot decide the voxels on its edge."""
    patch = Patch.of(mask)
    return align(patch.voxels, patch.grid.to_patient @ translation(patch.start), Grid.of(image), "The outline").image()


def _ambiguous_axes(image: sitk.Image) -> list[str]:
    second, first = np.sort(np.abs(np.reshape(image.GetDirection(), (3, 3))), axis=0)[1:]
    flag = "The image lies at 45° to the patient's axes, so the order in which they are stored can change features."
    return [flag] if (first - second < 1e-3).any() else []


def _reaches_outside(mask: sitk.Image, box: Box, image: sitk.Image) -> bool:
    inside = sitk.GetArrayViewFromImage(mask)
    return not Grid.of(image).contains(Grid.of(mask).to_points(np.argwhere(inside[box]) + box_limits(box)[0])).all()


def _is_lps(image: sitk.Image) -> bool:
    return sitk.DICOMOrientImageFilter.GetOrientationFromDirectionCosines(image.GetDirection()) == "LPS"


def _islands(inside: np.ndarray) -> list[str]:
    from RadiomicsHCCLib.features.kernels.pieces import piece_sizes

    sizes = piece_sizes(inside)
    if (count := len(sizes)) == 1:
        return []
    stray, total = sizes.sum() - sizes.max(), sizes.sum()
    return [f"The outline is in {count} separate pieces; {stray} of its {total} voxels lie outside the largest."]
