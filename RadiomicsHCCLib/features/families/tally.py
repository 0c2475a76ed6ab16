"""A matrix that remembers its filled cells, so that reading and clearing it cost nothing for the empty ones."""

import math
from typing import NamedTuple, cast

import numpy as np

from RadiomicsHCCLib.features.families.compilation import kernel
from RadiomicsHCCLib.features.families.lattice import Lattice

EMPTY = cast(int, np.int64(0))  # for a literal 0, numba would compile each kernel a second time


class Tally(NamedTuple):
    """The kernels' working memory, for one thread. They leave `counts`, `margins` and `column_of_size` all zero."""

    counts: np.ndarray  # the cell of row i and column j is at i * width + j
    width: int
    filled: np.ndarray  # the cells in use
    entries: np.ndarray  # cells that wait to be counted, one for each pair, run, zone or voxel
    sizes: np.ndarray  # 0, 1, 2 and so on: the size that each column of a run or dependence matrix stands for
    zone_sizes: np.ndarray  # the same for zones, which are too large to have a column for every size
    column_of_size: np.ndarray
    margins: np.ndarray  # four rows for sums over rows, columns and diagonals
    marks: np.ndarray  # a number for each voxel of the lattice
    stack: np.ndarray


def new_tally(lattice: Lattice, top: int, neighbours: int) -> Tally:
    """For any region with no more voxels than this lattice's, and no level above `top`."""
    voxels = lattice.voxels.size
    # n zones of different sizes take at least n² / 2 voxels.
    width = max(top, *lattice.shape, neighbours + 1, math.isqrt(2 * voxels)) + 2
    cells = (top + 1) * width
    return Tally(
        counts=np.zeros(cells),
        width=width,
        filled=np.empty(min(cells, voxels * neighbours) + 1, np.uint32),
        entries=np.empty(voxels + 1, np.uint32),
        sizes=np.arange(width, dtype=np.float64),
        zone_sizes=np.zeros(width),
        column_of_size=np.zeros(voxels + 1, np.int32),
        margins=np.zeros((4, 2 * width)),
        marks=np.zeros(lattice.levels.size, np.int32),
        stack=np.empty(voxels + 1, np.int64),
    )


@kernel
def count_entries(tally: Tally, entries: int, weight: float, used: int) -> int:
    """Add the waiting entries to a matrix with `used` filled cells, and return how many it has then."""
    counts, filled = tally.counts, tally.filled
    if weight > 0:
        for cell in tally.entries[:entries]:
            if counts[cell] == 0:
                filled[used] = cell
                used += 1
            counts[cell] += weight
    return used


@kernel
def clear(tally: Tally, used: int) -> None:
    for cell in tally.filled[:used]:
        tally.counts[cell] = 0


@kernel
def fill(values: np.ndarray, value: float) -> None:
    """Compiles far faster than numba's assignment to a slice."""
    for index in range(values.size):
        values[index] = value


@kernel
def divide(values: np.ndarray, divisor: float) -> None:
    for index in range(values.size):
        values[index] /= divisor
