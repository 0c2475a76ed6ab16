"""Cubic B-spline interpolation onto a grid along the image's own axes, from only the voxels that matter."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.features.boxes import Box

REACH_VOXELS = 22  # a voxel's weight falls by 2 − √3 with each step, so to 3e-13 here


def support(positions: Sequence[np.ndarray], shape: Sequence[int]) -> Box:
    """The voxels that bear on these continuous indices, which are given for each axis in rising order."""
    return tuple(
        slice(max(int(at[0]) - REACH_VOXELS, 0), min(int(at[-1]) + REACH_VOXELS + 2, length))
        for at, length in zip(positions, shape, strict=True)
    )


def interpolate(voxels: np.ndarray, positions: Sequence[np.ndarray]) -> np.ndarray:
    """The image is mirrored at its edges. One axis at a time takes 12 terms for a voxel, in place of 64."""
    in_plane = np.empty((len(voxels), len(positions[1]), len(positions[2])))
    for first in range(0, len(voxels), 8):  # a few slices stay in the processor's cache
        slab = voxels[first : first + 8].astype(np.float64)
        in_plane[first : first + 8] = _along(_along(slab, 2, positions[2]), 1, positions[1])
    return _along(in_plane, 0, positions[0])


def _along(voxels: np.ndarray, axis: int, positions: np.ndarray) -> np.ndarray:
    length, whole = voxels.shape[axis], np.floor(positions).astype(np.intp)
    if length == 1 or (whole == positions).all():
        return voxels.take(_mirrored(whole, length), axis)
    coefficients = ndimage.spline_filter1d(voxels, 3, axis, mode="mirror")
    t = np.expand_dims(positions - whole, [other for other in range(3) if other != axis])
    weights = ((1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, 3 * (1 - t) ** 3 - 6 * (1 - t) ** 2 + 4, t**3)
    terms = (
        coefficients.take(_mirrored(whole + step, length), axis) * (weight / 6)
        for step, weight in enumerate(weights, start=-1)
    )
    return sum(terms, start=next(terms))


def _mirrored(indices: np.ndarray, length: int) -> np.ndarray:
    period = max(2 * length - 2, 1)
    return np.minimum(indices % period, -indices % period)
