"""A texture matrix as a list of weighted cells, so that its cost does not grow with the number of grey levels.

A kernel lists one cell for each pair, run, zone or voxel. Most features are sums over that list, in which a cell may
appear many times. Only entropy and its like need each cell's total, which `summarise` finds.
"""

import math
from typing import NamedTuple

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import inner
from RadiomicsHCCLib.features.kernels.lanes import (
    LANES,
    Lanes,
    absolute,
    any_lane,
    lane_numbers,
    lanes,
    load,
    max_of,
    real,
    store,
    sum_of,
    take,
    where,
)
from RadiomicsHCCLib.features.kernels.sorting import room_to_sort, sort

_COPIES = 4  # of a region's counts, so that equal cells in a row need not wait for each other
_MOST_FEATURES = 25  # in a family
_LAST = 2**31 - 1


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
def _is_sorted(matrix: Accumulator) -> bool:
    """Whether lists are sorted, and all weights are 1 without being stored. That serves most windows."""
    return not (matrix.pooled or matrix.merged)


@inner
def cell_at(matrix: Accumulator, at: int) -> tuple[Lanes, Lanes, Lanes]:
    """The row, the column and the weight."""
    cell = load(matrix.cells, at)
    weight = where(cell < matrix.end, 1.0, 0.0) if _is_sorted(matrix) else load(matrix.weights, at)
    return cell >> matrix.bits, cell & ((1 << matrix.bits) - 1), weight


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
def _combine(matrix: Accumulator, keys: np.ndarray, weights: np.ndarray, size: int) -> int:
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
    if _is_sorted(matrix):
        for at in range(0, listed if any_lane(weight == 0) else 0, LANES):
            store(cells, at, where(weight == 0, matrix.end, load(cells, at)))
        sort(cells, listed, _LAST)
        while listed and not any_lane(load(cells, listed - LANES) < matrix.end):
            listed -= LANES
        return listed
    for at in range(used, listed, LANES):
        store(matrix.weights, at, where(load(cells, at) < matrix.end, weight, 0.0))
    if matrix.counts.size:
        listed = _list_counts(matrix, used, weight)
    return _combine(matrix, cells, matrix.weights, listed) if is_last else listed


@inner
def list_keys(matrix: Accumulator, used: int, of_row: int, of_column: int, first: int) -> int:
    """List |of_row × row + of_column × column| for `summarise`, from `first` on, and return where that list ends."""
    for at in range(0, used, LANES):
        row, column, weight = cell_at(matrix, at)
        key = absolute(of_row * row + of_column * column)
        if _is_sorted(matrix):
            store(matrix.keys, first + at, where(load(matrix.cells, at) < matrix.end, key, _LAST))
        else:
            store(matrix.keys, first + at, key)
            store(matrix.key_weights, first + at, weight)
    return first + used


@inner
def _is_shared(matrix: Accumulator, key: Lanes, mirrored: bool) -> Lanes:
    return (key >> matrix.bits != key & ((1 << matrix.bits) - 1)) & mirrored


@inner
def _entropy_of_stretches(keys: np.ndarray, size: int, share: Lanes) -> Lanes:
    """The entropy of sorted keys, which are followed by each one's place in its stretch of equal ones."""
    last, count, logs, product = lanes(-1), lanes(0), lanes(0.0), lanes(1.0)
    for end in range(size, 0, -16 * LANES):
        if any_lane(product < 1e-220):
            logs += where(product < 1e-220, math.log2(product), 0.0)
            product = where(product < 1e-220, 1.0, product)
        for at in range(end - LANES, max(end - 16 * LANES, 0) - 1, -LANES):
            last, count = load(keys, at), where(load(keys, at) == last, count, load(keys, size + at))
            product *= where(last == _LAST, 1.0, count * share)  # One logarithm of it is far cheaper than one a key.
    return 0 - (logs + math.log2(product)) * share


@inner
def summarise(
    matrix: Accumulator, size: int, total: Lanes, mirrored: bool, with_entropy: bool
) -> tuple[Lanes, Lanes, Lanes]:
    """The entropy in bits, the sum of squares and the maximum of the probabilities of the listed keys.

    If they are `mirrored`, they are cells of a symmetric matrix, and each off the diagonal is shared with its image.
    """
    keys, pooled, share = matrix.keys, matrix.pooled, 1 / total
    entropy = squares = largest = shared = lanes(0.0)
    if _is_sorted(matrix):  # A key's total is the length of its stretch.
        for at in range(LANES, size, LANES):
            if any_lane(load(keys, at) < load(keys, at - LANES)):
                sort(keys, size, _LAST)
                break
        last, place, of_squares, of_largest, of_shared = lanes(-1), lanes(0), lanes(0), lanes(0), lanes(0)
        for at in range(0, size, LANES):
            last, place = load(keys, at), where(load(keys, at) == last, place + 1, 1)
            store(keys, size + at, place)
            is_shared = _is_shared(matrix, last, mirrored) & (last != _LAST)
            halves = where(last == _LAST, 0, where(is_shared, place, 2 * place))
            of_squares, of_largest, of_shared = of_squares + halves, max(of_largest, halves), of_shared + is_shared
        # The places of a stretch of n add up to (n² + n) / 2.
        squares, largest = (of_squares - total + of_shared / 2) * share * share, of_largest * share / 2
        entropy, shared = _entropy_of_stretches(keys, size, share) if with_entropy else entropy, of_shared * share
    else:
        for at in range(0, _combine(matrix, keys, matrix.key_weights, size), LANES):
            p, is_shared = load(matrix.key_weights, at) * share, _is_shared(matrix, load(keys, at), mirrored)
            each = where(is_shared, p / 2, p)
            squares, largest, shared = squares + p * each, max(largest, each), shared + where(is_shared, p, 0.0)
            if with_entropy:
                entropy -= p * math.log2(where(p > 0, p, 1.0))
    entropy, largest = sum_of(entropy + shared, pooled), max_of(largest, pooled)
    return where(largest > 1 - 1e-14, 0.0, entropy), sum_of(squares, pooled), largest  # Rounding is no entropy.


@inner
def entropy_of(matrix: Accumulator, size: int, total: Lanes) -> Lanes:
    return summarise(matrix, size, total, False, True)[0]


@inner
def means(matrix: Accumulator, used: int, sizes: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    """The total weight, and the mean row and column."""
    total = rows = columns = lanes(0.0)
    for at in range(0, used, LANES):
        row, column, weight = cell_at(matrix, at)
        total, rows, columns = total + weight, rows + weight * row, columns + weight * size_of(column, sizes)
    total = sum_of(total, matrix.pooled)
    return total, _tidy(sum_of(rows, matrix.pooled) / total), _tidy(sum_of(columns, matrix.pooled) / total)


@inner
def size_of(column: Lanes, sizes: np.ndarray) -> Lanes:
    """What a column stands for: its entry in `sizes`, or without them its own number."""
    return take(sizes, column) if sizes.size else real(column)


@inner
def _tidy(mean: Lanes) -> Lanes:
    """Make a mean whole that is so but for rounding, which must not pass for a spread."""
    nearest = math.floor(mean + 0.5)
    return where(absolute(mean - nearest) < 1e-12 * nearest, nearest, mean)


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
