"""Discretisation of intensities into grey levels from 1. The edges are numpy's to the last bit, as ties are common."""

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.first_order import moments

WIDTH, COUNT, COUNT_IN_32_BITS, COUNT_WHATEVER_THE_GAIN, COUNT_WITHIN_3_SD = range(5)
_GAIN_ROUNDING = 2 * float(np.finfo(np.float32).eps)


@kernel
def discretise(values: np.ndarray, rule: int, size: float, levels: np.ndarray) -> int:
    """Write the grey level of each value into `levels`, and return the highest. `size` is the bin width or count."""
    lowest = highest = values[0]
    for value in values:
        lowest, highest = min(lowest, value), max(highest, value)
    lowered, last = 0.0, size - 1
    if rule == WIDTH:
        start, last = lowest - lowest % size, np.inf
        step = (start + size) - start
    elif rule == COUNT_WITHIN_3_SD:
        mean, variance, _, _ = moments(values)
        start, step = mean - 3 * np.sqrt(variance), 6 * np.sqrt(variance) / size
    else:
        spread = 0.5 * (lowest == highest)  # all of a flat region goes into the middle bin, as in PyRadiomics
        start, step = lowest - spread, ((highest + spread) - (lowest - spread)) / size
        if rule == COUNT_WHATEVER_THE_GAIN:
            # Whole numbers often lie on an edge, and must stay above it when a change of gain rounds them.
            lowered = _GAIN_ROUNDING * min(max(abs(lowest), abs(highest)), 1000 * (highest - lowest))
    rounded, per_step, top = rule == COUNT_IN_32_BITS and lowest < highest, 1 / step, 0
    for index in range(values.size):
        value = values[index]
        # The division only says which edge to ask: rounding may leave a value on either side of it.
        nearest = min(max(np.floor((value - start + lowered) * per_step + 0.5), 1.0), last) if step > 0 else last
        edge = np.float32(start + nearest * step) if rounded else start + nearest * step - lowered
        levels[index] = max(int(nearest) + (value >= edge), 1) if last > 0 else 1
        top = max(top, levels[index])
    return top
