"""ITK's Laplacian of Gaussian, scaled by sigma², computed for the region's box alone.

Along a line, ITK's recursive filter is a matrix. Applying only the rows that the region needs is several times faster,
and rounding to 32 bits where ITK does gives its values.
"""

from functools import lru_cache

import numpy as np

from RadiomicsHCCLib.features.lines import filter_lines
from RadiomicsHCCLib.imaging.geometry import Box

# ITK's fit of a Gaussian and its second derivative by two damped waves, (a cos(w t) + b sin(w t)) exp(l t).
_FREQUENCIES, _DECAYS = np.array([0.6681, 2.0787]), np.array([-1.3932, -1.3732])
_GAUSSIAN = np.array([[1.3530, -0.3531], [1.8151, 0.0902]])
_SECOND_DERIVATIVE = np.array([[-1.3563, 0.3446], [5.2318, -2.2355]])
_REACH_SIGMAS = 32


def laplacian_of_gaussian(voxels: np.ndarray, spacing_mm: np.ndarray, sigma_mm: float, box: Box) -> np.ndarray:
    filters = [_line_filters(length, sigma_mm / mm) for length, mm in zip(voxels.shape, spacing_mm, strict=True)]
    total = np.zeros(voxels[box].shape, np.float32)
    for axis in (2, 1, 0):
        term = filter_lines(voxels, axis, filters[axis][1][box[axis]] * sigma_mm**2, np.float32)
        for other in (2, 1, 0):
            term = term if other == axis else filter_lines(term, other, filters[other][0][box[other]], np.float32)
        total = (total + term.astype(np.float64) / spacing_mm[axis] ** 2).astype(np.float32)
    return total


@lru_cache(maxsize=16)
def _line_filters(length: int, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """Smoothing and the second derivative, in voxels, of a line whose two end values go on for ever."""
    reach = length + int(_REACH_SIGMAS * sigma)
    offsets = np.arange(-reach, reach + 1)
    t = np.abs(offsets)[:, None] / sigma
    waves = np.stack([np.cos(_FREQUENCIES * t), np.sin(_FREQUENCIES * t)], axis=1) * np.exp(_DECAYS * t)[:, None]
    smooth, second = ((waves * weights).sum(axis=(1, 2)) for weights in (_GAUSSIAN, _SECOND_DERIVATIVE))
    smooth /= smooth.sum()
    second -= second.sum() * smooth  # no response to a constant
    second /= (second * offsets**2).sum() / 2  # and the true one to a parabola
    return _matrix(smooth, length), _matrix(second, length)


def _matrix(response: np.ndarray, length: int) -> np.ndarray:
    positions, centre = np.arange(length), len(response) // 2
    matrix = response[centre + positions - positions[:, None]]
    beyond = np.cumsum(response)[centre - 1 - positions]
    matrix[:, 0] += beyond
    matrix[:, -1] += beyond[::-1]
    return matrix
