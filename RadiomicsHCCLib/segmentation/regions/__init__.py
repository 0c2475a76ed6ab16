"""The regions that the studies measure. Images and outlines share one grid, and so does each result (uint8, 0 and 1).

A slice is the plane of that grid which is nearest to axial.
"""

import math
from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.segmentation.regions.space import Workspace, fullest_slice, largest_part
from RadiomicsHCCLib.segmentation.regions.vessels import vessels
from RadiomicsHCCLib.terms import Point

CAPSULE_MARGIN_MM = 5.0
LESION_MARGIN_MM = 5.0

_SMALLEST_SLICE_CM2 = 10.0
_WIDEST_REACH_RADII = 1.6


def largest_slices(lesion: sitk.Image, neighbours: int = 1) -> sitk.Image:
    """Li et al. 2022: the largest cross-section and the slices on each side of it, necrosis included."""
    if neighbours < 0:
        raise InputError(f"The number of neighbouring slices cannot be {neighbours}.")
    space = Workspace.around(lesion, "lesion")
    voxels = space.union(lesion)
    voxels[np.abs(np.arange(len(voxels)) - fullest_slice(voxels)) > neighbours] = False
    return space.mask(voxels)


def peritumoral_rim(
    lesion: sitk.Image, liver: sitk.Image, width_mm: float = 5.0, other_lesions: Sequence[sitk.Image] = ()
) -> sitk.Image:
    """The liver within `width_mm` of the lesion's surface. A hollow in the outline belongs to the lesion."""
    if not 0 < width_mm < math.inf:
        raise InputError(f"The width of a rim must be above 0 mm, not {width_mm}.")
    space = Workspace.around(lesion, "lesion", width_mm)
    solid = ndimage.binary_fill_holes(space.union(lesion))
    rim = space.grow_evenly(solid, width_mm) & ~solid
    if not rim.any():
        raise InputError(f"A rim of {width_mm:g} mm is thinner than half a voxel. Widen it.")
    rim &= space.union(liver) & ~space.union(*other_lesions)
    if not rim.any():
        raise InputError(f"No liver lies within {width_mm:g} mm of the lesion. Check both outlines.")
    return space.mask(rim)


def parenchyma(image: sitk.Image, liver: sitk.Image, lesions: Sequence[sitk.Image] = ()) -> sitk.Image:
    """All the liver that is 5 mm inside the capsule, 5 mm from the lesions and clear of large vessels and ducts."""
    space = Workspace.around(liver, "liver", LESION_MARGIN_MM)
    return space.mask(_parenchyma(space, image, liver, lesions))


def parenchyma_2d(
    image: sitk.Image, liver: sitk.Image, lesions: Sequence[sitk.Image] = (), level: Point | None = None
) -> sitk.Image:
    """Elkilany et al. 2021: the parenchyma of one whole slice.

    Their reader chose the slice just above the right portal vein; give a point on it as `level`. Otherwise it is the
    slice with the most parenchyma.
    """
    space = Workspace.around(liver, "liver", LESION_MARGIN_MM)
    voxels = _parenchyma(space, image, liver, lesions)
    chosen = fullest_slice(voxels) if level is None else np.rint(space.grid.to_indices(np.array(level))[0])
    voxels[np.arange(len(voxels)) != chosen] = False
    area_cm2 = np.count_nonzero(voxels) * space.spacing_mm[1:].prod() / 100
    if area_cm2 < _SMALLEST_SLICE_CM2:
        raise InputError(
            f"The slice has {area_cm2:.1f} cm² of clear parenchyma, and {_SMALLEST_SLICE_CM2:g} cm² are needed. "
            "Check the liver's outline and the level."
        )
    return space.mask(voxels)


def parenchyma_3d(
    image: sitk.Image, liver: sitk.Image, lesions: Sequence[sitk.Image] = (), volume_cm3: float = 40.0
) -> sitk.Image:
    """Elkilany et al. 2021: a compact piece of parenchyma in the right posterior liver, where it is clearest."""
    space = Workspace.around(liver, "liver", LESION_MARGIN_MM)
    if not space.voxel_mm3 <= volume_cm3 * 1000 < math.inf:
        raise InputError(f"A region must be at least one voxel, not {volume_cm3:g} cm³.")
    wanted = round(volume_cm3 * 1000 / space.voxel_mm3)
    radius_mm = (volume_cm3 * 1000 * 3 / (4 * math.pi)) ** (1 / 3)
    clear = _parenchyma(space, image, liver, lesions) & _right_posterior(space, space.union(liver))
    clearness = space.local_mean(space.local_mean(clear, 1.5 * radius_mm), 1.5 * radius_mm) * clear
    centre = np.unravel_index(clearness.argmax(), clear.shape)

    def distances_mm(indices: np.ndarray) -> np.ndarray:
        return np.linalg.norm((indices - centre) * space.spacing_mm, axis=1)

    indices = np.argwhere(clear)
    clear[tuple(indices[distances_mm(indices) > _WIDEST_REACH_RADII * radius_mm].T)] = False
    indices = np.argwhere(largest_part(clear))
    if len(indices) < wanted:
        raise InputError(
            f"The right posterior liver has only {len(indices) * space.voxel_mm3 / 1000:.0f} cm³ of clear parenchyma "
            f"in one piece, and {volume_cm3:g} cm³ are needed. Check the liver's outline, or ask for a smaller region."
        )
    region = np.zeros_like(clear)
    region[tuple(indices[np.argsort(distances_mm(indices), kind="stable")[:wanted]].T)] = True
    return space.mask(region)


def _parenchyma(space: Workspace, image: sitk.Image, liver: sitk.Image, lesions: Sequence[sitk.Image]) -> np.ndarray:
    organ, tumours = space.union(liver), space.union(*lesions)
    clear = space.shrink(organ, CAPSULE_MARGIN_MM) & ~space.grow(tumours, LESION_MARGIN_MM)
    clear &= ~vessels(space, space.values(image), organ & ~tumours)
    if not clear.any():
        raise InputError("No parenchyma is left clear of the capsule, vessels and lesions. Check the liver's outline.")
    return clear


def _right_posterior(space: Workspace, organ: np.ndarray) -> np.ndarray:
    """The back half of the liver's right two thirds, by volume: a stand-in for segments VI and VII."""
    indices = np.argwhere(organ)
    left, back, _ = space.grid.to_points(indices).round(3).T
    right_lobe = left <= np.quantile(left, 2 / 3)
    sector = np.zeros_like(organ)
    sector[tuple(indices[right_lobe & (back >= np.median(back[right_lobe]))].T)] = True
    return sector
