"""Bring a mask onto an image's grid, in patient space."""

import numpy as np
import scipy  # which loads scipy.ndimage only once it is used

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import SAME_POSITION_VOXELS, Grid, apply_affine, corners, translation
from RadiomicsHCCLib.imaging.masks.patch import Patch

MAX_SHARE_OUTSIDE = 0.01
"""How much of a segment the image's edge may cut off."""

_TIE = 1e-3


def align(voxels: np.ndarray, to_patient: np.ndarray, grid: Grid, source: str) -> Patch:
    """Resample a boolean mask onto `grid`. `to_patient` takes its indices to LPS, and `source` names it in messages."""
    to_grid = np.linalg.inv(grid.to_patient) @ to_patient
    ends = corners(np.zeros(3), np.array(voxels.shape) - 1)
    _require_inside(voxels, to_grid, grid, source)
    reach = apply_affine(to_grid, corners(np.full(3, -1), np.array(voxels.shape)))
    start = np.clip(np.floor(reach.min(axis=0)), 0, grid.shape).astype(int)
    shape = tuple(np.clip(np.ceil(reach.max(axis=0)) + 1, 0, grid.shape).astype(int) - start)
    if np.abs(apply_affine(to_grid - translation(np.round(to_grid[:3, 3])), ends)).max() < SAME_POSITION_VOXELS:
        patch = _cut(voxels, np.round(to_grid[:3, 3]).astype(int), grid)
    else:
        patch = Patch.trimmed(grid, start, _resample(voxels, np.linalg.inv(to_grid) @ translation(start), shape))
    if patch.is_empty:
        raise InputError(f"{source} is smaller than one voxel of the image. Enlarge or remove it.")
    return patch


def _cut(voxels: np.ndarray, start: np.ndarray, grid: Grid) -> Patch:
    kept = tuple(slice(max(0, -at), max(0, length - at)) for at, length in zip(start, grid.shape, strict=True))
    return Patch.trimmed(grid, np.maximum(start, 0), voxels[kept])


def _resample(voxels: np.ndarray, to_source: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Keep the voxels whose centre is more than half inside the linearly interpolated mask."""
    padded, to_padded = np.pad(voxels, 3).view(np.uint8), translation(np.full(3, 3)) @ to_source
    share = scipy.ndimage.affine_transform(padded, to_padded, output_shape=shape, output=np.float32, order=1)
    inside = share > 0.5 + _TIE
    tied = np.argwhere(~inside & (share >= 0.5 - _TIE))
    if len(tied):
        # Grids half a voxel apart put centres exactly on the edge. Rounding one way would shift the mask, and taking
        # all or none would change its volume, so take the half that is most surrounded by the mask.
        smooth = scipy.ndimage.gaussian_filter(padded, 1, output=np.float32)
        surrounded = scipy.ndimage.map_coordinates(smooth, apply_affine(to_padded, tied).T, order=1).round(4)
        from_centre = np.linalg.norm(tied - tied.mean(axis=0), axis=1).round(4)
        inside[tuple(tied[np.lexsort((from_centre, -surrounded))[: (len(tied) + 1) // 2]].T)] = True
    return inside


def _require_inside(voxels: np.ndarray, to_grid: np.ndarray, grid: Grid, source: str) -> None:
    # A mask voxel is outside when no part of it reaches the image.
    margin = 0.5 + np.abs(to_grid[:3, :3]).sum(axis=1) / 2 - SAME_POSITION_VOXELS
    low, high = -margin, np.array(grid.shape) - 1 + margin
    ends = apply_affine(to_grid, corners(np.zeros(3), np.array(voxels.shape) - 1))
    if ((ends >= low) & (ends <= high)).all():
        return
    spacing = np.array(grid.spacing[::-1])
    outside, nearest_mm = 0, np.inf
    for k in np.flatnonzero(voxels.any(axis=(1, 2))):
        at = apply_affine(to_grid, np.argwhere(voxels[k : k + 1]) + np.array([k, 0, 0]))
        distances_mm = np.linalg.norm((at - np.clip(at, low, high)) * spacing, axis=1)
        outside += int(np.count_nonzero(distances_mm))
        nearest_mm = min(nearest_mm, distances_mm.min())
    refuse_outside(outside / np.count_nonzero(voxels), nearest_mm, source)


def refuse_outside(share: float, nearest_mm: float, source: str) -> None:
    if share == 1:
        raise InputError(
            f"{source} does not overlap the image (it lies {nearest_mm:.0f} mm away). Was it drawn on another exam?"
        )
    if share > MAX_SHARE_OUTSIDE:
        raise InputError(
            f"{source} lies partly outside the image ({share:.0%} of its volume). Was it drawn on another image? "
            "If not, crop it to this one."
        )
