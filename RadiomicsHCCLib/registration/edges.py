"""Comparing images by the directions of their edges, which CT, MRI and every contrast phase share."""

import numpy as np
from scipy import fft, ndimage


def edge_directions(values: np.ndarray, region: np.ndarray, sigma_voxels: float = 0.7) -> np.ndarray:
    """Five numbers a voxel that give the direction of its edge, whichever side is brighter.

    They are the traceless part of the unit gradient's outer product, so the product of two voxels' numbers is
    greatest for parallel edges and averages zero for unrelated ones. They are zero outside `region`.
    """
    seen = np.isfinite(values)
    # Not beside the border of the field of view, where the gradient is unknown.
    region = region & ndimage.minimum_filter(seen, 3, mode="constant")
    if not region.any():
        return np.zeros((5, *values.shape), np.float32)
    weight = ndimage.gaussian_filter(seen.astype(np.float32), sigma_voxels)
    smooth = ndimage.gaussian_filter(np.where(seen, values, np.float32(0)), sigma_voxels) / np.maximum(weight, 1e-6)
    z, y, x = np.gradient(smooth)
    strength = x * x + y * y + z * z
    # Gradients weaker than the typical one are mostly noise, and count for less.
    scale = region / (strength + np.median(strength[region]) + np.float32(1e-12))
    return scale * np.stack([x * y, x * z, y * z, (x * x - y * y) / 2, (2 * z * z - x * x - y * y) / 12**0.5])


def agreement(first: np.ndarray, second: np.ndarray, region: np.ndarray) -> float:
    """The correlation of two sets of edge directions within a region: 0 by chance, 1 if they are the same."""
    region = region & first.any(axis=0) & second.any(axis=0)
    if not region.any():
        return 0.0
    a, b = (edges[:, region].astype(np.float64) for edges in (first, second))
    a, b = a - a.mean(axis=1, keepdims=True), b - b.mean(axis=1, keepdims=True)
    return float((a * b).sum() / (np.sqrt((a * a).sum() * (b * b).sum()) + 1e-12))


def best_shift(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The voxels (z, y, x) to add to an index of `first` to reach the same edges in `second`, of all there are."""
    shape = [fft.next_fast_len(a + b - 1, real=True) for a, b in zip(first.shape[1:], second.shape[1:], strict=True)]

    def correlate(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        spectrum = sum(np.conj(fft.rfftn(p, shape)) * fft.rfftn(q, shape) for p, q in zip(a, b, strict=True))
        return fft.irfftn(spectrum, shape)

    first, second = _centred(first), _centred(second)
    shared = correlate(*(np.linalg.norm(edges, axis=0)[None] ** 2 for edges in (first, second)))
    # The sum over its standard error: a small overlap must agree better to win, but it can.
    score = correlate(first, second) / np.sqrt(np.maximum(shared, 0.05 * shared.max() + 1e-12))
    peak = np.array(np.unravel_index(np.argmax(score), shape))
    return np.where(peak < second.shape[1:], peak, peak - shape)


def _centred(edges: np.ndarray) -> np.ndarray:
    """Most edges of any trunk run from head to foot; that says nothing of where two scans meet."""
    present = edges.any(axis=0)
    mean = edges.sum(axis=(1, 2, 3), keepdims=True) / np.float32(max(present.sum(), 1))
    return (edges - mean) * present
