"""The sixteen features that run, zone and dependence matrices share (IBSI 3.7, 3.8 and 3.11)."""

import numpy as np

from RadiomicsHCCLib.features.families.texture import SizeValues
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, entropy_of, place, times_log
from RadiomicsHCCLib.features.kernels.compilation import kernel


@kernel
def add_size_features(matrix: Accumulator, used: int, sizes: np.ndarray, out: np.ndarray) -> None:
    """Rows are grey levels. Column j counts the runs, zones or dependences of size `sizes[j]`."""
    cells, of_level, of_size = matrix.filled[:used], matrix.margins[0], matrix.margins[1]
    total = mean_level = mean_size = 0.0
    for cell in cells:
        (row, column), count = place(matrix, cell), matrix.counts[cell]
        total += count
        mean_level += count * row
        mean_size += count * sizes[column]
        of_level[row] += count
        of_size[column] += count
    mean_level, mean_size, share = mean_level / total, mean_size / total, 1 / total

    small = large = low = high = small_low = small_high = large_low = large_high = 0.0
    level_nonuniformity = size_nonuniformity = level_variance = size_variance = logs = 0.0
    for cell in cells:
        (row, column), p = place(matrix, cell), matrix.counts[cell] * share
        level_squared, size = float(row) * row, sizes[column]
        towards_small, towards_large, towards_low = p / (size * size), p * size * size, 1 / level_squared
        small += towards_small
        large += towards_large
        low += p * towards_low
        high += p * level_squared
        small_low += towards_small * towards_low
        small_high += towards_small * level_squared
        large_low += towards_large * towards_low
        large_high += towards_large * level_squared
        level_variance += p * (row - mean_level) * (row - mean_level)
        size_variance += p * (size - mean_size) * (size - mean_size)
        logs += times_log(matrix.counts[cell])
        # The first cell of a row or column takes its sum, and clears it.
        level_nonuniformity += of_level[row] * of_level[row] * share
        size_nonuniformity += of_size[column] * of_size[column] * share
        of_level[row] = of_size[column] = 0.0
    values = SizeValues(
        small=small,
        large=large,
        low=low,
        high=high,
        small_low=small_low,
        small_high=small_high,
        large_low=large_low,
        large_high=large_high,
        level_nonuniformity=level_nonuniformity,
        level_nonuniformity_normalized=level_nonuniformity / total,
        size_nonuniformity=size_nonuniformity,
        size_nonuniformity_normalized=size_nonuniformity / total,
        percentage=1 / mean_size,
        level_variance=level_variance,
        size_variance=size_variance,
        entropy=entropy_of(total, logs),
    )
    for index in range(len(values)):
        out[index] += values[index]
