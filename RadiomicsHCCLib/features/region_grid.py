"""Resampling onto a grid centred on the region, from the body alone: the extent of neither file can move a value."""

from itertools import product

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features import spline
from RadiomicsHCCLib.features.boxes import Box, between, corners, placed
from RadiomicsHCCLib.features.grids import new_spacing_mm, require_manageable
from RadiomicsHCCLib.features.outline import Outline
from RadiomicsHCCLib.features.settings import Resampling

# File formats round the spacing differently, which must change neither the count of voxels nor a tie between two.
_STEP_DECIMALS, _INDEX_DECIMALS = 6, 3


def resample(outline: Outline, how: Resampling | None, margin: int, body: Box) -> tuple[np.ndarray, sitk.Image]:
    """The voxels and the mask on the new grid. Beyond the box around the body, the image is mirrored."""
    old_mm = np.array(outline.image.GetSpacing()[::-1])
    new_mm = new_spacing_mm(how, old_mm, outline.box) if how else old_mm
    start, stop = corners(outline.box)
    steps = np.round(new_mm / old_mm, _STEP_DECIMALS)
    fewest = np.floor(np.round((stop - start) / steps, _INDEX_DECIMALS)).clip(1).astype(int)
    require_manageable(fewest + 1 + 2 * margin, new_mm)
    region = sitk.GetArrayViewFromImage(outline.mask)[outline.box]
    # A centred grid has a voxel or a face at the middle of each axis. For a small region the choice moves its volume
    # by a third, so the one that keeps it best is taken.
    grids = [_positions(stop - start, steps, fewest + more, margin) for more in product((0, 1), repeat=3)]
    wanted = np.count_nonzero(region) / steps.prod()
    positions = min(grids, key=lambda grid: abs(np.count_nonzero(_sampled(region, grid)) - wanted))
    stored = sitk.GetArrayViewFromImage(outline.image)
    body_start, body_stop = corners(body)
    reach = spline.REACH_VOXELS + np.ceil((margin + 1) * steps).astype(int)
    first = np.maximum(np.minimum(body_start, start), start - reach)
    source = stored[between(first, np.minimum(np.maximum(body_stop, stop), stop + reach))]
    voxels = spline.interpolate(source, [at + shift for at, shift in zip(positions, start - first, strict=True)])
    return voxels, placed(_sampled(region, positions), outline.image, start + [at[0] for at in positions], new_mm)


def _positions(extents: np.ndarray, steps: np.ndarray, counts: np.ndarray, margin: int) -> list[np.ndarray]:
    """Counted from the region's first voxel, so that they are the same numbers wherever the image begins.

    An axis that keeps its spacing keeps its voxels.
    """
    return [
        (extent - 1) / 2 + step * (np.arange(-margin, count + margin) - (count - 1) / 2)
        for extent, step, count in zip(extents, steps, np.where(steps == 1, extents, counts), strict=True)
    ]


def _sampled(region: np.ndarray, positions: list[np.ndarray]) -> np.ndarray:
    inside = np.pad(region, 1)
    for axis, at in enumerate(positions):
        inside = inside.take(np.floor(np.round(at, _INDEX_DECIMALS) + 1.5).astype(int), axis, mode="clip")
    return inside
