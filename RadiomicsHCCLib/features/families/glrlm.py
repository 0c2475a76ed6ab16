"""The grey level run length matrix (IBSI 3.7): how often a level repeats so many times along a direction."""

import numpy as np

from RadiomicsHCCLib.features.families.compilation import kernel
from RadiomicsHCCLib.features.families.lattice import Lattice
from RadiomicsHCCLib.features.families.size_formulas import add_size_features
from RadiomicsHCCLib.features.families.tally import EMPTY, Tally, clear, count_entries, divide, fill


@kernel
def _count_runs(lattice: Lattice, step: int, weight: float, tally: Tally, used: int) -> int:
    """Without a branch, which the processor would mispredict at every other voxel."""
    levels, lengths, entries, count = lattice.levels, tally.marks, tally.entries, np.uint64(0)
    for voxel in lattice.voxels:
        here, before, after = np.uint64(voxel), np.uint64(voxel - step), np.uint64(voxel + step)
        level = levels[here]
        length = 1 + lengths[before] * (levels[before] == level)
        lengths[here] = length
        entries[count] = level * tally.width + length
        count += np.uint64(levels[after] != level)
    return count_entries(tally, int(count), weight, used)


@kernel
def has_extent(lattice: Lattice, offset: np.ndarray) -> bool:
    """Whether some line in this direction meets the region twice. A single slice has four such directions."""
    depth, rows, columns = lattice.shape
    middle = lattice.voxels[lattice.voxels.size // 2]
    if lattice.levels[middle + (offset[0] * rows + offset[1]) * columns + offset[2]]:  # nearly always, and at once
        return True
    for voxel in lattice.voxels:
        z, y, x = voxel // (rows * columns), voxel // columns % rows, voxel % columns
        while 0 < z < depth - 1 and 0 < y < rows - 1 and 0 < x < columns - 1:
            z, y, x = z + offset[0], y + offset[1], x + offset[2]
            if lattice.levels[(z * rows + y) * columns + x]:
                return True
    return False


@kernel
def glrlm_features(
    lattice: Lattice, offsets: np.ndarray, weights: np.ndarray, merged: bool, tally: Tally, out: np.ndarray
) -> None:
    """The mean over the directions in which the region extends, or the features of their merged matrix."""
    fill(out, 0.0)
    _, rows, columns = lattice.shape
    matrices, used = 0.0, EMPTY
    for index in range(len(offsets)):
        offset = offsets[index]
        if has_extent(lattice, offset):
            used = _count_runs(
                lattice, (offset[0] * rows + offset[1]) * columns + offset[2], weights[index], tally, used
            )
        if used and (not merged or index == len(offsets) - 1):
            add_size_features(tally, used, tally.sizes, out)
            clear(tally, used)
            matrices, used = matrices + 1, EMPTY
    divide(out, matrices)
