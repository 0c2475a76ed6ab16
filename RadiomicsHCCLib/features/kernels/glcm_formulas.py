"""The features of one co-occurrence matrix (IBSI 3.6.1 to 3.6.25)."""

import math

import numpy as np

from RadiomicsHCCLib.features.families.texture import GlcmValues
from RadiomicsHCCLib.features.kernels.accumulator import EMPTY, Accumulator, entropy_of, place, times_log
from RadiomicsHCCLib.features.kernels.compilation import kernel


@kernel
def _add(counts: np.ndarray, places: np.ndarray, used: int, index: np.uint32, count: float) -> int:
    """Add to a marginal sum, and list its new places. Only those are visited, so narrow bins cost little time."""
    places[used] = index
    used += counts[index] == 0
    counts[index] += count
    return used


@kernel
def _describe(counts: np.ndarray, places: np.ndarray, total: float) -> tuple[float, float, float, float, float]:
    """The entropy, the mean index, and the second to fourth central moments. It clears the margin."""
    logs = mean = second = third = fourth = 0.0
    for index in places:
        logs += times_log(counts[index])
        mean += index * counts[index]
    mean /= total
    for index in places:
        term = (index - mean) * (index - mean) * counts[index]
        second += term
        third += term * (index - mean)
        fourth += term * (index - mean) * (index - mean)
        counts[index] = 0.0
    if places.size == 1:  # rounding must not pass for a spread
        return 0.0, float(places[0]), 0.0, 0.0, 0.0
    share = 1 / total
    return entropy_of(total, logs), mean, second * share, third * share, fourth * share


@kernel
def _homogeneity(
    counts: np.ndarray, places: np.ndarray, total: float, top: int
) -> tuple[float, float, float, float, float]:
    """Id, Idn, Idm, Idmn and the inverse variance, from the margin of differences."""
    plain = normalized = moment = normalized_moment = inverse_variance = 0.0
    share, levels = 1 / total, float(top)
    for index in places:
        k, p = float(index), counts[index] * share
        plain += p / (1 + k)
        normalized += p * levels / (levels + k)
        moment += p / (1 + k * k)
        normalized_moment += p * levels * levels / (levels * levels + k * k)
        inverse_variance += p / (k * k) if index else 0.0
    return plain, normalized, moment, normalized_moment, inverse_variance


@kernel
def add_glcm_features(matrix: Accumulator, used: int, top: int, symmetric: bool, out: np.ndarray) -> None:
    rows, columns, sums, differences = matrix.margins[0], matrix.margins[1], matrix.margins[2], matrix.margins[3]
    in_rows, in_columns = matrix.in_margins[0], matrix.in_margins[1]
    in_sums, in_differences = matrix.in_margins[2], matrix.in_margins[3]
    row_count = column_count = sum_count = difference_count = EMPTY
    total = largest = energy = logs = autocorrelation = 0.0
    for cell in matrix.filled[:used]:
        (i, j), count = place(matrix, cell), matrix.counts[cell]
        total += count
        sum_count = _add(sums, in_sums, sum_count, np.uint32(i + j), count)
        difference_count = _add(differences, in_differences, difference_count, np.uint32(max(i, j) - min(i, j)), count)
        autocorrelation += count * i * j
        if symmetric:  # the cell and its mirror image share the count, and columns are as rows
            row_count = _add(rows, in_rows, row_count, i, count / 2)
            row_count = _add(rows, in_rows, row_count, j, count / 2)
        else:
            row_count = _add(rows, in_rows, row_count, i, count)
            column_count = _add(columns, in_columns, column_count, j, count)
        is_shared = symmetric & (i != j)
        each = count * (1 - 0.5 * is_shared)
        largest = max(largest, each)
        energy += count * each
        logs += (1 + is_shared) * times_log(each)
    largest, energy, autocorrelation = largest / total, energy / (total * total), autocorrelation / total
    entropy = entropy_of(total, logs)

    plain, normalized, moment, normalized_moment, inverse_variance = _homogeneity(
        differences, in_differences[:difference_count], total, top
    )
    row_entropy, row_mean, row_variance, _, _ = _describe(rows, in_rows[:row_count], total)
    column_entropy, column_variance = row_entropy, row_variance
    if not symmetric:
        column_entropy, _, column_variance, _, _ = _describe(columns, in_columns[:column_count], total)
    sum_entropy, sum_mean, tendency, shade, prominence = _describe(sums, in_sums[:sum_count], total)
    difference_entropy, difference_mean, difference_variance, _, _ = _describe(
        differences, in_differences[:difference_count], total
    )
    covariance = (tendency - row_variance - column_variance) / 2
    deviations, larger_entropy = math.sqrt(row_variance * column_variance), max(row_entropy, column_entropy)
    # Haralick's HXY1 and HXY2 both equal HX + HY.
    information = max(row_entropy + column_entropy - entropy, 0.0)
    correlation = covariance / deviations if deviations > 0 else 1.0  # numba takes no `if` within so long a call
    imc1 = -information / larger_entropy if larger_entropy > 0 else 0.0
    values = GlcmValues(
        MaximumProbability=largest,
        JointAverage=row_mean,
        SumSquares=row_variance,
        JointEnergy=energy,
        JointEntropy=entropy,
        JointEntropyLog10=entropy * math.log10(2.0),
        Autocorrelation=autocorrelation,
        Correlation=correlation,
        Imc1=imc1,
        Imc2=math.sqrt(1 - math.exp(-2 * information)),
        DifferenceAverage=difference_mean,
        DifferenceVariance=difference_variance,
        DifferenceEntropy=difference_entropy,
        Contrast=difference_variance + difference_mean * difference_mean,
        Id=plain,
        Idn=normalized,
        Idm=moment,
        Idmn=normalized_moment,
        InverseVariance=inverse_variance,
        SumAverage=sum_mean,
        SumEntropy=sum_entropy,
        ClusterTendency=tendency,
        ClusterShade=shade,
        ClusterProminence=prominence,
        MCC=0.0,  # see `maximal_correlation`
    )
    for index in range(len(values)):
        out[index] += values[index]
