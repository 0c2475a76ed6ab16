"""Correlation with 3 × 3 kernels by Winograd's minimal filtering, F(6 × 6, 3 × 3).

A tile of 6 × 6 results takes 64 multiplications for each pair of channels, where the direct sum takes 324. In single
precision the two differ by about 1 part in 100,000.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

_TILE, _WINDOW = 6, 8


def _powers(count: int) -> np.ndarray:
    """Return the matrix that evaluates a polynomial at seven points, and at infinity, which gives its last term."""
    return np.vstack([np.vander([0, 1, -1, 2, -2, 0.5, -0.5], count, increasing=True), np.eye(count)[-1]])


# Correlation is the transpose of multiplying two polynomials, by evaluating both and interpolating the products.
_FORWARD = np.ascontiguousarray(np.linalg.inv(_powers(_WINDOW)).T, np.float32)
_BACK = np.ascontiguousarray(_powers(_TILE).T, np.float32)


def transform_kernel(kernel: np.ndarray) -> np.ndarray:
    """Transform a kernel (x, y, z, in, out) into (z, 8, 8, in, out)."""
    both = np.kron(_powers(3), _powers(3)).astype(np.float32)
    taps = both @ kernel.reshape(9, kernel.shape[2], -1).swapaxes(0, 1)
    return taps.reshape(-1, _WINDOW, _WINDOW, *kernel.shape[3:])


def transform_plane(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Transform a plane into (8, 8, tile, channel). Its `parts` are (x, y, channel), and each has some channels."""
    (rows, columns, _), channels = parts[0].shape, sum(part.shape[2] for part in parts)
    down, across = math.ceil(rows / _TILE), math.ceil(columns / _TILE)
    padded = np.zeros((down * _TILE + 2, across * _TILE + 2, channels), np.float32)
    np.concatenate(parts, axis=2, out=padded[1 : rows + 1, 1 : columns + 1])
    whole = np.empty((_WINDOW, _WINDOW, down, across, channels), np.float32)
    half = np.empty((_WINDOW, *padded.shape[1:]), np.float32)  # One row of tiles stays in the processor's cache.
    windows = _windows(half)
    for row, strip in enumerate(_windows(padded.reshape(len(padded), -1))):
        np.matmul(_FORWARD, strip, out=half.reshape(_WINDOW, -1))
        np.matmul(_FORWARD, windows, out=whole[:, :, row].swapaxes(1, 2))
    return whole.reshape(_WINDOW, _WINDOW, -1, channels)


def correlate(planes: Sequence[np.ndarray | None], taps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return the plane of this (x, y) `shape` from transformed planes and their kernel. None is a plane of zeros."""
    pairs = [(plane, tap) for plane, tap in zip(planes, taps, strict=True) if plane is not None]
    down, across, channels = math.ceil(shape[0] / _TILE), math.ceil(shape[1] / _TILE), taps.shape[-1]
    half = np.empty((_WINDOW, _TILE, down * across * channels), np.float32)
    for row in range(_WINDOW):  # One row of products stays in the processor's cache.
        products = pairs[0][0][row] @ pairs[0][1][row]
        for plane, tap in pairs[1:]:
            products += plane[row] @ tap[row]
        np.matmul(_BACK, products.reshape(_WINDOW, -1), out=half[row])
    tiles = (_BACK @ half.reshape(_WINDOW, -1)).reshape(_TILE, _TILE, down, across, channels)
    return tiles.transpose(2, 0, 3, 1, 4).reshape(down * _TILE, across * _TILE, channels)[: shape[0], : shape[1]]


def _windows(values: np.ndarray) -> np.ndarray:
    """View the last axis but one as two: the tiles, and the overlapping window of each."""
    return sliding_window_view(values, _WINDOW, axis=-2)[..., ::_TILE, :, :].swapaxes(-1, -2)
