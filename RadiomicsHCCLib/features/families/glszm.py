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
    zones, columns = EMPTY, 0
    for seed in lattice.voxels:
        level = unvisited[seed]
        if level == 0:
            continue
        queue[0], unvisited[seed] = seed, 0
        visited, size = 0, 1
        while visited < size:
            voxel = queue[visited]
            visited += 1
            for step in neighbours:
                if unvisited[np.uint64(voxel + step)] == level:
                    queue[size], unvisited[np.uint64(voxel + step)] = voxel + step, 0
                    size += 1
        if tally.column_of_size[size] == 0:
            columns += 1
            tally.column_of_size[size], tally.zone_sizes[columns] = columns, size
        tally.entries[zones] = level * tally.width + tally.column_of_size[size]
        zones += 1
    used = count_entries(tally, zones, 1.0, EMPTY)
    fill(out, 0.0)
    add_size_features(tally, used, tally.zone_sizes, out)
    clear(tally, used)
    for column in range(1, columns + 1):
        tally.column_of_size[int(tally.zone_sizes[column])] = 0
