"""A linear filter along one axis of a volume."""

import numpy as np
from numpy.typing import DTypeLike

_ONE_THREAD_PRODUCTS = 2**18  # for more, BLAS wakes threads that cost several times what they save


def filter_lines(voxels: np.ndarray, axis: int, matrix: np.ndarray, stored_as: DTypeLike) -> np.ndarray:
    """`matrix` times each line along `axis`, summed in 64 bits."""
    result = np.empty([len(matrix) if each == axis else voxels.shape[each] for each in range(3)], stored_as)
    axes = ((1, 0, 2), (0, 1, 2), (0, 2, 1))[axis]
    lines = max(_ONE_THREAD_PRODUCTS // matrix.size, 8)
    for plane, out in zip(voxels.transpose(axes), result.transpose(axes), strict=True):
        plane = plane.astype(np.float64, copy=False)
        for first in range(0, plane.shape[1], lines):
            out[:, first : first + lines] = matrix @ plane[:, first : first + lines]
    return result
