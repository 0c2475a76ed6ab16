"""scipy's Gaussian filter as matrix products, which are several times as fast. Results are 32-bit floats."""

from functools import lru_cache

import numpy as np
from scipy import ndimage

_BAND = 16  # rows of a filter's matrix at a time, which skips most of its zeros


def blurred(
    voxels: np.ndarray,
    sigma_voxels: float | np.ndarray,
    mode: str = "constant",
    truncate: float = 3,
    precision: type[np.floating] = np.float32,
) -> np.ndarray:
    """Blur a volume of finite values. With a `precision` of 64 bits for the sums, even the rounding is scipy's."""
    for axis, sigma in enumerate(np.broadcast_to(sigma_voxels, 3).tolist()):
        if reach := int(truncate * sigma + 0.5):
            voxels = along(axis, _gaussian(voxels.shape[axis], sigma, reach, mode), voxels, precision)
    return voxels.astype(np.float32, copy=False)


@lru_cache(maxsize=128)
def _gaussian(length: int, sigma: float, reach: int, mode: str) -> np.ndarray:
    return ndimage.gaussian_filter1d(np.eye(length), sigma, 0, mode=mode, radius=reach)


def along(axis: int, matrix: np.ndarray, voxels: np.ndarray, precision: type[np.floating] = np.float32) -> np.ndarray:
    """Multiply one axis by a band matrix. The products are too small for BLAS to start threads, which would stall."""
    result = np.empty([len(matrix) if at == axis else side for at, side in enumerate(voxels.shape)], precision)
    source, target = voxels.astype(precision, copy=False).swapaxes(axis, 1), result.swapaxes(axis, 1)
    for start in range(0, len(matrix), _BAND):
        rows = matrix[start : start + _BAND].astype(precision)
        first, last = np.flatnonzero(rows.any(axis=0))[[0, -1]]
        np.matmul(rows[:, first : last + 1], source[:, first : last + 1], out=target[:, start : start + _BAND])
    return result.astype(np.float32, copy=False)
