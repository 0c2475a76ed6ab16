"""A texture matrix as a list of weighted cells, so that its cost does not grow with the number of grey levels.

A kernel lists one cell for each pair, run, zone or voxel. Most features are sums over that list, in which a cell may
appear many times. Only entropy and its like need each cell's total, which sorting or `combine` gives.
"""

from typing import NamedTuple

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import inner
from RadiomicsHCCLib.features.kernels.lanes import LANES, Lanes, any_lane, lane_numbers, lanes, load, store, where
from RadiomicsHCCLib.features.kernels.sorting import room_to_sort, sort

_COPIES = 4  # of a region's counts, so that equal cells in a row need not wait for each other
_BEYOND = 2**31 - 1
_MOST_FEATURES = 25  # in a family


class Accumulator(NamedTuple):
    """The kernels' working memory, for one thread. They leave `totals` and `counts` all zero."""

    pooled: bool  # whether the lanes make up one region, and are not a window each
    merged: bool  # whether all directions go into one matrix
    bits: int  # the cell of row i and column j is i * 2**bits + j
    end: int  # cells from this one on stand for nothing
    cells: np.ndarray
    weights: np.ndarray
    keys: np.ndarray  # a second list, for sums over rows, columns and diagonals
    key_weights: np.ndarray
    totals: np.ndarray  # a place for every cell, unless lists are sorted
    counts: np.ndarray  # the same `_COPIES` times over, or empty if few of the cells can be in use


def new_accumulator(pooled: bool, entries: int, top: int, columns: int, merged_directions: int = 0) -> Accumulator:
    """Make room for `entries` cells a direction, with rows up to `top` and columns up to `columns`."""
    bits = columns.bit_length()
    end = (top + 1) << bits
    places = LANES * ((end + max(1 << bits, LANES)) // LANES + 1)
    is_dense = pooled and places <= 4 * entries
    most = (min(entries, places) if is_dense else entries) * max(merged_directions, 1) + LANES
    empty = np.empty if pooled else aligned  # A region's lists are short, and not worth the time to align.
    return Accumulator(
        pooled,
        merged_directions > 0,
        bits,
        end,
        cells=empty(room_to_sort(most), np.int32),
        weights=empty(most, np.float64),
        keys=empty(room_to_sort(2 * most), np.int32),
        key_weights=empty(2 * most, np.float64),
        totals=np.zeros(places if pooled or merged_directions else 0),
        counts=np.zeros(_COPIES * places * is_dense, np.int32),
    )


def aligned(size: int, dtype: type) -> np.ndarray:
    """Make an empty array that begins on a cache line, as lanes that straddle two take twice as long to store."""
    spare: np.ndarray = np.empty(size + 64, dtype)
    return spare[-spare.__array_interface__["data"][0] % 64 // spare.itemsize :][:size]


@inner
def enter(matrix: Accumulator, at: int, row: Lanes, column: Lanes, counted: Lanes) -> int:
    """List a cell for each lane that is `counted`, or just count it if there are `counts`. Return where the next go."""
    nothing = matrix.end + (lane_numbers() & ((1 << matrix.bits) - 1))  # spread out, for the reason of `_COPIES`
    store(matrix.cells, at, where(counted, (row << matrix.bits) + column, nothing))
    if not matrix.counts.size:
        return at + LANES * any_lane(counted)
    for lane in range(LANES):  # Unsigned indices spare numba its test for negative ones.
        cell = np.uint32(matrix.cells[np.uint64(at + lane)])
        matrix.counts[np.uint64(cell + lane % _COPIES * matrix.totals.size)] += 1
    return at


@inner
def is_sorted(matrix: Accumulator) -> bool:
    """Whether lists are sorted, and all weights are 1 without being stored. That serves most windows."""
    return not (matrix.pooled or matrix.merged)


@inner
def split(matrix: Accumulator, cell: Lanes) -> tuple[Lanes, Lanes]:
    """The row and the column."""
    return cell >> matrix.bits, cell & ((1 << matrix.bits) - 1)


@inner
def cell_at(matrix: Accumulator, at: int) -> tuple[Lanes, Lanes, Lanes]:
    """The row, the column and the weight."""
    cell = load(matrix.cells, at)
    weight = where(cell < matrix.end, 1.0, 0.0) if is_sorted(matrix) else load(matrix.weights, at)
    row, column = split(matrix, cell)
    return row, column, weight


@inner
def _list_counts(matrix: Accumulator, listed: int, weight: Lanes) -> int:
    """Move the `counts` to the list, with one entry for each cell in use."""
    cells, counts, places = matrix.cells, matrix.counts, matrix.totals.size
    for first in range(0, places, LANES):
        count = lanes(0)
        for copy in range(_COPIES):
            count += load(counts, first + copy * places)
        if any_lane(count > 0):
            for copy in range(_COPIES):
                store(counts, first + copy * places, 0)
            store(matrix.key_weights, 0, count * weight)
            for lane in range(min(LANES, matrix.end - first)):
                cells[listed], matrix.weights[listed] = first + lane, matrix.key_weights[lane]
                listed += matrix.key_weights[lane] > 0
    store(cells, listed, matrix.end)
    store(matrix.weights, listed, 0.0)
    return listed + -listed % LANES


@inner
def combine(matrix: Accumulator, keys: np.ndarray, weights: np.ndarray, size: int) -> int:
    """Shorten a list to one entry for each key, and return its new size. The rest get no weight."""
    totals, stride, longest = matrix.totals, 1 if matrix.pooled else LANES, 0
    for lane in range(stride):
        kept = np.uint64(lane)
        for at in range(lane, size, stride):
            key, weight = np.uint32(keys[np.uint64(at)]), weights[np.uint64(at)]
            keys[kept], weights[np.uint64(at)] = key, 0.0
            kept += np.uint64(stride * ((totals[key] == 0) & (weight > 0)))
            totals[key] += weight
        for at in range(lane, int(kept), stride):
            key = np.uint32(keys[np.uint64(at)])
            weights[np.uint64(at)], totals[key] = totals[key], 0.0
        longest = max(longest, int(kept) - lane)
    return longest + -longest % LANES


@inner
def weigh(matrix: Accumulator, used: int, listed: int, weight: Lanes, is_last: bool) -> int:
    """Give their weight to the cells from `used` to `listed`, and return the size of the list. `is_last` ends it."""
    cells = matrix.cells
    if is_sorted(matrix):
        for at in range(0, listed if any_lane(weight == 0) else 0, LANES):
            store(cells, at, where(weight == 0, matrix.end, load(cells, at)))
        sort(cells, listed, _BEYOND)
        while listed and not any_lane(load(cells, listed - LANES) < matrix.end):
            listed -= LANES
        return listed
    for at in range(used, listed, LANES):
        store(matrix.weights, at, where(load(cells, at) < matrix.end, weight, 0.0))
    if matrix.counts.size:
        listed = _list_counts(matrix, used, weight)
    return combine(matrix, cells, matrix.weights, listed) if is_last else listed


@inner
def add_features(values: tuple[Lanes, ...], is_defined: Lanes, out: np.ndarray) -> None:
    """Add one matrix's features to `out`, whose last lanes count the matrices."""
    for index in range(len(values)):
        store(out, index * LANES, load(out, index * LANES) + where(is_defined, values[index], 0.0))
    store(out, out.size - LANES, load(out, out.size - LANES) + is_defined)


def new_features() -> np.ndarray:
    """Make the `out` of a kernel: lanes for each feature's sum over matrices, and last for their number."""
    return np.zeros((_MOST_FEATURES + 1) * LANES)


def mean_features(out: np.ndarray) -> list[float]:
    """A region's features from a kernel's `out`. Without a matrix they are NaN."""
    return (out[:-LANES:LANES] / (out[-LANES] or np.nan)).tolist()


def bits_of(fields: tuple[str, ...], names: str) -> int:
    """A bit for each of these features, by its place among its family's `fields`."""
    return sum(1 << fields.index(name) for name in names.split())
