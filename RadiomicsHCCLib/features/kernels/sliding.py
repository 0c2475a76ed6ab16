"""The families' own kernels, run on one small window after another."""

from typing import NamedTuple

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import Accumulator
from RadiomicsHCCLib.features.kernels.bitsets import (
    MOST_LEVELS_FOR_PAIRS,
    Bitsets,
    gather,
    glcm_of_bitsets,
    gldm_of_bitsets,
    glrlm_of_bitsets,
    glszm_of_bitsets,
)
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.discretisation import discretise
from RadiomicsHCCLib.features.kernels.first_order import first_order_features
from RadiomicsHCCLib.features.kernels.glcm import glcm_features
from RadiomicsHCCLib.features.kernels.gldm import gldm_features
from RadiomicsHCCLib.features.kernels.glrlm import glrlm_features
from RadiomicsHCCLib.features.kernels.glszm import glszm_features
from RadiomicsHCCLib.features.kernels.ngtdm import ngtdm_features
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi

FIRST_ORDER, HISTOGRAM, GLCM, GLRLM, GLSZM, GLDM, NGTDM = range(7)


class WindowSettings(NamedTuple):
    """What is the same for every window of one image."""

    image_steps: np.ndarray  # from a window's centre to each of its voxels, in the flattened image
    families: np.ndarray  # for each column of the result, in order of family
    positions: np.ndarray  # of each column's feature within its family
    is_binned: bool
    rule: int
    bin_size: float
    shift: float
    voxel_mm3: float
    adjacent_offsets: np.ndarray  # z, y, x at a distance of 1, for GLRLM
    adjacent_steps: np.ndarray  # the same as differences of index, both ways, for GLSZM
    forward_steps: np.ndarray  # to the neighbours at the settings' distances, one way, for GLCM
    neighbour_steps: np.ndarray  # the same both ways, for GLDM and NGTDM
    glcm_weights: np.ndarray
    glrlm_weights: np.ndarray
    merged: bool
    symmetric: bool
    tolerance: int
    by_bits: bool


class Scratch(NamedTuple):
    """One thread's working memory. The first five have room for a window."""

    values: np.ndarray
    ordered: np.ndarray
    levels: np.ndarray
    voxels: np.ndarray
    keys: np.ndarray
    histogram: np.ndarray
    features: np.ndarray
    sets: Bitsets


@kernel
def _sort_into(values: np.ndarray, ordered: np.ndarray, ranks: np.ndarray) -> None:
    """Sort by counting smaller values. That has no branches, so for a small window it beats the usual sorts."""
    for index in range(values.size):
        value, rank = values[index], 0
        for other in range(values.size):
            rank += values[other] < value
        ranks[index], ordered[index] = rank, -np.inf
    for index in range(values.size):
        ordered[ranks[index]] = values[index]
    for index in range(1, values.size):  # equal values shared a rank, and left the next ones empty
        ordered[index] = max(ordered[index], ordered[index - 1])


@kernel
def slide(
    image: np.ndarray,
    centres: np.ndarray,
    request: WindowSettings,
    cube: PaddedRoi,
    matrix: Accumulator,
    scratch: Scratch,
    out: np.ndarray,
) -> None:
    """`image` is flattened, and NaN outside the mask. `out` has a row for each centre."""
    features = scratch.features
    for row in range(centres.size):
        count = 0
        for at in range(cube.voxels.size):
            value = image[np.uint64(centres[row] + request.image_steps[at])]
            scratch.values[count], scratch.voxels[count] = value, cube.voxels[at]
            cube.levels[np.uint64(cube.voxels[at])] = 0
            count += value == value
        if count == 0:
            continue
        values, levels, voxels, top = scratch.values[:count], scratch.levels[:count], scratch.voxels[:count], 0
        if request.is_binned:
            top = discretise(values, request.rule, request.bin_size, levels)
            for at in range(count):
                cube.levels[np.uint64(voxels[at])] = levels[at]
                scratch.histogram[np.uint64(levels[at])] += 1
        window = PaddedRoi(cube.levels, voxels, cube.shape, top)
        in_sets = gather(cube, scratch.sets) if request.by_bits else 0
        for column in range(request.families.size):
            family = request.families[column]
            if column == 0 or family != request.families[column - 1]:
                _family(family, window, values, in_sets, request, matrix, scratch)
            out[row, column] = features[request.positions[column]]
        for at in range(count * request.is_binned):
            scratch.histogram[np.uint64(levels[at])] = 0


@kernel
def _family(
    family: int,
    window: PaddedRoi,
    values: np.ndarray,
    in_sets: int,
    request: WindowSettings,
    matrix: Accumulator,
    scratch: Scratch,
) -> None:
    out, ordered = scratch.features, scratch.ordered[: values.size]
    if family <= HISTOGRAM:
        histogram = scratch.histogram[: window.top + 1]
        if family == FIRST_ORDER:
            _sort_into(values, ordered, scratch.keys)
        else:
            filled = 0
            for level in range(histogram.size):
                for _ in range(histogram[level]):
                    ordered[filled] = level
                    filled += 1
        first_order_features(ordered, histogram, request.shift * (family == FIRST_ORDER), request.voxel_mm3, out)
    elif family == GLCM and 0 < in_sets <= MOST_LEVELS_FOR_PAIRS:
        glcm_of_bitsets(
            scratch.sets, in_sets, window.top, request.glcm_weights, request.merged, request.symmetric, matrix, out
        )
    elif family == GLRLM and in_sets:
        glrlm_of_bitsets(
            scratch.sets,
            in_sets,
            window,
            request.adjacent_offsets,
            request.glrlm_weights,
            request.merged,
            matrix,
            out,
        )
    elif family == GLSZM and in_sets:
        glszm_of_bitsets(scratch.sets, in_sets, matrix, out)
    elif family == GLDM and in_sets and request.tolerance == 0:
        gldm_of_bitsets(scratch.sets, in_sets, matrix, out)
    elif family == GLCM:
        glcm_features(
            window, request.forward_steps, request.glcm_weights, request.merged, request.symmetric, matrix, out
        )
    elif family == GLRLM:
        glrlm_features(window, request.adjacent_offsets, request.glrlm_weights, request.merged, matrix, out)
    elif family == GLSZM:
        glszm_features(window, request.adjacent_steps, matrix, out)
    elif family == GLDM:
        gldm_features(window, request.neighbour_steps, request.tolerance, matrix, out)
    else:
        ngtdm_features(window, request.neighbour_steps, matrix, out)
