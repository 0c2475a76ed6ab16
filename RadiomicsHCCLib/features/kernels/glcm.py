"""The grey level co-occurrence matrix (IBSI 3.6): how often two levels lie one step apart."""

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, enter, weigh
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.glcm_formulas import add_glcm_features
from RadiomicsHCCLib.features.kernels.lanes import lanes, load, max_of, real
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi


@kernel
def glcm_features(
    roi: PaddedRoi,
    steps: np.ndarray,
    weights: np.ndarray,
    symmetric: bool,
    wanted: int,
    matrix: Accumulator,
    kept: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add the features of each direction's matrix, or of the merged one, and copy it to `kept` if that has room.

    Of a symmetric matrix, only the upper triangle is filled.
    """
    top, used = lanes(0), 0
    for index, step in enumerate(steps):
        listed = used
        for start in roi.starts:
            row, column = load(roi.levels, start), load(roi.levels, start + step)
            low, high, top = min(row, column), max(row, column), max(top, row)
            listed = enter(matrix, listed, low if symmetric else row, high if symmetric else column, low > 0)
        is_last = not matrix.merged or index == steps.size - 1
        used = weigh(matrix, used, listed, lanes(weights[index]), is_last)
        if is_last:
            add_glcm_features(matrix, used, max_of(real(top), matrix.pooled), symmetric, wanted, out)
            for at in range(used if kept.size else 0):
                if matrix.weights[at] > 0:
                    i, j = divmod(matrix.cells[at], 1 << matrix.bits)
                    kept[0 if matrix.merged else index, i, j] = matrix.weights[at]
            used = 0


def maximal_correlations(matrices: np.ndarray, symmetric: bool) -> np.ndarray:
    """Haralick's MCC of each matrix that has a pair. It costs the cube of the number of levels.

    It is the second singular value of p(i, j) / √(px(i) py(j)), which is the root of the second eigenvalue of his Q.
    """
    if symmetric:
        matrices = matrices + matrices.transpose(0, 2, 1)
    rows, columns = matrices.sum(axis=2), matrices.sum(axis=1)
    present = np.flatnonzero((rows + columns).sum(axis=0))
    roots = np.sqrt(rows)[:, present, None] * np.sqrt(columns)[:, None, present]
    scaled = np.divide(matrices[:, present[:, None], present], roots, out=roots, where=roots > 0)[rows.any(axis=1)]
    if present.size < 2:
        return np.zeros(len(scaled))
    values = np.abs(np.linalg.eigvalsh(scaled)) if symmetric else np.linalg.svd(scaled, compute_uv=False)
    return np.sort(values)[:, -2]
