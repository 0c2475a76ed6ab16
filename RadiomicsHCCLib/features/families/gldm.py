"""The grey level dependence matrix (IBSI 3.11, NGLDM): how many neighbours share a voxel's level."""

import numpy as np

from RadiomicsHCCLib.features.families.compilation import kernel
from RadiomicsHCCLib.features.families.lattice import Lattice
from RadiomicsHCCLib.features.families.size_formulas import add_size_features
from RadiomicsHCCLib.features.families.tally import EMPTY, Tally, clear, count_entries, fill

_PERCENTAGE = 12


@kernel
def gldm_features(lattice: Lattice, neighbours: np.ndarray, tolerance: int, tally: Tally, out: np.ndarray) -> None:
    """`neighbours` are the steps to all neighbours, both ways."""
    levels, voxels = lattice.levels, lattice.voxels
    for index in range(voxels.size):
        voxel = voxels[index]
        level = levels[voxel]
        lowest, dependence = max(level - tolerance, 1), 1  # a voxel counts itself
        span = np.uint64(level + tolerance - lowest)
        for step in neighbours:
            # Below `lowest`, the unsigned difference wraps to a huge number.
            dependence += int(np.uint64(levels[np.uint64(voxel + step)] - lowest) <= span)
        tally.entries[index] = level * tally.width + dependence
    dependence_features(tally, count_entries(tally, voxels.size, 1.0, EMPTY), out)


@kernel
def dependence_features(tally: Tally, used: int, out: np.ndarray) -> None:
    fill(out, 0.0)
    add_size_features(tally, used, tally.sizes, out)
    clear(tally, used)
    out[_PERCENTAGE] = 1.0  # every voxel has exactly one entry
