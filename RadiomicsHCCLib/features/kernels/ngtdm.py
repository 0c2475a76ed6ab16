"""The neighbourhood grey tone difference matrix (IBSI 3.10): how far each level lies from its neighbours' mean."""

import numpy as np

from RadiomicsHCCLib.features.families.texture import NgtdmValues
from RadiomicsHCCLib.features.kernels.accumulator import add_features
from RadiomicsHCCLib.features.kernels.compilation import inner, kernel
from RadiomicsHCCLib.features.kernels.lanes import (
    LANES,
    Lanes,
    absolute,
    in_lane,
    lane_numbers,
    lanes,
    load,
    max_of,
    real,
    store,
    sum_of,
    where,
)
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi

_COARSENESS_OF_FLAT = 1e6


def new_sums(top: int) -> np.ndarray:
    """Make working memory. Two rows sum voxels and differences by level and lane; the others list one window's."""
    return np.zeros((5, (top + 1) * LANES))


@kernel
def ngtdm_features(roi: PaddedRoi, steps: np.ndarray, pooled: bool, sums: np.ndarray, out: np.ndarray) -> None:
    """As in PyRadiomics, a voxel without neighbours counts, with a difference of 0.

    `steps` lead to one of each two opposite neighbours.
    """
    all_counts, all_differences, levels, counts, differences = sums[0], sums[1], sums[2], sums[3], sums[4]
    top = lanes(0)
    for start in roi.starts:
        level, total, found = load(roi.levels, start), lanes(0), lanes(0)
        for step in steps:
            before, after = load(roi.levels, start - step), load(roi.levels, start + step)
            total, found = total + before + after, found + (before > 0) + (after > 0)
        top = max(top, level)
        store(differences, 0, where(found > 0, absolute(level - total / found), 0.0))
        for lane in range(LANES):
            place = np.uint32(roi.levels[np.uint64(start + lane)] * LANES + lane)
            all_counts[place] += 1
            all_differences[place] += differences[lane]
    end = LANES * (int(in_lane(max_of(real(top), True), 0)) + 1)
    for at in range(0, end if pooled else 0, LANES):
        store(all_counts, at, sum_of(load(all_counts, at), True))
        store(all_differences, at, sum_of(load(all_differences, at), True))
    for lane in range(roi.stride):
        present = 0
        for at in range(LANES + lane, end, LANES):
            levels[present], counts[present], differences[present] = at // LANES, all_counts[at], all_differences[at]
            present += all_counts[at] > 0
        if present:
            add_features(_formulas(levels, counts, differences, present), lane_numbers() == lane, out)
    for at in range(0, end, LANES):
        store(all_counts, at, 0.0)
        store(all_differences, at, 0.0)


@inner
def _formulas(levels: np.ndarray, counts: np.ndarray, differences: np.ndarray, present: int) -> tuple[Lanes, ...]:
    """The arrays have an entry for each level that is `present`. The lanes take one level's partners."""
    voxels = total_difference = weighted_difference = 0.0
    contrast = busyness = complexity = strength = lanes(0.0)
    for index in range(present):
        i, n, s = levels[index], counts[index], differences[index]
        voxels, total_difference, weighted_difference = voxels + n, total_difference + s, weighted_difference + n * s
        for at in range(0, index, LANES):  # Each pair stands for both of its orders.
            is_pair, j, m = lane_numbers() < index - at, load(levels, at), load(counts, at)
            gap = absolute(i - j)
            contrast += where(is_pair, n * m * gap * gap, 0.0)
            busyness += where(is_pair, absolute(i * n - j * m), 0.0)
            complexity += where(is_pair, gap * (n * s + m * load(differences, at)) / (n + m), 0.0)
            strength += where(is_pair, (n + m) * gap * gap, 0.0)
    contrast, busyness = 2 * sum_of(contrast, True) / voxels**2, 2 * sum_of(busyness, True)
    coarseness = voxels / weighted_difference if weighted_difference > 0 else _COARSENESS_OF_FLAT
    per_difference = 1 / total_difference if total_difference > 0 else 0.0
    return NgtdmValues(
        Coarseness=real(coarseness),
        Contrast=contrast / max(present * (present - 1), 1) * total_difference / voxels,
        Busyness=where(busyness > 0, weighted_difference / busyness, 0.0),
        Complexity=2 * sum_of(complexity, True) / voxels,
        Strength=2 * sum_of(strength, True) / voxels * per_difference,
    )
