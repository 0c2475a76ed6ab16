"""The grey level dependence matrix (IBSI 3.11, NGLDM): how many neighbours share a voxel's level."""

import numpy as np

from RadiomicsHCCLib.features.families.texture import SizeValues
from RadiomicsHCCLib.features.kernels.accumulator import EMPTY, Accumulator, clear, count_entries, fill
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features

_PERCENTAGE = SizeValues._fields.index("percentage")


@kernel
def gldm_features(roi: PaddedRoi, neighbours: np.ndarray, tolerance: int, matrix: Accumulator, out: np.ndarray) -> None:
    """`neighbours` are the steps to all neighbours, both ways."""
    levels, voxels = roi.levels, roi.voxels
    for index in range(voxels.size):
        voxel = voxels[index]
        level = levels[voxel]
        lowest, dependence = max(level - tolerance, 1), 1  # a voxel counts itself
        span = np.uint64(level + tolerance - lowest)
        for step in neighbours:
            # Below `lowest`, the unsigned difference wraps to a huge number.
            dependence += int(np.uint64(levels[np.uint64(voxel + step)] - lowest) <= span)
        matrix.entries[index] = level * matrix.width + dependence
    dependence_features(matrix, count_entries(matrix, voxels.size, 1.0, EMPTY), out)


@kernel
def dependence_features(matrix: Accumulator, used: int, out: np.ndarray) -> None:
    fill(out, 0.0)
    add_size_features(matrix, used, matrix.sizes, out)
    clear(matrix, used)
    out[_PERCENTAGE] = 1.0  # every voxel has exactly one entry
