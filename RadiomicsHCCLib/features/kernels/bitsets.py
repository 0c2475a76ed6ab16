"""Counting in a window of up to 128 voxels, where each level is two words of bits and is counted all at once.

These kernels exist for speed. They are twins of those in glcm.py, glrlm.py, glszm.py and gldm.py, loops over directions
included, and share their formulas: a change to how either counts belongs in both.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import intrinsic

from RadiomicsHCCLib.features.kernels.accumulator import EMPTY, Accumulator, clear, divide, fill
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.glcm_formulas import add_glcm_features
from RadiomicsHCCLib.features.kernels.gldm import dependence_features
from RadiomicsHCCLib.features.kernels.glrlm import has_extent
from RadiomicsHCCLib.features.kernels.glszm import enter_zone, zone_features
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features

MOST_VOXELS = 128
MOST_LEVELS_FOR_PAIRS = 16  # with more, there are more pairs of levels than pairs of voxels


class Bitsets(NamedTuple):
    """One thread's window. Bit n stands for the cube's voxel n."""

    steps: np.ndarray  # for each direction: its step in bits, and the two words of the voxels with such a neighbour
    axes: np.ndarray  # those of the steps that are along an axis
    levels: np.ndarray  # those that the window has
    words: np.ndarray  # two for each of them
    moved: np.ndarray  # working memory of the same shape
    place_of_level: np.ndarray  # in `levels`, from 1; kept at 0 between windows


def new_bitsets(side: int, offsets: np.ndarray, top: int) -> Bitsets:
    cube, steps = np.argwhere(np.ones((side,) * 3)), np.zeros((len(offsets), 3), np.uint64)
    for step, offset in zip(steps, offsets if side**3 <= MOST_VOXELS else (), strict=False):
        inside = sum(
            1 << int(bit) for bit in np.flatnonzero(((cube + offset >= 0) & (cube + offset < side)).all(axis=1))
        )
        step[:] = np.array([int(offset @ (side**2, side, 1)), inside % 2**64, inside >> 64], np.uint64)
    words, moved = np.zeros((2, MOST_VOXELS, 2), np.uint64)
    axes = steps[np.abs(offsets).sum(axis=1) == 1]
    return Bitsets(steps, axes, np.empty(MOST_VOXELS, np.int64), words, moved, np.zeros(top + 1, np.int64))


def _population(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_ones: Any = intrinsic(_population)  # the number of bits that are set, in one instruction


@kernel
def gather(cube: PaddedRoi, sets: Bitsets) -> int:
    """Fill `sets` from the window's grey levels, and return how many different levels it has."""
    count = 0
    for bit in range(cube.voxels.size):
        level = np.uint64(cube.levels[np.uint64(cube.voxels[bit])])
        if level:
            if sets.place_of_level[level] == 0:
                sets.levels[count], sets.words[count, 0], sets.words[count, 1] = level, 0, 0
                count += 1
                sets.place_of_level[level] = count
            sets.words[np.uint64(sets.place_of_level[level] - 1), bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    for at in range(count):
        sets.place_of_level[sets.levels[at]] = 0
    return count


@kernel
def _back(low: np.uint64, high: np.uint64, step: np.ndarray) -> tuple[np.uint64, np.uint64]:
    """The voxels whose neighbour in that direction is among these."""
    return ((low >> step[0]) | (high << (np.uint64(64) - step[0]))) & step[1], (high >> step[0]) & step[2]


@kernel
def _count(matrix: Accumulator, row: int, column: int, amount: float, used: int) -> int:
    cell = np.uint64(row * matrix.width + column)
    matrix.filled[np.uint64(used)] = cell
    used += (matrix.counts[cell] == 0) & (amount > 0)
    matrix.counts[cell] += amount
    return used


@kernel
def glcm_of_bitsets(
    sets: Bitsets,
    count: int,
    top: int,
    weights: np.ndarray,
    merged: bool,
    symmetric: bool,
    matrix: Accumulator,
    out: np.ndarray,
) -> None:
    fill(out, 0.0)
    words, moved, matrices, used = sets.words, sets.moved, 0.0, EMPTY
    for index in range(len(sets.steps)):
        for a in range(count):
            moved[a, 0], moved[a, 1] = _back(words[a, 0], words[a, 1], sets.steps[index])
        for a in range(count):
            for b in range(a * symmetric, count):
                row, column = sets.levels[a], sets.levels[b]
                pairs = _ones(words[a, 0] & moved[b, 0]) + _ones(words[a, 1] & moved[b, 1])
                if symmetric:
                    pairs += (a != b) * (_ones(words[b, 0] & moved[a, 0]) + _ones(words[b, 1] & moved[a, 1]))
                    row, column = min(row, column), max(row, column)
                used = _count(matrix, row, column, pairs * weights[index], used)
        if used and (not merged or index == len(sets.steps) - 1):
            add_glcm_features(matrix, used, top, symmetric, out)
            clear(matrix, used)
            matrices, used = matrices + 1, EMPTY
    divide(out, matrices)


@kernel
def _count_runs(sets: Bitsets, count: int, step: np.ndarray, weight: float, matrix: Accumulator, used: int) -> int:
    """With n(k) voxels from which k of a level lie in a row, n(k) − 2 n(k + 1) + n(k + 2) runs have the length k."""
    for at in range(count):
        low, high = sets.words[at, 0], sets.words[at, 1]
        length, before, last = -1, 0, 0
        while length < 1 or before:
            now = _ones(low) + _ones(high)
            if length > 0:
                used = _count(matrix, sets.levels[at], length, (before - 2 * last + now) * weight, used)
            next_low, next_high = _back(low, high, step)
            low, high, length, before, last = low & next_low, high & next_high, length + 1, last, now
    return used


@kernel
def glrlm_of_bitsets(
    sets: Bitsets,
    count: int,
    window: PaddedRoi,
    offsets: np.ndarray,
    weights: np.ndarray,
    merged: bool,
    matrix: Accumulator,
    out: np.ndarray,
) -> None:
    fill(out, 0.0)
    matrices, used = 0.0, EMPTY
    for index in range(len(offsets)):
        if has_extent(window, offsets[index]):
            used = _count_runs(sets, count, sets.steps[index], weights[index], matrix, used)
        if used and (not merged or index == len(offsets) - 1):
            add_size_features(matrix, used, matrix.sizes, out)
            clear(matrix, used)
            matrices, used = matrices + 1, EMPTY
    divide(out, matrices)


@kernel
def _forth(low: np.uint64, high: np.uint64, step: np.ndarray) -> tuple[np.uint64, np.uint64]:
    """The neighbours of these voxels in that direction."""
    low, high = low & step[1], high & step[2]
    return low << step[0], (high << step[0]) | (low >> (np.uint64(64) - step[0]))


@kernel
def _zone_at(low: np.uint64, high: np.uint64, axes: np.ndarray) -> tuple[np.uint64, np.uint64]:
    """Those of these voxels that are joined to the first. Growing along each axis in turn reaches all that touch."""
    one, size = np.uint64(1), 0
    zone_low, zone_high = low & (~low + one), np.uint64(0) if low else high & (~high + one)
    while size < _ones(zone_low) + _ones(zone_high):
        size = _ones(zone_low) + _ones(zone_high)
        for index in range(len(axes)):
            back, forth = _back(zone_low, zone_high, axes[index]), _forth(zone_low, zone_high, axes[index])
            zone_low, zone_high = zone_low | back[0] | forth[0], zone_high | back[1] | forth[1]
        zone_low, zone_high = zone_low & low, zone_high & high
    return zone_low, zone_high


@kernel
def glszm_of_bitsets(sets: Bitsets, count: int, matrix: Accumulator, out: np.ndarray) -> None:
    zones = columns = EMPTY
    for at in range(count):
        low, high = sets.words[at, 0], sets.words[at, 1]
        while low | high:
            zone_low, zone_high = _zone_at(low, high, sets.axes)
            columns = enter_zone(matrix, zones, sets.levels[at], _ones(zone_low) + _ones(zone_high), columns)
            low, high, zones = low ^ zone_low, high ^ zone_high, zones + 1
    zone_features(matrix, zones, columns, out)


@kernel
def gldm_of_bitsets(sets: Bitsets, count: int, matrix: Accumulator, out: np.ndarray) -> None:
    """GLDM features for a tolerance of 0. Row n of `beyond` has the voxels with n or more neighbours of their level."""
    words, beyond, used, most = sets.words, sets.moved, EMPTY, 2 * len(sets.steps)
    for row in range(most + 2):
        beyond[row, 0] = beyond[row, 1] = np.uint64(0) if row else ~np.uint64(0)
    for index in range(len(sets.steps)):
        low = high = np.uint64(0)
        for at in range(count):
            back = _back(words[at, 0], words[at, 1], sets.steps[index])
            low, high = low | (words[at, 0] & back[0]), high | (words[at, 1] & back[1])
        for alike in ((low, high), _forth(low, high, sets.steps[index])):
            for row in range(2 * index + 2, 0, -1):
                beyond[row, 0] |= beyond[row - 1, 0] & alike[0]
                beyond[row, 1] |= beyond[row - 1, 1] & alike[1]
    for row in range(most + 1):
        low, high = beyond[row, 0] ^ beyond[row + 1, 0], beyond[row, 1] ^ beyond[row + 1, 1]
        for at in range(count if low | high else 0):
            voxels = _ones(words[at, 0] & low) + _ones(words[at, 1] & high)
            used = _count(matrix, sets.levels[at], row + 1, float(voxels), used)
    dependence_features(matrix, used, out)
