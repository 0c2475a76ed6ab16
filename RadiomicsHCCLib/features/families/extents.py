"""The diameters and principal axes of a region, in two or three dimensions."""

import numpy as np
import scipy  # which loads scipy.spatial only once it is used

_FEW_POINTS = 300  # among which comparing all pairs is faster than finding the hull


def mesh_vertices(inside: np.ndarray) -> np.ndarray:
    """The midpoints between voxels inside and outside, in half voxels."""
    padded, unit = np.pad(inside, 1), np.eye(inside.ndim, dtype=int)
    return np.concatenate([2 * np.argwhere(np.diff(padded, axis=axis)) + unit[axis] for axis in range(inside.ndim)])


def line_ends(vertices: np.ndarray) -> np.ndarray:
    """For each axis, whether a vertex is the first or last on its line. No other can end a diameter."""
    ends = []
    for axis, along in enumerate(vertices.T):
        others = np.delete(vertices, axis, axis=1)
        line = np.ravel_multi_index(tuple(others.T), others.max(axis=0) + 1)
        first, last = np.full(np.max(line) + 1, along.max()), np.zeros(np.max(line) + 1, along.dtype)
        np.minimum.at(first, line, along)
        np.maximum.at(last, line, along)
        ends.append((along == first[line]) | (along == last[line]))
    return np.array(ends)


def diameter(points_mm: np.ndarray) -> float:
    if len(points_mm) > _FEW_POINTS:
        points_mm = points_mm[scipy.spatial.ConvexHull(points_mm).vertices]
    return float(scipy.spatial.distance.pdist(points_mm).max(initial=0))


def axis_lengths_mm(inside: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """Four standard deviations of the voxels' positions along each principal axis, longest first."""
    positions = np.array(np.nonzero(inside), float)
    positions -= positions.mean(axis=1, keepdims=True)
    covariance = np.einsum("in,jn->ij", positions, positions) / positions.shape[1] * np.outer(spacing_mm, spacing_mm)
    return 4 * np.sqrt(np.linalg.eigvalsh(covariance)[::-1].clip(0))
