"""Cubic B-spline interpolation onto a grid along the image's own axes, from only the voxels that matter."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from RadiomicsHCCLib.features.lines import filter_lines
from RadiomicsHCCLib.imaging.geometry import Box

REACH_VOXELS = 22  # a voxel's weight falls by 2 − √3 with each step, so to 3e-13 here
SETTLED_VOXELS = 48  # and here so far below the last bit that even the rounding is the same
_POLE = np.sqrt(3) - 2
_ROWS_AT_ONCE = 16
_ONE_THREAD_PRODUCTS = 2**18  # for more, BLAS wakes threads that cost several times what they save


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
            voxels = filter_lines(voxels, axis, len(at), partial(_multiply, _band(_weights(at, length))), np.float64)
    return voxels.astype(np.float64, copy=False)


def _weights(positions: np.ndarray, length: int) -> np.ndarray:
    """What each voxel of a line adds to the value at each position."""
    period, voxels = 2 * length - 2, np.arange(length)
    powers = _POLE ** np.arange(period + 1)
    response = np.sqrt(3) * (powers + powers[::-1]) / (1 - powers[-1])  # the spline's prefilter, on a mirrored line
    coefficients = response[np.abs(voxels - voxels[:, None])] + response[voxels + voxels[:, None]]
    coefficients[:, [0, -1]] /= 2  # An end is its own mirror image.
    whole = np.floor(positions).astype(np.intp)
    t = (positions - whole)[:, None]
    basis = ((1 - t) ** 3, 3 * t**3 - 6 * t**2 + 4, 3 * (1 - t) ** 3 - 6 * (1 - t) ** 2 + 4, t**3)
    terms = [coefficients[_mirrored(whole + step, length)] * share / 6 for step, share in enumerate(basis, start=-1)]
    return np.sum(terms, axis=0)


def _band(weights: np.ndarray) -> list[tuple[slice, slice, np.ndarray]]:
    """Cut the weights into blocks, each with its rows and columns. Those that rounding would lose are left out."""
    blocks = []
    for first in range(0, len(weights), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        used = np.flatnonzero(np.abs(weights[rows]).max(axis=0) > 1e-17)
        columns = slice(used[0], used[-1] + 1)
        blocks.append((rows, columns, weights[rows, columns].copy()))
    return blocks


def _multiply(band: list[tuple[slice, slice, np.ndarray]], lines: np.ndarray, out: np.ndarray) -> None:
    for rows, columns, block in band:
        count = max(_ONE_THREAD_PRODUCTS // block.size, 8)
        for first in range(0, lines.shape[1], count):
            np.matmul(block, lines[columns, first : first + count], out=out[rows, first : first + count])


def _mirrored(indices: np.ndarray, length: int) -> np.ndarray:
    period = max(2 * length - 2, 1)
    return np.minimum(indices % period, -indices % period)
