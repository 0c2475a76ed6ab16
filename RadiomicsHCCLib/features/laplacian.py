"""ITK's Laplacian of Gaussian, scaled by sigma², computed for the region's box alone.

It is ITK's recursive filter, on only the lines that the region needs. Rounding to 32 bits where ITK does gives its
values.
"""

import numpy as np

from RadiomicsHCCLib.features.kernels.damped_waves import filter_by_waves, wave_table
from RadiomicsHCCLib.features.lines import filter_lines
from RadiomicsHCCLib.imaging.geometry import Box, widened

# ITK's fit of a Gaussian and its second derivative by two damped waves, (a cos(w t) + b sin(w t)) exp(l t).
_RATES = np.array([-1.3932 + 0.6681j, -1.3732 + 2.0787j])  # l + iw
_GAUSSIAN = np.array([1.3530 - 1.8151j, -0.3531 - 0.0902j])  # a − ib
_SECOND_DERIVATIVE = np.array([-1.3563 - 5.2318j, 0.3446 + 2.2355j])
_REACH_SIGMAS = 20  # where the waves have fallen to 1e-12


def laplacian_of_gaussian(voxels: np.ndarray, spacing_mm: np.ndarray, sigma_mm: float, box: Box) -> np.ndarray:
    sigmas = sigma_mm / spacing_mm
    around = widened(box, np.ceil(_REACH_SIGMAS * sigmas) + 1, voxels.shape)
    waves = [_waves(sigma) for sigma in sigmas]

    def along(source: np.ndarray, axis: int, weights: np.ndarray) -> np.ndarray:
        first, table = box[axis].start - around[axis].start, wave_table(waves[axis][0], weights)

        def apply(lines: np.ndarray, out: np.ndarray) -> None:
            filter_by_waves(table, first, lines, out, np.empty((3, lines.shape[1])))

        return filter_lines(source, axis, box[axis].stop - box[axis].start, apply, np.float32)

    total = np.zeros(voxels[box].shape, np.float32)
    for axis in (2, 1, 0):
        term = along(voxels[around], axis, waves[axis][2] * sigma_mm**2)
        for other in (2, 1, 0):
            term = term if other == axis else along(term, other, waves[other][1])
        for summed, plane in zip(total, term, strict=True):
            summed += plane / np.float64(spacing_mm[axis] ** 2)
    return total


def _waves(sigma: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The waves' poles, and their weights for smoothing and for the second derivative, all in voxels."""
    poles = np.exp(_RATES / sigma)
    sums, moments = (1 + poles) / (1 - poles), poles * (1 + poles) / (1 - poles) ** 3
    smooth = _GAUSSIAN / (_GAUSSIAN @ sums).real
    second = _SECOND_DERIVATIVE - (_SECOND_DERIVATIVE @ sums).real * smooth  # no response to a constant
    return poles, smooth, second / (second @ moments).real  # and the true one to a parabola
