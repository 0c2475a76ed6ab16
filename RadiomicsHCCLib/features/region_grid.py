"""Resampling onto a grid centred on the region, so that the extent of the image or mask file cannot change a value."""

from itertools import product

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features import spline
from RadiomicsHCCLib.features.masked_image import MaskedImage
from RadiomicsHCCLib.features.resampling import new_spacing_mm, require_manageable
from RadiomicsHCCLib.features.settings import Resampling
from RadiomicsHCCLib.imaging.geometry import Box, box_between, box_limits, placed

# File formats round the spacing differently, which must change neither the count of voxels nor a tie between two.
_STEP_DECIMALS, _INDEX_DECIMALS = 6, 3
# Along one axis: (voxels added, shift in new voxels). A centred grid has a voxel or a face at the middle.
_CENTRED = [(0, 0.0), (1, 0.0)]
_OFF_CENTRE = [(1, -0.25), (1, 0.25)]
_CLOSE_ENOUGH = 0.02


def resample(masked: MaskedImage, how: Resampling | None, margin: int, body: Box) -> tuple[np.ndarray, sitk.Image]:
    """The voxels and the mask on the new grid. Beyond the box around the body, the image is mirrored."""
    old_mm = np.array(masked.image.GetSpacing()[::-1])
    new_mm = new_spacing_mm(how, old_mm, masked.box) if how else old_mm
    start, stop = box_limits(masked.box)
    steps = np.round(new_mm / old_mm, _STEP_DECIMALS)
    fewest = np.floor(np.round((stop - start) / steps, _INDEX_DECIMALS)).clip(1).astype(int)
    require_manageable(fewest + 1 + 2 * margin, new_mm)
    region = sitk.GetArrayViewFromImage(masked.mask)[masked.box]
    positions = _grid_keeping_volume(region, steps, fewest, margin)
    stored = sitk.GetArrayViewFromImage(masked.image)
    body_start, body_stop = box_limits(body)
    reach = spline.REACH_VOXELS + np.ceil((margin + 1) * steps).astype(int)
    first = np.maximum(np.minimum(body_start, start), start - reach)
    source = stored[box_between(first, np.minimum(np.maximum(body_stop, stop), stop + reach))]
    voxels = spline.interpolate(source, [at + shift for at, shift in zip(positions, start - first, strict=True)])
    return voxels, placed(_sampled(region, positions), masked.image, start + [at[0] for at in positions], new_mm)


def _grid_keeping_volume(region: np.ndarray, steps: np.ndarray, fewest: np.ndarray, margin: int) -> list[np.ndarray]:
    """Place the grid so that it keeps the region's volume, which for a small region could change by a third."""
    wanted = np.count_nonzero(region) / steps.prod()

    def miss(grid: list[np.ndarray]) -> float:
        return abs(np.count_nonzero(_sampled(region, grid)) / wanted - 1)

    for placements in (_CENTRED, _CENTRED + _OFF_CENTRE):
        choices = (np.array(choice).T for choice in product(placements, repeat=3))
        grids = (_positions(region.shape, steps, fewest + more, shifts, margin) for more, shifts in choices)
        best = min(grids, key=miss)
        if miss(best) <= _CLOSE_ENOUGH:
            break
    return best


def _positions(
    extents: tuple[int, ...], steps: np.ndarray, counts: np.ndarray, shifts: np.ndarray, margin: int
) -> list[np.ndarray]:
    """The new voxels' positions along each axis, in old voxels from the region's first, wherever the image begins.

    An axis that keeps its spacing keeps its voxels.
    """
    counts, shifts = np.where(steps == 1, extents, counts), np.where(steps == 1, 0, shifts)
    return [
        (extent - 1) / 2 + step * (np.arange(-margin, count + margin) - (count - 1) / 2 + shift)
        for extent, step, count, shift in zip(extents, steps, counts, shifts, strict=True)
    ]


def _sampled(region: np.ndarray, positions: list[np.ndarray]) -> np.ndarray:
    inside = np.pad(region, 1)
    for axis, at in enumerate(positions):
        inside = inside.take(np.floor(np.round(at, _INDEX_DECIMALS) + 1.5).astype(int), axis, mode="clip")
    return inside
