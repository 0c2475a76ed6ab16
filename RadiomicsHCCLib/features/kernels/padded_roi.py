"""A region or a batch of windows as the texture kernels see it, and the offsets from a voxel to its neighbours."""

import itertools
from functools import cache
from typing import NamedTuple

import numpy as np

from RadiomicsHCCLib.features.kernels.lanes import LANES

SLACK = 2 * LANES


class PaddedRoi(NamedTuple):
    """A flattened box with a border of zeros, so that a neighbour is one addition away and never out of bounds."""

    levels: np.ndarray  # int16; 0 outside the region. The box begins at `SLACK`, and as much is left after it.
    starts: np.ndarray  # the multiples of `LANES` from which to load, so as to meet every voxel; rising
    shape: tuple[int, int, int]
    stride: int  # from a voxel to the next in its row: 1 in a region, and `LANES` in a batch of windows


def padded(inside: np.ndarray, border: int, stride: int = 1) -> tuple[PaddedRoi, np.ndarray]:
    """Return the box without grey levels yet, and a mask of the places in it that they go to."""
    depth, rows, columns = (length + 2 * border for length in inside.shape)
    size = depth * rows * columns * stride
    places = np.zeros(size + -size % LANES + 2 * SLACK, bool)
    box = places[SLACK : SLACK + size].reshape(depth, rows, columns, stride)
    box[border:-border, border:-border, border:-border] = inside[..., None]
    halves = places.view(np.uint64)  # each has eight places
    starts = LANES * np.flatnonzero((halves[::2] | halves[1::2]) != 0)
    return PaddedRoi(np.zeros(places.size, np.int16), starts, (depth, rows, columns), stride), places


@cache
def directions(distances: tuple[int, ...], across_axis: int | None) -> np.ndarray:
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


def steps(roi: PaddedRoi, offsets: np.ndarray) -> np.ndarray:
    """Convert offsets (z, y, x) to differences of index in `roi.levels`. Those of `directions` are all positive."""
    _, rows, columns = roi.shape
    return offsets.dot([rows * columns * roi.stride, columns * roi.stride, roi.stride])
