"""A region or window as the texture kernels see it, and the offsets from a voxel to its neighbours."""

import itertools
from collections.abc import Collection
from typing import NamedTuple

import numpy as np


class PaddedRoi(NamedTuple):
    """A flattened box with a border of zeros, so that a neighbour is one addition away and never out of bounds."""

    levels: np.ndarray  # int32; 0 outside the region
    voxels: np.ndarray  # the region's indices in `levels`, rising
    shape: tuple[int, int, int]
    top: int  # the highest level


def empty_roi(inside: np.ndarray, border: int) -> PaddedRoi:
    padded = np.pad(inside, border)
    depth, rows, columns = padded.shape
    return PaddedRoi(np.zeros(padded.size, np.int32), np.flatnonzero(padded), (depth, rows, columns), 0)


def directions(distances: Collection[int], across_axis: int | None) -> np.ndarray:
    """One of each pair of opposite offsets (z, y, x) at these Chebyshev distances: 13 at distance 1, or 4 in 2D."""
    span = range(-max(distances), max(distances) + 1)
    return np.array(
        [
            offset
            for offset in itertools.product(span, repeat=3)
            if offset > (0, 0, 0)
            and max(map(abs, offset)) in distances
            and (across_axis is None or not offset[across_axis])
        ],
        np.int64,
    )


def steps(offsets: np.ndarray, roi: PaddedRoi) -> np.ndarray:
    """Convert offsets (z, y, x) to differences of index in `roi.levels`. Those of `directions` are all positive."""
    _, rows, columns = roi.shape
    return offsets @ np.array([rows * columns, columns, 1])
