"""The features of one co-occurrence matrix (IBSI 3.6.1 to 3.6.25). Those that are not wanted may be NaN."""

import math
from functools import partial

import numpy as np

from RadiomicsHCCLib.features.families.texture import GlcmValues
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, add_features, bits_of, cell_at
from RadiomicsHCCLib.features.kernels.compilation import inner
from RadiomicsHCCLib.features.kernels.lanes import LANES, Lanes, absolute, lanes, real, sum_of, where
from RadiomicsHCCLib.features.kernels.summaries import list_margin, means, summarise_cells, summarise_margin

_bits = partial(bits_of, GlcmValues._fields)
_OF_MARGINS = _bits("Imc1 Imc2")
_OF_CELLS = _bits("MaximumProbability JointEnergy JointEntropy JointEntropyLog10") | _OF_MARGINS
_OF_SUMS, _OF_DIFFERENCES = _bits("SumEntropy"), _bits("DifferenceEntropy")
_CLUSTERS = _bits("ClusterShade ClusterProminence")
_ID, _IDN, _IDM, _IDMN, _INVERSE_VARIANCE = map(_bits, ("Id", "Idn", "Idm", "Idmn", "InverseVariance"))


@inner
def _inverses(matrix: Accumulator, used: int, wanted: int, constant: float, linear: Lanes, square: Lanes) -> Lanes:
    """The weighted sum of 1 / (constant + linear × k + square × k²), where k is the difference of the two levels."""
    if not wanted:
        return lanes(np.nan)
    found = lanes(0.0)
    for at in range(0, used, LANES):
        i, j, weight = cell_at(matrix, at)
        k = real(absolute(i - j))
        divisor = constant + (linear + square * k) * k
        found += where(divisor > 0, weight / divisor, 0.0)
    return sum_of(found, matrix.pooled)


@inner
def add_glcm_features(
    matrix: Accumulator, used: int, top: Lanes, symmetric: bool, wanted: int, out: np.ndarray
) -> None:
    pooled, zero, one, unwanted = matrix.pooled, lanes(0.0), lanes(1.0), lanes(np.nan)
    total, row_mean, column_mean = means(matrix, used, matrix.weights[:0])
    share, sum_mean = 1 / total, row_mean + column_mean
    difference_mean = column_mean - row_mean  # in an upper triangle
    if symmetric:
        row_mean = column_mean = sum_mean / 2
    else:
        difference_mean = zero
        for at in range(0, used, LANES):
            i, j, weight = cell_at(matrix, at)
            difference_mean += weight * absolute(i - j)
        difference_mean = sum_of(difference_mean, pooled) / total

    rows = columns = differences = tendency = zero
    shade = prominence = zero if wanted & _CLUSTERS else unwanted
    for at in range(0, used, LANES):
        i, j, weight = cell_at(matrix, at)
        of_row, of_column, of_difference = i - row_mean, j - column_mean, absolute(i - j) - difference_mean
        rows, columns = rows + weight * of_row * of_row, columns + weight * of_column * of_column
        differences += weight * of_difference * of_difference
        of_sum = of_row + of_column
        term = weight * of_sum * of_sum
        tendency += term
        if wanted & _CLUSTERS:
            shade, prominence = shade + term * of_sum, prominence + term * of_sum * of_sum
    row_variance, column_variance = sum_of(rows, pooled) * share, sum_of(columns, pooled) * share
    if symmetric:
        row_variance = column_variance = (row_variance + column_variance) / 2
    difference_variance, tendency = sum_of(differences, pooled) * share, sum_of(tendency, pooled) * share
    covariance, deviations = (tendency - row_variance - column_variance) / 2, math.sqrt(row_variance * column_variance)

    entropy = energy = largest = sum_entropy = difference_entropy = imc1 = imc2 = unwanted
    if wanted & _OF_CELLS:
        entropy, energy, largest = summarise_cells(matrix, used, total, symmetric)
    if wanted & _OF_SUMS:
        sum_entropy = summarise_margin(matrix, list_margin(matrix, used, 1, 1, 0), total, True)[0]
    if wanted & _OF_DIFFERENCES:
        difference_entropy = summarise_margin(matrix, list_margin(matrix, used, 1, -1, 0), total, True)[0]
    if wanted & _OF_MARGINS:
        keys = list_margin(matrix, used, 1, 0, 0)
        if symmetric:
            keys = list_margin(matrix, used, 0, 1, keys)
        row_entropy = column_entropy = summarise_margin(matrix, keys, total * (1 + symmetric), True)[0]
        if not symmetric:
            column_entropy = summarise_margin(matrix, list_margin(matrix, used, 0, 1, 0), total, True)[0]
        # Haralick's HXY1 and HXY2 both equal HX + HY. Imc2's root would magnify what rounding leaves of 0.
        information, larger_entropy = row_entropy + column_entropy - entropy, max(row_entropy, column_entropy)
        information = where(information > 1e-14 * max(entropy, 1.0), information, 0.0)
        imc1 = where(larger_entropy > 0, 0 - information / larger_entropy, 0.0)
        imc2 = math.sqrt(1 - math.exp(-2 * information))
    values = GlcmValues(
        MaximumProbability=largest,
        JointAverage=row_mean,
        SumSquares=row_variance,
        JointEnergy=energy,
        JointEntropy=entropy,
        JointEntropyLog10=entropy * math.log10(2.0),
        Autocorrelation=covariance + row_mean * column_mean,
        Correlation=where(deviations > 0, covariance / deviations, 1.0),
        Imc1=imc1,
        Imc2=imc2,
        DifferenceAverage=difference_mean,
        DifferenceVariance=difference_variance,
        DifferenceEntropy=difference_entropy,
        Contrast=difference_variance + difference_mean * difference_mean,
        Id=_inverses(matrix, used, wanted & _ID, 1.0, one, zero) / total,
        Idn=_inverses(matrix, used, wanted & _IDN, 1.0, 1 / top, zero) / total,
        Idm=_inverses(matrix, used, wanted & _IDM, 1.0, zero, one) / total,
        Idmn=_inverses(matrix, used, wanted & _IDMN, 1.0, zero, 1 / (top * top)) / total,
        InverseVariance=_inverses(matrix, used, wanted & _INVERSE_VARIANCE, 0.0, zero, one) / total,
        SumAverage=sum_mean,
        SumEntropy=sum_entropy,
        ClusterTendency=tendency,
        ClusterShade=sum_of(shade, pooled) * share,
        ClusterProminence=sum_of(prominence, pooled) * share,
        MCC=unwanted,  # see `maximal_correlations`
    )
    add_features(values, total > 0, out)
