"""A filter along one axis of a volume, run on one plane at a time so that its numbers stay in the processor's cache."""

from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike


def filter_lines(
    voxels: np.ndarray, axis: int, length: int, apply: Callable[[np.ndarray, np.ndarray], None], stored_as: DTypeLike
) -> np.ndarray:
    """Turn each line along `axis` into one of `length`. `apply(lines, out)` has a line in each column, in 64 bits."""
    result = np.empty([length if each == axis else voxels.shape[each] for each in range(3)], stored_as)
    sources, targets = (each.transpose(((1, 0, 2), (0, 1, 2), (0, 2, 1))[axis]) for each in (voxels, result))
    lines, out = np.empty(sources.shape[1:]), np.empty(targets.shape[1:])
    for source, target in zip(sources, targets, strict=True):
        lines[...] = source
        apply(lines, out)
        target[...] = out
    return result
