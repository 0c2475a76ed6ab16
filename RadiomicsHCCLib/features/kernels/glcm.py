"""The grey level co-occurrence matrix (IBSI 3.6): how often two levels lie one step apart."""

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import EMPTY, Accumulator, clear, count_entries, divide, fill
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.glcm_formulas import add_glcm_features
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi


@kernel
def count_pairs(roi: PaddedRoi, step: int, weight: float, symmetric: bool, matrix: Accumulator, used: int) -> int:
    """Count the pairs of voxels one `step` apart. Of a symmetric matrix, only the upper triangle is filled."""
    levels, entries, count = roi.levels, matrix.entries, np.uint64(0)
    for voxel in roi.voxels:
        # Unsigned indices spare numba its test for negative ones.
        row, column = levels[np.uint64(voxel)], levels[np.uint64(voxel + step)]
        paired = column > 0
        if symmetric:
            row, column = min(row, column), max(row, column)
        entries[count] = row * matrix.width + column
        count += np.uint64(paired)
    return count_entries(matrix, int(count), weight, used)


@kernel
def glcm_features(
    roi: PaddedRoi,
    steps: np.ndarray,
    weights: np.ndarray,
    merged: bool,
    symmetric: bool,
    matrix: Accumulator,
    out: np.ndarray,
) -> None:
    """The mean over the directions that have a pair, or the features of their merged matrix. MCC is left at 0."""
    fill(out, 0.0)
    matrices, used = 0.0, EMPTY
    for index in range(steps.size):
        used = count_pairs(roi, steps[index], weights[index], symmetric, matrix, used)
        if used and (not merged or index == steps.size - 1):
            add_glcm_features(matrix, used, roi.top, symmetric, out)
            clear(matrix, used)
            matrices, used = matrices + 1, EMPTY
    divide(out, matrices)


def maximal_correlation(
    roi: PaddedRoi, steps: np.ndarray, weights: np.ndarray, merged: bool, symmetric: bool, matrix: Accumulator
) -> float:
    """Haralick's MCC, apart from the others because it costs the cube of the number of levels."""
    if np.ptp(roi.levels[roi.voxels]) == 0:
        return 1.0
    coefficients, used = [], 0
    for index, (step, weight) in enumerate(zip(steps, weights, strict=True)):
        used = count_pairs(roi, step, weight, symmetric, matrix, used)
        if used and (not merged or index == steps.size - 1):
            counts = matrix.counts.reshape(-1, matrix.width)[: roi.top + 1, : roi.top + 1]
            coefficients.append(_second_singular_value(counts + counts.T if symmetric else counts))
            clear(matrix, used)
            used = 0
    return float(np.mean(coefficients)) if coefficients else np.nan


def _second_singular_value(matrix: np.ndarray) -> float:
    """The second singular value of p(i, j) / √(px(i) py(j)): the root of the second eigenvalue of Haralick's Q."""
    matrix = matrix[np.ix_(matrix.any(axis=1), matrix.any(axis=0))]
    if min(matrix.shape) < 2:
        return 0.0
    scaled = matrix / np.sqrt(matrix.sum(axis=1, keepdims=True)) / np.sqrt(matrix.sum(axis=0))
    return float(np.linalg.svd(scaled, compute_uv=False)[1])
