"""Stacking the loose planes of a DICOM mask, which leaves out the empty ones, into a volume."""

from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import require_within_limit
from RadiomicsHCCLib.imaging.geometry import Grid, translation
from RadiomicsHCCLib.imaging.masks.alignment import align
from RadiomicsHCCLib.imaging.masks.patch import Patch

SAME_PLANE_MM = 0.05

_OFF_GRID_SLICES = 0.1
_PARTS_OF_UNEVEN_SLICE = 5


@dataclass(frozen=True, eq=False)
class MaskSlice:
    """Boolean `pixels`, the first of which is at (row, column) `start`, in a slab centred on `height_mm`."""

    height_mm: float
    thickness_mm: float
    start: tuple[int, int]
    pixels: np.ndarray


def align_planes(planes: list[MaskSlice], to_patient: np.ndarray, grid: Grid, source: str) -> Patch:
    """Stack the planes and resample them onto `grid`. `to_patient` takes (height in mm, row, column) to LPS."""
    planes = sorted(planes, key=lambda plane: plane.height_mm)
    heights = np.array([plane.height_mm for plane in planes])
    thicknesses = np.array([plane.thickness_mm for plane in planes])
    step = even_step(heights, thicknesses[0]) if np.ptp(thicknesses) < SAME_PLANE_MM else None
    if step:
        first = heights[0]
        lower = np.rint((heights - first) / step).astype(int)
        upper = lower + 1
    else:
        step = thicknesses.min() / _PARTS_OF_UNEVEN_SLICE
        bottoms, tops = _slab_faces(heights, thicknesses)
        first = bottoms[0] + step / 2
        lower, upper = (np.rint((faces - bottoms[0]) / step).astype(int) for faces in (bottoms, tops))
    starts = np.array([plane.start for plane in planes])
    ends = starts + [plane.pixels.shape for plane in planes]
    corner = starts.min(axis=0)
    shape = (int(upper.max()), *(ends.max(axis=0) - corner).tolist())
    require_within_limit(shape, source)
    voxels = np.zeros(shape, bool)
    for plane, bottom, top, start, end in zip(planes, lower, upper, starts - corner, ends - corner, strict=True):
        voxels[bottom:top, start[0] : end[0], start[1] : end[1]] |= plane.pixels
    if not voxels.any():
        raise InputError(f"{source} is smaller than one voxel of the image. Enlarge or remove it.")
    return align(voxels, to_patient @ translation(np.array([first, *corner])) @ np.diag([step, 1, 1, 1]), grid, source)


def even_step(heights: np.ndarray, guess: float) -> float | None:
    """The spacing near `guess` of which all gaps between the sorted heights are multiples, if there is one."""
    slices = np.concatenate([[0], np.cumsum(np.rint(np.diff(heights) / guess))])
    # Rounding in the guess would add up over many slices.
    step = float(np.ptp(heights) / slices[-1]) if slices[-1] else guess
    fits = np.abs((heights - heights[0]) / step - slices).max() < _OFF_GRID_SLICES
    return step if fits and abs(step / guess - 1) < _OFF_GRID_SLICES else None


def distinct_heights(heights: np.ndarray) -> np.ndarray:
    ordered = np.sort(heights)
    return ordered[np.diff(ordered, prepend=-np.inf) > SAME_PLANE_MM]


def parallel_axis(normal: np.ndarray, grid: Grid) -> int | None:
    """The axis of the grid that runs along the unit vector `normal`, if one does."""
    axes = grid.to_patient[:3, :3] / grid.spacing[::-1]
    sines = np.linalg.norm(np.cross(axes.T, normal), axis=1)
    return int(sines.argmin()) if sines.min() < 2e-3 else None


def slice_spacing_if_on_slices(points: np.ndarray, normal: np.ndarray, grid: Grid) -> float | None:
    """The grid's spacing along `normal`, if the planes through these LPS points are slices of the grid."""
    axis = parallel_axis(normal, grid)
    if axis is None:
        return None
    at = grid.to_indices(points)[:, axis]
    return grid.spacing[2 - axis] if np.abs(at - np.rint(at)).max() < _OFF_GRID_SLICES else None


def _slab_faces(heights: np.ndarray, thicknesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Neighbouring slabs meet, unless there is room between them for a slice that was left out as empty."""
    bottoms, tops = heights - thicknesses / 2, heights + thicknesses / 2
    meet = bottoms[1:] - tops[:-1] < 0.75 * np.minimum(thicknesses[1:], thicknesses[:-1])
    between = np.clip((bottoms[1:] + tops[:-1]) / 2, heights[:-1], heights[1:])
    bottoms[1:][meet] = tops[:-1][meet] = between[meet]
    return bottoms, tops
