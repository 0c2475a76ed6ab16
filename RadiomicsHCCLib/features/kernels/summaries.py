"""What the formulas ask of a matrix's list of cells: means, and the distribution over its cells or over a margin."""

import math

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, cell_at, combine, is_sorted, split
from RadiomicsHCCLib.features.kernels.compilation import inner
from RadiomicsHCCLib.features.kernels.lanes import (
    LANES,
    Lanes,
    absolute,
    any_lane,
    lanes,
    load,
    max_of,
    real,
    store,
    sum_of,
    take,
    where,
)
from RadiomicsHCCLib.features.kernels.sorting import sort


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
def means(matrix: Accumulator, used: int, sizes: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    """The total weight, the mean row, and the mean of what the columns stand for."""
    total = rows = columns = lanes(0.0)
    if is_sorted(matrix):  # Whole numbers add up three times as fast.
        count = of_rows = of_columns = lanes(0)
        for at in range(0, used, LANES):
            counted = load(matrix.cells, at) < matrix.end
            row, column = split(matrix, where(counted, load(matrix.cells, at), 0))
            count, of_rows, of_columns = count + counted, of_rows + row, of_columns + column
        return real(count), of_rows / count, of_columns / count
    for at in range(0, used, LANES):
        row, column, weight = cell_at(matrix, at)
        total, rows, columns = total + weight, rows + weight * row, columns + weight * size_of(column, sizes)
    total = sum_of(total, matrix.pooled)
    return total, _tidy(sum_of(rows, matrix.pooled) / total), _tidy(sum_of(columns, matrix.pooled) / total)


@inner
def _is_off_diagonal(matrix: Accumulator, cell: Lanes) -> Lanes:
    row, column = split(matrix, cell)
    return (row != column) & (cell < matrix.end)


@inner
def _entropy_of_stretches(keys: np.ndarray, places: np.ndarray, size: int, end: int, share: Lanes) -> Lanes:
    """The entropy of the sorted keys below `end`. `places` has each one's place in its stretch of equal keys."""
    last, count, logs, product = lanes(-1), lanes(0), lanes(0.0), lanes(1.0)
    for stop in range(size, 0, -16 * LANES):
        if any_lane(product < 1e-220):
            logs += where(product < 1e-220, math.log2(product), 0.0)
            product = where(product < 1e-220, 1.0, product)
        for at in range(stop - LANES, max(stop - 16 * LANES, 0) - 1, -LANES):
            last, count = load(keys, at), where(load(keys, at) == last, count, load(places, at))
            product *= where(last < end, count * share, 1.0)  # One logarithm of it is far cheaper than one a key.
    return 0 - (logs + math.log2(product)) * share


@inner
def _summarise(
    matrix: Accumulator,
    keys: np.ndarray,
    weights: np.ndarray,
    size: int,
    total: Lanes,
    mirrored: bool,
    with_entropy: bool,
) -> tuple[Lanes, Lanes, Lanes]:
    """The entropy, the sum of squares and the maximum of the probabilities of keys that are sorted or combined."""
    pooled, share, places = matrix.pooled, 1 / total, matrix.keys[size:]
    entropy = squares = largest = shared = lanes(0.0)
    if is_sorted(matrix):  # A key's total is the length of its stretch.
        last, place, of_squares, of_largest, of_shared = lanes(-1), lanes(0), lanes(0), lanes(0), lanes(0)
        for at in range(0, size, LANES):
            last, place = load(keys, at), where(load(keys, at) == last, place + 1, 1)
            store(places, at, place)
            halves = where(last < matrix.end, 2 * place, 0)
            if mirrored:
                is_shared = _is_off_diagonal(matrix, last)
                halves, of_shared = where(is_shared, place, halves), of_shared + is_shared
            of_squares, of_largest = of_squares + halves, max(of_largest, halves)
        # The places of a stretch of n add up to (n² + n) / 2.
        squares = (of_squares - total + of_shared / 2) * share * share
        largest, shared = of_largest * share / 2, of_shared * share
        if with_entropy:
            entropy = _entropy_of_stretches(keys, places, size, matrix.end, share)
    else:
        for at in range(0, size, LANES):
            p, is_shared = load(weights, at) * share, _is_off_diagonal(matrix, load(keys, at)) & mirrored
            each = where(is_shared, p / 2, p)
            squares, largest, shared = squares + p * each, max(largest, each), shared + where(is_shared, p, 0.0)
            if with_entropy:
                entropy -= p * math.log2(where(p > 0, p, 1.0))
    entropy, largest = sum_of(entropy + shared, pooled), max_of(largest, pooled)
    return where(largest > 1 - 1e-14, 0.0, entropy), sum_of(squares, pooled), largest  # Rounding is no entropy.


@inner
def summarise_cells(matrix: Accumulator, used: int, total: Lanes, mirrored: bool) -> tuple[Lanes, Lanes, Lanes]:
    """The entropy in bits, the sum of squares and the maximum of the cells' probabilities.

    If they are `mirrored`, the matrix is symmetric, and each cell off the diagonal is shared with its mirror image.
    """
    return _summarise(matrix, matrix.cells, matrix.weights, used, total, mirrored, True)


@inner
def list_margin(matrix: Accumulator, used: int, of_row: int, of_column: int, first: int) -> int:
    """List the key |of_row × row + of_column × column| of each cell from `first` on, and return where the list ends."""
    for at in range(0, used, LANES):
        row, column, weight = cell_at(matrix, at)
        key = absolute(of_row * row + of_column * column)
        store(matrix.keys, first + at, where(load(matrix.cells, at) < matrix.end, key, matrix.end))
        if not is_sorted(matrix):
            store(matrix.key_weights, first + at, weight)
    return first + used


@inner
def summarise_margin(matrix: Accumulator, size: int, total: Lanes, with_entropy: bool) -> tuple[Lanes, Lanes]:
    """The entropy in bits, or 0 without it, and the sum of squares of the probabilities of the listed keys."""
    keys = matrix.keys
    if is_sorted(matrix):
        for at in range(LANES, size, LANES):
            if any_lane(load(keys, at) < load(keys, at - LANES)):  # Rows are in order already.
                sort(keys, size, matrix.end)
                break
    else:
        size = combine(matrix, keys, matrix.key_weights, size)
    entropy, squares, _ = _summarise(matrix, keys, matrix.key_weights, size, total, False, with_entropy)
    return entropy, squares
