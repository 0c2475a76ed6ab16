"""The neighbourhood grey tone difference matrix (IBSI 3.10): how far each level lies from its neighbours' mean."""

import numpy as np

from RadiomicsHCCLib.features.families.texture import NgtdmValues
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi

_COARSENESS_OF_FLAT = 1e6


@kernel
def ngtdm_features(roi: PaddedRoi, neighbours: np.ndarray, matrix: Accumulator, out: np.ndarray) -> None:
    """As in PyRadiomics, a voxel without neighbours counts, with a difference of 0."""
    levels, counts, differences = roi.levels, matrix.margins[0], matrix.margins[1]
    present = 0
    for voxel in roi.voxels:
        level, total, found = levels[voxel], 0, 0
        for step in neighbours:
            other = levels[np.uint64(voxel + step)]
            total += other
            found += other > 0
        if counts[level] == 0:
            matrix.entries[present] = level
            present += 1
        counts[level] += 1
        if found:
            differences[level] += abs(level - total / found)

    voxels = roi.voxels.size
    total_difference = weighted_difference = contrast = busyness = complexity = strength = 0.0
    for i in matrix.entries[:present]:
        p, s = counts[i] / voxels, differences[i]
        total_difference += s
        weighted_difference += p * s
        for j in matrix.entries[:present]:
            q, gap = counts[j] / voxels, abs(float(i) - float(j))
            contrast += p * q * gap * gap
            busyness += abs(i * counts[i] - j * counts[j]) / voxels
            complexity += gap * (p * s + q * differences[j]) / (p + q)
            strength += (p + q) * gap * gap
    values = NgtdmValues(
        Coarseness=1 / weighted_difference if weighted_difference > 0 else _COARSENESS_OF_FLAT,
        Contrast=contrast / (present * (present - 1)) * total_difference / voxels if present > 1 else 0.0,
        Busyness=weighted_difference / busyness if busyness > 0 else 0.0,
        Complexity=complexity / voxels,
        Strength=strength / total_difference if total_difference > 0 else 0.0,
    )
    for index in range(len(values)):
        out[index] = values[index]
    for i in matrix.entries[:present]:
        counts[i] = differences[i] = 0.0
