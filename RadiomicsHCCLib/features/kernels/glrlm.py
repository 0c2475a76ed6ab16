"""The grey level run length matrix (IBSI 3.7): how often a level repeats so many times along a direction."""

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import EMPTY, Accumulator, clear, count_entries, divide, fill
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features


@kernel
def _count_runs(roi: PaddedRoi, step: int, weight: float, matrix: Accumulator, used: int) -> int:
    """Count the runs along `step`. It has no branch, which the processor would mispredict at every other voxel."""
    levels, lengths, entries, count = roi.levels, matrix.marks, matrix.entries, np.uint64(0)
    for voxel in roi.voxels:
        here, before, after = np.uint64(voxel), np.uint64(voxel - step), np.uint64(voxel + step)
        level = levels[here]
        length = 1 + lengths[before] * (levels[before] == level)
        lengths[here] = length
        entries[count] = level * matrix.width + length
        count += np.uint64(levels[after] != level)
    return count_entries(matrix, int(count), weight, used)


@kernel
def has_extent(roi: PaddedRoi, offset: np.ndarray) -> bool:
    """Whether some line in this direction meets the region twice. A single slice has four such directions."""
    depth, rows, columns = roi.shape
    middle = roi.voxels[roi.voxels.size // 2]
    if roi.levels[middle + (offset[0] * rows + offset[1]) * columns + offset[2]]:  # nearly always, and at once
        return True
    for voxel in roi.voxels:
        z, y, x = voxel // (rows * columns), voxel // columns % rows, voxel % columns
        while 0 < z < depth - 1 and 0 < y < rows - 1 and 0 < x < columns - 1:
            z, y, x = z + offset[0], y + offset[1], x + offset[2]
            if roi.levels[(z * rows + y) * columns + x]:
                return True
    return False


@kernel
def glrlm_features(
    roi: PaddedRoi, offsets: np.ndarray, weights: np.ndarray, merged: bool, matrix: Accumulator, out: np.ndarray
) -> None:
    """The mean over the directions in which the region extends, or the features of their merged matrix."""
    fill(out, 0.0)
    _, rows, columns = roi.shape
    matrices, used = 0.0, EMPTY
    for index in range(len(offsets)):
        offset = offsets[index]
        if has_extent(roi, offset):
            used = _count_runs(roi, (offset[0] * rows + offset[1]) * columns + offset[2], weights[index], matrix, used)
        if used and (not merged or index == len(offsets) - 1):
            add_size_features(matrix, used, matrix.sizes, out)
            clear(matrix, used)
            matrices, used = matrices + 1, EMPTY
    divide(out, matrices)
