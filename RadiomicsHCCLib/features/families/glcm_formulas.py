"""The features of one co-occurrence matrix (IBSI 3.6.1 to 3.6.25)."""

import math

import numpy as np

from RadiomicsHCCLib.features.families.compilation import kernel
from RadiomicsHCCLib.features.families.first_order import entropy_term
from RadiomicsHCCLib.features.families.tally import Tally, fill


@kernel
def _describe(distribution: np.ndarray) -> tuple[float, float, float, float, float]:
    """The entropy, the mean index, and the second to fourth central moments."""
    entropy = mean = second = third = fourth = 0.0
    present = 0
    for index in range(distribution.size):
        entropy += entropy_term(distribution[index])
        mean += index * distribution[index]
        present += distribution[index] > 0
    if present == 1:  # rounding must not pass for a spread
        return 0.0, mean, 0.0, 0.0, 0.0
    for index in range(distribution.size):
        term = (index - mean) * (index - mean) * distribution[index]
        second += term
        third += term * (index - mean)
        fourth += term * (index - mean) * (index - mean)
    return entropy, mean, second, third, fourth


@kernel
def _homogeneity(differences: np.ndarray, top: int) -> tuple[float, float, float, float, float]:
    """Id, Idn, Idm, Idmn and the inverse variance."""
    plain = normalized = moment = normalized_moment = inverse_variance = 0.0
    for k in range(differences.size):
        p = differences[k]
        if p > 0:
            plain += p / (1 + k)
            normalized += p / (1 + k / top)
            moment += p / (1 + k * k)
            normalized_moment += p / (1 + k * k / (top * top))
            inverse_variance += p / (k * k) if k else 0.0
    return plain, normalized, moment, normalized_moment, inverse_variance


@kernel
def add_glcm_features(tally: Tally, used: int, top: int, symmetric: bool, out: np.ndarray) -> None:
    rows, columns = tally.margins[0, : top + 1], tally.margins[1, : top + 1]
    sums, differences = tally.margins[2, : 2 * top + 1], tally.margins[3, :top]
    total = largest = energy = entropy = autocorrelation = 0.0
    for cell in tally.filled[:used]:
        total += tally.counts[cell]
    for cell in tally.filled[:used]:
        i, j, p = cell // tally.width, cell % tally.width, tally.counts[cell] / total
        sums[i + j] += p
        differences[abs(i - j)] += p
        autocorrelation += p * i * j
        copies = 2 if symmetric and i != j else 1  # the cell and its mirror image share the count
        p /= copies
        largest = max(largest, p)
        energy += copies * p * p
        entropy += copies * entropy_term(p)
        rows[i] += p
        columns[j] += p
        if copies == 2:
            rows[j] += p
            columns[i] += p

    row_entropy, row_mean, row_variance, _, _ = _describe(rows)
    column_entropy, _, column_variance, _, _ = _describe(columns)
    sum_entropy, sum_mean, tendency, shade, prominence = _describe(sums)
    difference_entropy, difference_mean, difference_variance, _, _ = _describe(differences)
    plain, normalized, moment, normalized_moment, inverse_variance = _homogeneity(differences, top)
    covariance = (tendency - row_variance - column_variance) / 2
    deviations, larger_entropy = math.sqrt(row_variance * column_variance), max(row_entropy, column_entropy)
    # Haralick's HXY1 and HXY2 both equal HX + HY.
    information = max(row_entropy + column_entropy - entropy, 0.0)
    values = (
        largest,
        row_mean,  # JointAverage
        row_variance,  # SumSquares
        energy,
        entropy,
        entropy * math.log10(2.0),
        autocorrelation,
        covariance / deviations if deviations > 0 else 1.0,  # Correlation
        -information / larger_entropy if larger_entropy > 0 else 0.0,  # Imc1
        math.sqrt(1 - math.exp(-2 * information)),  # Imc2
        difference_mean,
        difference_variance,
        difference_entropy,
        difference_variance + difference_mean * difference_mean,  # Contrast
        plain,
        normalized,
        moment,
        normalized_moment,
        inverse_variance,
        sum_mean,
        sum_entropy,
        tendency,
        shade,
        prominence,
    )
    for index in range(len(values)):
        out[index] += values[index]
    for margin in (rows, columns, sums, differences):
        fill(margin, 0.0)
