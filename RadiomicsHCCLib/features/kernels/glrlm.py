"""The grey level run length matrix (IBSI 3.7): how often a level repeats so many times along a direction."""

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, aligned, enter, weigh
from RadiomicsHCCLib.features.kernels.compilation import inner, kernel
from RadiomicsHCCLib.features.kernels.lanes import (
    LANES,
    Lanes,
    any_lane,
    in_lane,
    lanes,
    load,
    max_of,
    only,
    real,
    store,
    where,
)
from RadiomicsHCCLib.features.kernels.padded_roi import SLACK, PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features


def new_lengths(steps: np.ndarray) -> np.ndarray:
    """Make a ring for the runs' lengths at the latest voxels. It has a power of two, and its first lanes once more."""
    return aligned((1 << (int(steps.max()) + 2 * LANES).bit_length()) + LANES, np.int32)


@inner
def _list_runs(roi: PaddedRoi, step: int, lengths: np.ndarray, matrix: Accumulator, listed: int) -> tuple[int, Lanes]:
    """List each run at its last voxel. Also return 1 for the lanes in which two voxels lie one step apart."""
    levels, paired, ring = roi.levels, lanes(0), lengths.size - LANES
    for start in roi.starts:
        level, length, back = load(levels, start), lanes(1), step
        goes_on = load(levels, start - back) == level
        while back < LANES:  # The lengths so far are known only before `start`.
            length, back = length + goes_on, back + step
            goes_on = goes_on & (load(levels, start - back) == level)
        length += where(goes_on, load(lengths, (start - back) & (ring - 1)), 0)
        store(lengths, start & (ring - 1), length)
        if not start & (ring - 1):
            store(lengths, ring, length)
        after = load(levels, start + step)
        paired = max(paired, min(level, after))
        listed = enter(matrix, listed, level, length, (level > 0) & (after != level))
    return listed, max_of(real(paired > 0), matrix.pooled)


@inner
def _spans_a_gap(roi: PaddedRoi, offset: np.ndarray, lane: int) -> bool:
    """Whether some line in this direction meets the region, or that lane's window, twice."""
    (depth, rows, columns), levels = roi.shape, roi.levels[SLACK + lane :]
    for start in roi.starts:
        for voxel in range((start - SLACK) // roi.stride, (start - SLACK + LANES) // roi.stride):
            if levels[voxel * roi.stride]:
                z, y, x = voxel // (rows * columns), voxel // columns % rows, voxel % columns
                while 0 < z < depth - 1 and 0 < y < rows - 1 and 0 < x < columns - 1:
                    z, y, x = z + offset[0], y + offset[1], x + offset[2]
                    if levels[((z * rows + y) * columns + x) * roi.stride]:
                        return True
    return False


@kernel
def glrlm_features(
    roi: PaddedRoi,
    offsets: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    wanted: int,
    matrix: Accumulator,
    lengths: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the features of each direction in which the region extends, or of their merged matrix.

    A single slice has four such directions.
    """
    used = 0
    for index, step in enumerate(steps):
        listed, extends = _list_runs(roi, step, lengths, matrix, used)
        for lane in range(roi.stride if any_lane(extends == 0) else 0):
            if not in_lane(extends, lane) and _spans_a_gap(roi, offsets[index], lane):
                extends = max_of(only(lane, 1.0, extends), matrix.pooled)
        is_last = not matrix.merged or index == steps.size - 1
        used = weigh(matrix, used, listed, extends * weights[index], is_last)
        if is_last:
            add_size_features(matrix, used, out[:0], wanted, out)
            used = 0
