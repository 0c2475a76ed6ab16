"""The grey level size zone matrix (IBSI 3.8): how many connected zones of one level have each size."""

import numpy as np

from RadiomicsHCCLib.features.families.compilation import kernel
from RadiomicsHCCLib.features.families.lattice import Lattice
from RadiomicsHCCLib.features.families.size_formulas import add_size_features
from RadiomicsHCCLib.features.families.tally import EMPTY, Tally, clear, count_entries, fill


@kernel
def glszm_features(lattice: Lattice, neighbours: np.ndarray, tally: Tally, out: np.ndarray) -> None:
    """`neighbours` are the steps to all touching voxels, both ways."""
    unvisited, queue = tally.marks, tally.stack
    for voxel in range(unvisited.size):
        unvisited[voxel] = lattice.levels[voxel]
    zones = columns = EMPTY
    for seed in lattice.voxels:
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
        columns = enter_zone(tally, zones, level + EMPTY, size, columns)
        zones += 1
    zone_features(tally, zones, columns, out)


@kernel
def enter_zone(tally: Tally, zone: int, level: int, size: int, columns: int) -> int:
    """Returns how many different sizes there are so far."""
    if tally.column_of_size[size] == 0:
        columns += 1
        tally.column_of_size[size], tally.zone_sizes[columns] = columns, size
    tally.entries[zone] = level * tally.width + tally.column_of_size[size]
    return columns


@kernel
def zone_features(tally: Tally, zones: int, columns: int, out: np.ndarray) -> None:
    used = count_entries(tally, zones, 1.0, EMPTY)
    fill(out, 0.0)
    add_size_features(tally, used, tally.zone_sizes, out)
    clear(tally, used)
    for column in range(1, columns + 1):
        tally.column_of_size[int(tally.zone_sizes[column])] = 0
