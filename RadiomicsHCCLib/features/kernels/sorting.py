"""Sorting all lanes at once, by Batcher's bitonic network, whose steps do not depend on the values."""

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import inner
from RadiomicsHCCLib.features.kernels.lanes import LANES, Lanes, load, store

_Four = tuple[Lanes, Lanes, Lanes, Lanes]


def room_to_sort(size: int) -> int:
    """How long an array must be for `sort` to sort its first `size` entries."""
    return max(2 * size, 8 * LANES)


@inner
def _merged(a: Lanes, b: Lanes, c: Lanes, d: Lanes) -> _Four:
    """Sort four values that rise and then fall, or the reverse."""
    a, b, c, d = min(a, c), min(b, d), max(a, c), max(b, d)
    return min(a, b), max(a, b), min(c, d), max(c, d)


@inner
def _load_four(values: np.ndarray, at: int, gap: int) -> _Four:
    return load(values, at), load(values, at + gap), load(values, at + 2 * gap), load(values, at + 3 * gap)


@inner
def _store_four(values: np.ndarray, at: int, gap: int, four: _Four) -> None:
    for index in range(4):
        store(values, at + index * gap, four[index])


@inner
def sort(values: np.ndarray, size: int, beyond: float) -> None:
    """Sort each lane of `values[:size]`. The rest of `room_to_sort` may be filled with `beyond`, the highest value.

    Storing takes the most time, so eight values go through three stages of the network between loading and storing.
    """
    end = 8 * LANES
    while end < size:
        end *= 2
    for at in range(size, end, LANES):
        store(values, at, beyond)
    for at in range(0, size, 4 * LANES):
        a, b, c, d = _load_four(values, at, LANES)
        _store_four(values, at, LANES, _merged(min(a, b), max(a, b), max(c, d), min(c, d)))
    merged = 8 * LANES
    while merged <= end:  # Each block of this length has two sorted halves.
        block = merged
        while block > LANES:
            block = max(block, 8 * LANES)
            gap = block >> 3
            for first in range(0, size, block):
                for low in range(first, first + gap, LANES):
                    a, b, c, d = _load_four(values, low, gap)
                    if block == merged:  # The first stage takes the upper half backwards.
                        high = 2 * first + block - LANES - low - 3 * gap
                        e, f, g, h = _load_four(values, high, gap)
                        lower = _merged(min(a, h), min(b, g), min(c, f), min(d, e))
                        upper = _merged(max(d, e), max(c, f), max(b, g), max(a, h))
                    else:
                        high = low + 4 * gap
                        e, f, g, h = _load_four(values, high, gap)
                        lower = _merged(min(a, e), min(b, f), min(c, g), min(d, h))
                        upper = _merged(max(a, e), max(b, f), max(c, g), max(d, h))
                    _store_four(values, low, gap, lower)
                    _store_four(values, high, gap, upper)
            block = gap
        merged *= 2
