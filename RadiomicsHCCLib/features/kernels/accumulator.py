"""A sparse accumulator: a texture matrix that lists its filled cells, so that the empty ones cost no time."""

import math
from typing import NamedTuple, cast

import numpy as np
from scipy.special import xlogy

from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi

EMPTY = cast(int, np.int64(0))  # for a literal 0, numba would compile each kernel a second time
_TIMES_LOG = xlogy(np.arange(4096) / 2, np.arange(4096) / 2) / math.log(2)


class Accumulator(NamedTuple):
    """The kernels' working memory, for one thread. They leave `counts`, `margins` and `column_of_size` all zero."""

    counts: np.ndarray  # the cell of row i and column j is at i * width + j
    width: int  # a power of two
    width_bits: int
    filled: np.ndarray  # the cells in use
    entries: np.ndarray  # cells that wait to be counted, one for each pair, run, zone or voxel
    sizes: np.ndarray  # 0, 1, 2 and so on: the size that each column of a run or dependence matrix stands for
    zone_sizes: np.ndarray  # the same for zones, which are too large to have a column for every size
    column_of_size: np.ndarray
    margins: np.ndarray  # four rows for sums over rows, columns and diagonals
    in_margins: np.ndarray  # for each of those rows, the places that are in use
    marks: np.ndarray  # a number for each voxel of the roi
    stack: np.ndarray


def new_accumulator(roi: PaddedRoi, top: int, neighbours: int) -> Accumulator:
    """Make working memory for any region with no more voxels than `roi`, and no grey level above `top`."""
    voxels = roi.voxels.size
    # n zones of different sizes take at least n² / 2 voxels.
    width_bits = (max(top, *roi.shape, neighbours + 1, math.isqrt(2 * voxels)) + 1).bit_length()
    width = 1 << width_bits
    cells = (top + 1) * width
    return Accumulator(
        counts=np.zeros(cells),
        width=width,
        width_bits=width_bits,
        filled=np.empty(min(cells, voxels * neighbours) + 1, np.uint32),
        entries=np.empty(voxels + 1, np.uint32),
        sizes=np.arange(width, dtype=np.float64),
        zone_sizes=np.zeros(width),
        column_of_size=np.zeros(voxels + 1, np.int32),
        margins=np.zeros((4, 2 * width)),
        in_margins=np.empty((4, 2 * width + 1), np.uint32),
        marks=np.zeros(roi.levels.size, np.int32),
        stack=np.empty(voxels + 1, np.int64),
    )


@kernel
def count_entries(matrix: Accumulator, entries: int, weight: float, used: int) -> int:
    """Add the waiting entries to a matrix with `used` filled cells, and return how many it has then."""
    counts, filled, end = matrix.counts, matrix.filled, np.uint64(used)
    if weight > 0:
        for cell in matrix.entries[:entries]:
            filled[end] = cell  # and kept only if it is new: a branch here would be mispredicted half the time
            end += np.uint64(counts[cell] == 0)
            counts[cell] += weight
    return int(end)


@kernel
def place(matrix: Accumulator, cell: int) -> tuple[np.uint32, np.uint32]:
    """The row and the column of a cell."""
    return np.uint32(cell >> matrix.width_bits), np.uint32(cell & (matrix.width - 1))


@kernel
def times_log(count: float) -> float:
    """count × log2(count). Most counts are small whole numbers, or halves of them."""
    doubled = np.uint64(min(2 * count, _TIMES_LOG.size - 1))
    return _TIMES_LOG[doubled] if doubled == 2 * count else count * math.log2(count)


@kernel
def entropy_of(total: float, sum_times_log: float) -> float:
    """The entropy in bits of counts with this total and this sum of `times_log`."""
    return max((times_log(total) - sum_times_log) / total, 0.0)


@kernel
def clear(matrix: Accumulator, used: int) -> None:
    for cell in matrix.filled[:used]:
        matrix.counts[cell] = 0


@kernel
def fill(values: np.ndarray, value: float) -> None:
    """Set every value. This compiles far faster than numba's assignment to a slice."""
    for index in range(values.size):
        values[index] = value


@kernel
def divide(values: np.ndarray, divisor: float) -> None:
    for index in range(values.size):
        values[index] /= divisor
