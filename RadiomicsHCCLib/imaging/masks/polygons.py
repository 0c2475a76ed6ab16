"""Fill polygons exactly. Drawing libraries round vertices to whole pixels and thicken the edge."""

import numpy as np

_NUDGES = 1e-6 * np.array([(1, 0.7), (-0.7, 1), (-1, -0.7), (0.7, -1)])


def fill(polygons: list[np.ndarray]) -> tuple[tuple[int, int], np.ndarray]:
    """The first (row, column) and the pixels whose centres are on an edge or inside an odd number of the polygons.

    So a polygon inside another is a hole, and one inside that an island.
    """
    # A repeated polygon would cancel itself.
    polygons = list({polygon.tobytes(): polygon for polygon in polygons}.values())
    tails = np.concatenate(polygons)
    heads = np.concatenate([np.roll(polygon, -1, axis=0) for polygon in polygons])
    corner = np.floor(tails.min(axis=0)) - 1
    tails, heads = tails - corner, heads - corner
    pixels = np.zeros(np.ceil(tails.max(axis=0)).astype(int) + 2, bool)
    # Counting centres on only the upper and left edges would shift the mask, so look from every side.
    for nudge in _NUDGES:
        pixels |= _odd_crossings(tails + nudge, heads + nudge, pixels.shape)
    pixels[tuple(tails[(tails == np.rint(tails)).all(axis=1)].astype(int).T)] = True
    return (int(corner[0]), int(corner[1])), pixels


def _odd_crossings(tails: np.ndarray, heads: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    first, last = np.sort(np.ceil([tails[:, 0], heads[:, 0]]).astype(int), axis=0)
    counts = last - first
    edge = np.repeat(np.arange(len(tails)), counts)
    rows = first[edge] + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    tail, run = tails[edge], (heads - tails)[edge]
    columns = np.ceil(tail[:, 1] + (rows - tail[:, 0]) * run[:, 1] / run[:, 0]).astype(int)
    crossings = np.zeros(shape, bool)
    np.logical_xor.at(crossings, (rows, columns), True)
    return np.logical_xor.accumulate(crossings, axis=1)
