"""Cubic B-spline interpolation onto a grid along the image's own axes, from only the voxels that matter."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.features.lines import filter_lines
from RadiomicsHCCLib.imaging.geometry import Box

REACH_VOXELS = 22  # a voxel's weight falls by 2 − √3 with each step, so to 3e-13 here
SETTLED_VOXELS = 48  # and here so far below the last bit that even the rounding is the same


def support(positions: Sequence[np.ndarray], shape: Sequence[int]) -> Box:
    """The voxels that bear on these continuous indices, which are given for each axis in rising order."""
    return tuple(
        slice(max(int(at[0]) - REACH_VOXELS, 0), min(int(at[-1]) + REACH_VOXELS + 2, length))
        for at, length in zip(positions, shape, strict=True)
    )


def interpolate(voxels: np.ndarray, positions: Sequence[np.ndarray]) -> np.ndarray:
    """Interpolate at continuous indices, which are given for each axis. The image is mirrored at its edges."""
    for axis in (2, 1, 0):
        length, at = voxels.shape[axis], positions[axis]
        if length == 1 or (at % 1 == 0).all():
            voxels = voxels.take(_mirrored(at.astype(np.intp), length), axis)
        else:
            voxels = filter_lines(voxels, axis, _weights(at, length), np.float64)
    return voxels.astype(np.float64, copy=False)


def _weights(positions: np.ndarray, length: int) -> np.ndarray:
    """What each voxel of a line adds to the value at each position."""
    coefficients = ndimage.spline_filter1d(np.eye(length), 3, axis=0, mode="mirror")
    whole = np.floor(positions).astype(np.intp)
    t = (positions - whole)[:, None]
    basis = ((1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, 3 * (1 - t) ** 3 - 6 * (1 - t) ** 2 + 4, t**3)
    terms = [coefficients[_mirrored(whole + step, length)] * share / 6 for step, share in enumerate(basis, start=-1)]
    weights = np.sum(terms, axis=0)
    return np.where(np.abs(weights) < 1e-30, 0, weights)  # the far tail would bring slow subnormal numbers


def _mirrored(indices: np.ndarray, length: int) -> np.ndarray:
    period = max(2 * length - 2, 1)
    return np.minimum(indices % period, -indices % period)
