"""The grey level dependence matrix (IBSI 3.11, NGLDM): how many neighbours share a voxel's level."""

import numpy as np

from RadiomicsHCCLib.features.families.texture import SizeValues
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, enter, weigh
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.lanes import LANES, lanes, load, store
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features

_PERCENTAGE = SizeValues._fields.index("percentage")


@kernel
def gldm_features(
    roi: PaddedRoi, steps: np.ndarray, tolerance: int, wanted: int, matrix: Accumulator, out: np.ndarray
) -> None:
    """`steps` lead to one of each two opposite neighbours."""
    listed = 0
    for start in roi.starts:
        level, dependence = load(roi.levels, start), lanes(1)  # a voxel counts itself
        lowest, highest = max(level - tolerance, 1), level + tolerance
        for step in steps:
            for other in load(roi.levels, start - step), load(roi.levels, start + step):
                dependence += (lowest <= other) & (other <= highest)
        listed = enter(matrix, listed, level, dependence, level > 0)
    add_size_features(matrix, weigh(matrix, 0, listed, lanes(1.0), True), out[:0], wanted, out)
    store(out, _PERCENTAGE * LANES, load(out, out.size - LANES))  # every voxel has exactly one entry
