"""Comparing images by the directions of their edges, which CT, MRI and every contrast phase share."""

import numpy as np
from scipy import fft

from RadiomicsHCCLib.registration.working import blur

TINY = float(np.finfo(np.float32).tiny)


def edge_directions(values: np.ndarray, region: np.ndarray) -> np.ndarray:
    """Five numbers a voxel, along a first axis, that give the direction of its edge, whichever side is brighter.

    They are the traceless part of the unit gradient's outer product, so the product of two voxels' numbers is
    greatest for parallel edges and averages zero for unrelated ones. They are zero outside `region`.
    """
    z, y, x = np.gradient(blur(values, 0.7))
    strength = x * x + y * y + z * z
    region = region & (strength > 0)
    edges = np.zeros((5, *values.shape), np.float32)
    if region.any():
        z, y, x, strength = z[region], y[region], x[region], strength[region]
        # Gradients weaker than the typical one are mostly noise, and count for less.
        scale = strength + np.median(strength)
        parts = (x * y, x * z, y * z, (x * x - y * y) / 2, (2 * z * z - x * x - y * y) / 12**0.5)
        for channel, part in zip(edges, parts, strict=True):
            channel[region] = part / scale
            # Most edges of any trunk run from head to foot; that says nothing of whether two scans match.
            channel[region] -= channel[region].mean()
    return edges


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """The correlation of two sets of edge directions on one grid: 0 by chance, 1 if they are the same."""
    both, one, other = (
        np.einsum("c...,c...", a, b).sum(dtype=float) for a, b in ((first, second), (first, first), (second, second))
    )
    return float(both / (np.sqrt(one * other) + TINY))


def best_shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The voxels (x, y, z) that lead from an index of `first` to the same edges in `second`. Every shift is tried."""
    shape = [fft.next_fast_len(a + b - 1, real=True) for a, b in zip(first.shape[1:], second.shape[1:], strict=True)]

    def transform(channel: np.ndarray) -> np.ndarray:
        # Padding one axis at a time spares the transforms of lines that are all zeros.
        return fft.fft(fft.fft(fft.rfft(channel, shape[2], 2), shape[1], 1), shape[0], 0)

    def correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        spectrum = sum(np.conj(transform(p)) * transform(q) for p, q in zip(a, b, strict=True))
        return fft.irfftn(spectrum, shape)

    variance = correlate(*(np.square(edges).sum(axis=0, keepdims=True) for edges in (first, second)))
    # The sum over its standard error: a small overlap must agree better to win, but it can.
    score = correlate(first, second) / np.sqrt(np.maximum(variance, 0.05 * variance.max() + TINY))
    peak = np.array(np.unravel_index(np.argmax(score), shape))
    return np.where(peak < second.shape[1:], peak, peak - shape)[::-1]
