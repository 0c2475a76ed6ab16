"""Discretisation of intensities into grey levels from 1. The edges are numpy's to the last bit, as ties are common."""

import math

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import kernel
from RadiomicsHCCLib.features.kernels.first_order import OUTSIDE, limits, mean_within, moments
from RadiomicsHCCLib.features.kernels.lanes import (
    LANES,
    absolute,
    in_lane,
    load,
    only,
    rounded_to_float32,
    store,
    where,
)

WIDTH, COUNT, COUNT_IN_32_BITS, COUNT_WHATEVER_THE_GAIN, COUNT_WITHIN_3_SD = range(5)
_GAIN_ROUNDING = 2 * float(np.finfo(np.float32).eps)


@kernel
def discretise(values: np.ndarray, pooled: bool, rule: int, size: float, levels: np.ndarray) -> None:
    """Write the grey level of each value into `levels`, or 0 if it is `OUTSIDE`. `size` is the bin width or count."""
    count, lowest, highest = limits(values, pooled)
    start, lowered, last = lowest, 0 * count, size - 1
    if rule == WIDTH:
        for lane in range(LANES):
            start = only(lane, in_lane(lowest, lane) - in_lane(lowest, lane) % size, start)
        step, last = (start + size) - start, np.inf
    elif rule == COUNT_WITHIN_3_SD:
        mean, _ = mean_within(values, pooled, lowest, highest)
        variance, _, _ = moments(values, pooled, mean, count)
        start, step = mean - 3 * math.sqrt(variance), 6 * math.sqrt(variance) / size
    else:
        spread = 0.5 * (lowest == highest)  # all of a flat region goes into the middle bin, as in PyRadiomics
        start, step = lowest - spread, ((highest + spread) - (lowest - spread)) / size
        if rule == COUNT_WHATEVER_THE_GAIN:
            # Whole numbers often lie on an edge, and must stay above it when a change of gain rounds them.
            lowered = _GAIN_ROUNDING * min(max(absolute(lowest), absolute(highest)), 1000 * (highest - lowest))
    rounded, per_step = (lowest < highest) & (rule == COUNT_IN_32_BITS), 1 / step
    for at in range(0, values.size, LANES):
        value = load(values, at)
        # The division only says which edge to ask: rounding may leave a value on either side of it.
        nearest = where(step > 0, min(max(math.floor((value - start + lowered) * per_step + 0.5), 1.0), last), last)
        edge = start + nearest * step
        edge = where(rounded, rounded_to_float32(edge), edge - lowered)
        store(levels, at, where(value != OUTSIDE, max(nearest + (value >= edge), 1.0), 0.0))
