"""The grey level size zone matrix (IBSI 3.8): how many connected zones of one level have each size."""

import numpy as np

from RadiomicsHCCLib.features.kernels.accumulator import EMPTY, Accumulator, clear, count_entries, fill
from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
from RadiomicsHCCLib.features.kernels.size_formulas import add_size_features


@kernel
def glszm_features(roi: PaddedRoi, neighbours: np.ndarray, matrix: Accumulator, out: np.ndarray) -> None:
    """`neighbours` are the steps to all touching voxels, both ways."""
    unvisited, queue = matrix.marks, matrix.stack
    for voxel in range(unvisited.size):
        unvisited[voxel] = roi.levels[voxel]
    zones = columns = EMPTY
    for seed in roi.voxels:
        level = unvisited[seed]
        if level == 0:
            continue
        queue[0], unvisited[seed] = seed, 0
        visited, size = 0, EMPTY + 1
        while visited < size:
            voxel = queue[visited]
            visited += 1
            for step in neighbours:
                if unvisited[np.uint64(voxel + step)] == level:
                    queue[size], unvisited[np.uint64(voxel + step)] = voxel + step, 0
                    size += 1
        columns = enter_zone(matrix, zones, level + EMPTY, size, columns)
        zones += 1
    zone_features(matrix, zones, columns, out)


@kernel
def enter_zone(matrix: Accumulator, zone: int, level: int, size: int, columns: int) -> int:
    """Note one zone for counting, and return how many different sizes there are so far."""
    if matrix.column_of_size[size] == 0:
        columns += 1
        matrix.column_of_size[size], matrix.zone_sizes[columns] = columns, size
    matrix.entries[zone] = level * matrix.width + matrix.column_of_size[size]
    return columns


@kernel
def zone_features(matrix: Accumulator, zones: int, columns: int, out: np.ndarray) -> None:
    used = count_entries(matrix, zones, 1.0, EMPTY)
    fill(out, 0.0)
    add_size_features(matrix, used, matrix.zone_sizes, out)
    clear(matrix, used)
    for column in range(1, columns + 1):
        matrix.column_of_size[int(matrix.zone_sizes[column])] = 0
