"""Intensity statistics and the intensity histogram (IBSI 3.3 and 3.4)."""

import math

import numpy as np

from RadiomicsHCCLib.features.families.intensity import FirstOrderValues
from RadiomicsHCCLib.features.kernels.compilation import kernel


@kernel
def entropy_term(probability: float) -> float:
    return -probability * math.log2(probability) if probability > 0 else 0.0


@kernel
def moments(values: np.ndarray) -> tuple[float, float, float, float]:
    """Mean, variance, skewness and kurtosis. The last two are 0 for a flat region."""
    total = 0.0
    for value in values:
        total += value - values[0]  # so that equal values have exactly their own mean
    mean = values[0] + total / values.size
    second = third = fourth = 0.0
    for value in values:
        square = (value - mean) * (value - mean)
        second += square
        third += square * (value - mean)
        fourth += square * square
    variance = second / values.size
    if variance == 0:
        return mean, 0.0, 0.0, 0.0
    return mean, variance, third / (second * math.sqrt(variance)), fourth / (second * variance)


@kernel
def _quantile(ordered: np.ndarray, share: float) -> float:
    position = (ordered.size - 1) * share
    below = int(position)
    if below == position:
        return ordered[below]
    return ordered[below] + (ordered[below + 1] - ordered[below]) * (position - below)


@kernel
def _mean_absolute_deviation(values: np.ndarray, low: float, high: float) -> float:
    """The mean absolute deviation of the values from `low` to `high`."""
    count = total = deviation = 0.0
    for value in values:
        if low <= value <= high:
            count += 1
            total += value - low
    mean = low + total / count
    for value in values:
        if low <= value <= high:
            deviation += abs(value - mean)
    return deviation / count


@kernel
def first_order_features(
    ordered: np.ndarray, histogram: np.ndarray, shift: float, voxel_mm3: float, out: np.ndarray
) -> None:
    """`ordered` has the intensities in rising order, and `histogram` the number of voxels at each grey level."""
    mean, variance, skewness, kurtosis = moments(ordered)
    lowest, highest = ordered[0], ordered[-1]
    p10, p90 = _quantile(ordered, 0.1), _quantile(ordered, 0.9)
    p25, p75 = _quantile(ordered, 0.25), _quantile(ordered, 0.75)
    mean_square = variance + (mean + shift) * (mean + shift)
    entropy = uniformity = 0.0
    for count in histogram:
        share = count / ordered.size
        entropy += entropy_term(share)
        uniformity += share * share
    excess_kurtosis = kurtosis - 3 if variance > 0 else 0.0  # numba takes no `if` within so long a call
    values = FirstOrderValues(
        Mean=mean,
        Variance=variance,
        StandardDeviation=math.sqrt(variance),
        Skewness=skewness,
        Kurtosis=kurtosis,
        ExcessKurtosis=excess_kurtosis,
        Minimum=lowest,
        Maximum=highest,
        Range=highest - lowest,
        P1=_quantile(ordered, 0.01),
        P10=p10,
        P25=p25,
        Median=_quantile(ordered, 0.5),
        P75=p75,
        P90=p90,
        P99=_quantile(ordered, 0.99),
        InterquartileRange=p75 - p25,
        MeanAbsoluteDeviation=_mean_absolute_deviation(ordered, lowest, highest),
        RobustMeanAbsoluteDeviation=_mean_absolute_deviation(ordered, p10, p90),
        Energy=mean_square * ordered.size,
        TotalEnergy=mean_square * ordered.size * voxel_mm3,
        RootMeanSquared=math.sqrt(mean_square),
        Entropy=entropy,
        EntropyLog10=entropy * math.log10(2.0),
        Uniformity=uniformity,
    )
    for index in range(len(values)):
        out[index] = values[index]
