"""Slabs: volumes of one series that continue each other from head to foot, where phases would cover each other."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from RadiomicsHCCLib.imaging.dicom.stacks import Stack

_MOST_SHARED = 0.2
_SPLIT_NOTE = (
    "It is only one slab of its series. The rest was acquired differently or lies apart, and is a volume of its own."
)


def join_slabs(volumes: Sequence[Stack]) -> list[Stack]:
    """Join the slabs that share a few slices, and put a note on those that must stay apart."""
    volumes = list(volumes)
    while pair := _only_continuation(volumes):
        lower, upper = pair
        above = [frame for frame, at in zip(upper.frames, upper.heights_mm, strict=True) if at > _top_mm(lower)]
        note = "Two slabs of its series overlap, and were joined. The shared slices are those of the first."
        volumes[volumes.index(lower)] = Stack((*lower.frames, *above), (note,))
        volumes.remove(upper)
    return [
        replace(volume, notes=(*volume.notes, _SPLIT_NOTE))
        if any(_lies_above(volume, other) or _lies_above(other, volume) for other in volumes)
        else volume
        for volume in volumes
    ]


def _only_continuation(volumes: Sequence[Stack]) -> tuple[Stack, Stack] | None:
    """Find a slab and the only one that continues it. If several could, nothing says which does, and none is taken."""
    pairs = [(lower, upper) for lower in volumes for upper in volumes if _continues(lower, upper)]
    return next((pair for pair in pairs if sum(pair[0] is a or pair[1] is b for a, b in pairs) == 1), None)


def _continues(lower: Stack, upper: Stack) -> bool:
    return (
        _lies_above(upper, lower)
        and lower.plane.matches(upper.plane)
        and lower.series == upper.series
        and replace(lower.technique, image_type=()) == replace(upper.technique, image_type=())
        and bool(np.abs(lower.heights_mm - upper.heights_mm[0]).min() < lower.step_mm / 10)
    )


def _lies_above(upper: Stack, lower: Stack) -> bool:
    if upper is lower or upper.plane.axes[2] @ lower.plane.axes[2] < 0.999:
        return False
    shared = np.count_nonzero(upper.heights_mm <= _top_mm(lower))
    return bool(shared <= max(1, _MOST_SHARED * min(len(upper.frames), len(lower.frames))))


def _top_mm(stack: Stack) -> float:
    return float(stack.heights_mm[-1] + stack.step_mm / 2)
