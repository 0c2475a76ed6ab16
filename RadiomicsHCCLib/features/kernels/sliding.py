"""The families' own kernels, run on one batch of small windows after another."""

from typing import NamedTuple

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import Accumulator
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.discretisation import discretise
from RadiomicsHCCLib.features.kernels.first_order import OUTSIDE, first_order_features
from RadiomicsHCCLib.features.kernels.glcm import glcm_features
from RadiomicsHCCLib.features.kernels.gldm import gldm_features
from RadiomicsHCCLib.features.kernels.glrlm import glrlm_features
from RadiomicsHCCLib.features.kernels.glszm import Zones, glszm_features
from RadiomicsHCCLib.features.kernels.lanes import LANES, load, store, where
from RadiomicsHCCLib.features.kernels.ngtdm import ngtdm_features
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.sorting import sort

FAMILY_ORDER = ("firstorder", "histogram", "glcm", "glrlm", "glszm", "gldm", "ngtdm")
FIRST_ORDER, HISTOGRAM, GLCM, GLRLM, GLSZM, GLDM, NGTDM = range(len(FAMILY_ORDER))


class WindowSettings(NamedTuple):
    """What is the same for every window of one image."""

    image_steps: np.ndarray  # from a window's centre to each of its voxels, in the flattened image
    families: np.ndarray  # of each feature that is asked for
    positions: np.ndarray  # of each within its family
    is_binned: bool
    rule: int
    bin_size: float
    shift: float
    voxel_mm3: float
    adjacent_offsets: np.ndarray  # z, y, x at a distance of 1, for GLRLM
    adjacent_steps: np.ndarray  # the same as differences of index, for GLRLM and GLSZM
    neighbour_steps: np.ndarray  # at the settings' distances, for GLCM, GLDM and NGTDM
    glcm_weights: np.ndarray
    glrlm_weights: np.ndarray
    symmetric: bool
    tolerance: int


class Scratch(NamedTuple):
    """One thread's working memory. The first three have room for a batch of windows, without their borders."""

    values: np.ndarray
    ordered: np.ndarray
    levels: np.ndarray
    features: np.ndarray
    no_matrices: np.ndarray
    zones: Zones
    lengths: np.ndarray
    sums: np.ndarray


@kernel
def slide(
    image: np.ndarray,
    centres: np.ndarray,
    request: WindowSettings,
    cube: PaddedRoi,
    matrix: Accumulator,
    scratch: Scratch,
    out: np.ndarray,
    first: int,
) -> None:
    """`image` is flattened, and `OUTSIDE` beyond the mask. `centres` fill whole batches.

    `out` has a row for each feature, and is written from column `first` on.
    """
    values, ordered, levels, features, no_matrices, zones, lengths, sums = scratch
    for batch in range(0, centres.size, LANES):
        for at, step in enumerate(request.image_steps):
            for lane in range(LANES):
                values[np.uint64(at * LANES + lane)] = image[np.uint64(centres[np.uint64(batch + lane)] + step)]
        if request.is_binned:
            discretise(values, matrix.pooled, request.rule, request.bin_size, levels)
            for at, start in enumerate(cube.starts):
                store(cube.levels, start, load(levels, at * LANES))
        for family in range(len(FAMILY_ORDER)):
            wanted = 0
            for row in range(request.families.size):
                wanted |= (request.families[row] == family) << request.positions[row]
            if not wanted:
                continue
            for at in range(0, features.size, LANES):
                store(features, at, 0.0)
            if family <= HISTOGRAM:
                for at in range(0, values.size, LANES):
                    value = load(values, at)
                    store(ordered, at, where((value != OUTSIDE) & (family == HISTOGRAM), load(levels, at), value))
                sort(ordered, values.size, OUTSIDE)
                shift = request.shift if family == FIRST_ORDER else 0.0
                first_order_features(ordered[: values.size], levels, shift, request.voxel_mm3, wanted, matrix, features)
            elif family == GLCM:
                steps, weights = request.neighbour_steps, request.glcm_weights
                glcm_features(cube, steps, weights, request.symmetric, wanted, matrix, no_matrices, features)
            elif family == GLRLM:
                offsets, steps, weights = request.adjacent_offsets, request.adjacent_steps, request.glrlm_weights
                glrlm_features(cube, offsets, steps, weights, wanted, matrix, lengths, features)
            elif family == GLSZM:
                glszm_features(cube, request.adjacent_steps, wanted, matrix, zones, features)
            elif family == GLDM:
                gldm_features(cube, request.neighbour_steps, request.tolerance, wanted, matrix, features)
            else:
                ngtdm_features(cube, request.neighbour_steps, matrix.pooled, sums, features)
            for row in range(request.families.size):
                if request.families[row] == family:
                    mean = load(features, request.positions[row] * LANES) / load(features, features.size - LANES)
                    store(out[row], first + batch, mean)
