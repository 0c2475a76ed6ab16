"""The grey level size zone matrix (IBSI 3.8): how many connected zones of one level have each size."""

import math
from typing import NamedTuple

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, aligned, enter, weigh
from RadiomicsHCCLib.features.kernels.compilation import inner, kernel
from RadiomicsHCCLib.features.kernels.lanes import LANES, any_lane, in_lane, lane_numbers, lanes, load, store, where
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features

_SWEEPS = 3


class Zones(NamedTuple):
    """Working memory. A region's zones are too large for a column for every size, so sizes get one as they turn up."""

    parents: np.ndarray  # for each voxel, the index of one in its zone that is no later; the first is its own parent
    voxels: np.ndarray  # at a zone's first voxel, its size and then its column
    column_of_size: np.ndarray
    sizes: np.ndarray  # of each column; empty for windows, whose columns are the sizes


def zone_columns(roi: PaddedRoi) -> int:
    """How many columns the matrix may need. In a region, n zones of different sizes take at least n² / 2 voxels."""
    return math.isqrt(2 * roi.starts.size * LANES) + 2 if roi.stride == 1 else roi.starts.size


def new_zones(roi: PaddedRoi, matrix: Accumulator) -> Zones:
    """Make memory for any number of windows, or for one use on a region."""
    parents, voxels = aligned(roi.levels.size, np.int32), aligned(roi.levels.size, np.int32)
    column_of_size = np.zeros(matrix.pooled * (roi.starts.size * LANES + 1), np.int32)
    return Zones(parents, voxels, column_of_size, np.zeros(matrix.pooled << matrix.bits))


@inner
def _first(parents: np.ndarray, voxel: int) -> int:
    while parents[np.uint32(voxel)] != voxel:
        above = parents[np.uint32(parents[np.uint32(voxel)])]
        parents[np.uint32(voxel)], voxel = above, above
    return voxel


@inner
def _connect(roi: PaddedRoi, steps: np.ndarray, parents: np.ndarray) -> None:
    """Sweeps to and fro hand on the earliest parent, which joins most of a zone. Union-find then joins the rest."""
    levels, starts = roi.levels, roi.starts
    for sweep in range(_SWEEPS):
        sign = 1 if sweep % 2 else -1
        for index in range(starts.size):
            start = starts[starts.size - 1 - index if sweep % 2 else index]
            level, parent = where(load(levels, start) > 0, load(levels, start), -1), load(parents, start)
            for step in steps:
                there = start + sign * step
                parent = where(load(levels, there) == level, min(parent, load(parents, there)), parent)
            store(parents, start, parent)
    for start in starts:
        level = where(load(levels, start) > 0, load(levels, start), -1)
        for step in steps:
            apart = (load(levels, start - step) == level) & (load(parents, start - step) != load(parents, start))
            for lane in range(LANES if any_lane(apart) else 0):
                if in_lane(apart, lane):
                    here, there = _first(parents, start + lane), _first(parents, start + lane - step)
                    parents[max(here, there)] = parents[start + lane] = min(here, there)


@kernel
def glszm_features(
    roi: PaddedRoi, steps: np.ndarray, wanted: int, matrix: Accumulator, zones: Zones, out: np.ndarray
) -> None:
    """`steps` lead to one of each two opposite voxels that touch."""
    parents, voxels, column_of_size, sizes = zones
    for start in roi.starts:
        store(parents, start, start + lane_numbers())
        store(voxels, start, 0)
    _connect(roi, steps, parents)
    for start in roi.starts:
        for lane in range(LANES):
            first = parents[np.uint32(parents[np.uint64(start + lane)])]
            parents[np.uint64(start + lane)] = first
            voxels[np.uint32(first)] += 1
    listed = columns = 0
    for start in roi.starts:
        is_first = (load(voxels, start) > 0) & (load(roi.levels, start) > 0)
        if any_lane(is_first):
            for lane in range(LANES * matrix.pooled):
                size = np.uint32(voxels[np.uint64(start + lane)])
                if column_of_size[size] == 0:
                    columns += 1
                    column_of_size[size], sizes[columns] = columns, size
                voxels[np.uint64(start + lane)] = column_of_size[size]
            listed = enter(matrix, listed, load(roi.levels, start), load(voxels, start), is_first)
    add_size_features(matrix, weigh(matrix, 0, listed, lanes(1.0), True), sizes, wanted, out)
