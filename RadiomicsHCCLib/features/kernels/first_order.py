"""Intensity statistics and the intensity histogram (IBSI 3.3 and 3.4)."""

import math

import numpy as np

from RadiomicsHCCLib.features.families.intensity import FirstOrderValues
from RadiomicsHCCLib.features.kernels.accumulator import (
    Accumulator,
    add_features,
    bits_of,
    enter,
    mean_features,
    new_accumulator,
    new_features,
    weigh,
)
from RadiomicsHCCLib.features.kernels.compilation import inner, kernel
from RadiomicsHCCLib.features.kernels.lanes import (
    LANES,
    Lanes,
    absolute,
    lane_numbers,
    lanes,
    load,
    max_of,
    sum_of,
    take,
    where,
    whole,
)
from RadiomicsHCCLib.features.kernels.summaries import summarise_cells

OUTSIDE = np.inf  # in place of a value
_OF_HISTOGRAM = bits_of(FirstOrderValues._fields, "Entropy EntropyLog10 Uniformity")


def in_whole_lanes(values: np.ndarray, dtype: type = np.float64, filler: float = OUTSIDE) -> np.ndarray:
    """Copy a region's values, and fill up to a multiple of `LANES`."""
    longer: np.ndarray = np.empty(values.size + -values.size % LANES, dtype)
    longer[: values.size], longer[values.size :] = values, filler
    return longer


def statistics(
    values: np.ndarray, levels: np.ndarray, shift: float = 0.0, voxel_mm3: float = 1.0, wanted: int = 0
) -> FirstOrderValues:
    """The statistics of a region's values. Those of the histogram of `levels` are NaN unless they are `wanted`."""
    levels, out = in_whole_lanes(levels, np.int32, 0), new_features()
    matrix = new_accumulator(True, levels.size, int(levels.max(initial=0)), 0)
    first_order_features(in_whole_lanes(np.sort(values)), levels, shift, voxel_mm3, wanted, matrix, out)
    return FirstOrderValues._make(mean_features(out))


@inner
def limits(values: np.ndarray, pooled: bool) -> tuple[Lanes, Lanes, Lanes]:
    """The number of values, the lowest and the highest."""
    count, lowest, highest = lanes(0.0), lanes(np.inf), lanes(-np.inf)
    for at in range(0, values.size, LANES):
        value = load(values, at)
        count += value != OUTSIDE
        lowest, highest = min(lowest, value), max(highest, where(value != OUTSIDE, value, -np.inf))
    return sum_of(count, pooled), 0 - max_of(0 - lowest, pooled), max_of(highest, pooled)


@inner
def mean_within(values: np.ndarray, pooled: bool, low: Lanes, high: Lanes) -> tuple[Lanes, Lanes]:
    """The mean and the number of the values from `low` to `high`."""
    count = total = lanes(0.0)
    for at in range(0, values.size, LANES):
        value = load(values, at)
        within = (low <= value) & (value <= high)
        count, total = count + within, total + where(within, value - low, 0.0)  # Equal values get their own mean.
    count = sum_of(count, pooled)
    return low + sum_of(total, pooled) / count, count


@inner
def moments(values: np.ndarray, pooled: bool, mean: Lanes, count: Lanes) -> tuple[Lanes, Lanes, Lanes]:
    """Variance, skewness and kurtosis. The last two are 0 for a flat region."""
    second = third = fourth = lanes(0.0)
    for at in range(0, values.size, LANES):
        deviation = where(load(values, at) == OUTSIDE, 0.0, load(values, at) - mean)
        square = deviation * deviation
        second, third, fourth = second + square, third + square * deviation, fourth + square * square
    second = sum_of(second, pooled)
    variance = second / count
    skewness = where(variance == 0, 0.0, sum_of(third, pooled) / (second * math.sqrt(variance)))
    return variance, skewness, where(variance == 0, 0.0, sum_of(fourth, pooled) / (second * variance))


@inner
def _quantile(ordered: np.ndarray, pooled: bool, count: Lanes, share: float) -> Lanes:
    position = max(count - 1, 0.0) * share
    below, stride = math.floor(position), 1 if pooled else LANES
    at = whole(below) * stride + (lane_numbers() & (stride - 1))
    lower, upper = take(ordered, at), take(ordered, at + stride * (below < position))
    return lower + (upper - lower) * (position - below)


@inner
def _mean_absolute_deviation(values: np.ndarray, pooled: bool, low: Lanes, high: Lanes) -> Lanes:
    """The mean absolute deviation of the values from `low` to `high`."""
    (mean, count), deviation = mean_within(values, pooled, low, high), lanes(0.0)
    for at in range(0, values.size, LANES):
        value = load(values, at)
        deviation += where((low <= value) & (value <= high), absolute(value - mean), 0.0)
    return sum_of(deviation, pooled) / count


@kernel
def first_order_features(
    ordered: np.ndarray,
    levels: np.ndarray,
    shift: float,
    voxel_mm3: float,
    wanted: int,
    matrix: Accumulator,
    out: np.ndarray,
) -> None:
    """`ordered` has the intensities in rising order, and `levels` their grey levels in any."""
    pooled = matrix.pooled
    count, lowest, highest = limits(ordered, pooled)
    mean, _ = mean_within(ordered, pooled, lowest, highest)
    variance, skewness, kurtosis = moments(ordered, pooled, mean, count)
    p10, p90 = _quantile(ordered, pooled, count, 0.1), _quantile(ordered, pooled, count, 0.9)
    p25, p75 = _quantile(ordered, pooled, count, 0.25), _quantile(ordered, pooled, count, 0.75)
    mean_square = variance + (mean + shift) * (mean + shift)
    entropy = uniformity = lanes(np.nan)
    if wanted & _OF_HISTOGRAM:
        listed = 0
        for at in range(0, levels.size, LANES):
            listed = enter(matrix, listed, load(levels, at), lanes(0), load(levels, at) > 0)
        used = weigh(matrix, 0, listed, lanes(1.0), True)
        entropy, uniformity, _ = summarise_cells(matrix, used, count, False)
    values = FirstOrderValues(
        Mean=mean,
        Variance=variance,
        StandardDeviation=math.sqrt(variance),
        Skewness=skewness,
        Kurtosis=kurtosis,
        ExcessKurtosis=where(variance == 0, 0.0, kurtosis - 3),
        Minimum=lowest,
        Maximum=highest,
        Range=highest - lowest,
        P1=_quantile(ordered, pooled, count, 0.01),
        P10=p10,
        P25=p25,
        Median=_quantile(ordered, pooled, count, 0.5),
        P75=p75,
        P90=p90,
        P99=_quantile(ordered, pooled, count, 0.99),
        InterquartileRange=p75 - p25,
        MeanAbsoluteDeviation=_mean_absolute_deviation(ordered, pooled, lowest, highest),
        RobustMeanAbsoluteDeviation=_mean_absolute_deviation(ordered, pooled, p10, p90),
        Energy=mean_square * count,
        TotalEnergy=mean_square * count * voxel_mm3,
        RootMeanSquared=math.sqrt(mean_square),
        Entropy=entropy,
        EntropyLog10=entropy * math.log10(2.0),
        Uniformity=uniformity,
    )
    add_features(values, count > 0, out)
