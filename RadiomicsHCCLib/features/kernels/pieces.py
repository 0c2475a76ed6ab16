"""The connected pieces of a region, found from its runs along x, which are far fewer than its voxels."""

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import kernel


def piece_sizes(inside: np.ndarray) -> np.ndarray:
    """Return the number of voxels in each piece. Voxels that touch at a corner are in one piece."""
    padded = np.zeros([length + 2 for length in inside.shape], bool)
    padded[1:-1, 1:-1, 1:-1] = inside
    flat, (plane, row, _) = padded.ravel(), padded.strides
    starts, stops = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2).T.copy()
    roots = np.arange(len(starts))
    _join_runs(starts, stops, np.array([row, plane - row, plane, plane + row]), roots)
    sizes = np.bincount(roots, stops - starts)
    return sizes[sizes > 0].astype(int)


@kernel
def _join_runs(starts: np.ndarray, stops: np.ndarray, steps: np.ndarray, roots: np.ndarray) -> None:
    """Point each run at the first of its piece. `steps` lead back to the earlier rows that touch a row."""
    for step in steps:
        earlier = later = 0
        while later < len(starts) and earlier < len(starts):
            if starts[earlier] + step <= stops[later] and starts[later] <= stops[earlier] + step:
                one, other = earlier, later
                while roots[one] != roots[other]:  # Rem's union, which shortens both paths as it climbs
                    if roots[one] < roots[other]:
                        one, other = other, one
                    parent, roots[one] = roots[one], roots[other]
                    one = parent
            if stops[earlier] + step < stops[later]:
                earlier += 1
            else:
                later += 1
    for run in range(len(roots)):
        roots[run] = roots[roots[run]]
