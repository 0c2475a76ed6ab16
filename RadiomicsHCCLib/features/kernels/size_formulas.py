"""The sixteen features that run, zone and dependence matrices share (IBSI 3.7, 3.8 and 3.11)."""

from functools import partial

import numpy as np

from RadiomicsHCCLib.features.families.texture import SizeValues
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, add_features, bits_of, cell_at
from RadiomicsHCCLib.features.kernels.compilation import inner
from RadiomicsHCCLib.features.kernels.lanes import LANES, lanes, real, sum_of
from RadiomicsHCCLib.features.kernels.summaries import list_margin, means, size_of, summarise_cells, summarise_margin

_bits = partial(bits_of, SizeValues._fields)
_EMPHASES = _bits("small low small_low small_high large_low large_high")
_VARIANCES = _bits("large high level_variance size_variance")
_OF_CELLS = _bits("entropy")
_OF_LEVELS = _bits("level_nonuniformity level_nonuniformity_normalized")
_OF_SIZES = _bits("size_nonuniformity size_nonuniformity_normalized")


@inner
def add_size_features(matrix: Accumulator, used: int, sizes: np.ndarray, wanted: int, out: np.ndarray) -> None:
    """Rows are grey levels, and columns the sizes of runs, zones or dependences. Unwanted features may be NaN."""
    pooled = matrix.pooled
    total, mean_level, mean_size = means(matrix, used, sizes)
    share = 1 / total
    small = low = small_low = small_high = large_low = large_high = lanes(0.0 if wanted & _EMPHASES else np.nan)
    for at in range(0, used if wanted & _EMPHASES else 0, LANES):
        row, column, weight = cell_at(matrix, at)
        level, size = real(row), max(size_of(column, sizes), 1.0)
        level_squared, size_squared = level * level, size * size
        towards_both = weight / (level_squared * size_squared)
        towards_small, towards_low = towards_both * level_squared, towards_both * size_squared
        small += towards_small
        low += towards_low
        small_low += towards_both
        small_high += towards_small * level_squared
        large_low += towards_low * size_squared
        large_high += weight * (level_squared * size_squared)
    level_variance = size_variance = lanes(0.0 if wanted & _VARIANCES else np.nan)
    for at in range(0, used if wanted & _VARIANCES else 0, LANES):
        row, column, weight = cell_at(matrix, at)
        of_level, of_size = row - mean_level, size_of(column, sizes) - mean_size
        level_variance += weight * of_level * of_level
        size_variance += weight * of_size * of_size
    level_variance, size_variance = sum_of(level_variance, pooled) * share, sum_of(size_variance, pooled) * share

    entropy = of_levels = of_sizes = lanes(np.nan)
    if wanted & _OF_CELLS:
        entropy = summarise_cells(matrix, used, total, False)[0]
    if wanted & _OF_LEVELS:
        of_levels = summarise_margin(matrix, list_margin(matrix, used, 1, 0, 0), total, False)[1]
    if wanted & _OF_SIZES:
        of_sizes = summarise_margin(matrix, list_margin(matrix, used, 0, 1, 0), total, False)[1]
    values = SizeValues(
        small=sum_of(small, pooled) * share,
        large=size_variance + mean_size * mean_size,
        low=sum_of(low, pooled) * share,
        high=level_variance + mean_level * mean_level,
        small_low=sum_of(small_low, pooled) * share,
        small_high=sum_of(small_high, pooled) * share,
        large_low=sum_of(large_low, pooled) * share,
        large_high=sum_of(large_high, pooled) * share,
        level_nonuniformity=of_levels * total,
        level_nonuniformity_normalized=of_levels,
        size_nonuniformity=of_sizes * total,
        size_nonuniformity_normalized=of_sizes,
        percentage=1 / mean_size,
        level_variance=level_variance,
        size_variance=size_variance,
        entropy=entropy,
    )
    add_features(values, total > 0, out)
