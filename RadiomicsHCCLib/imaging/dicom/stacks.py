"""Splits the frames of a series into stacks, each of which is one volume at one time."""

import datetime
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from RadiomicsHCCLib.imaging.dicom.frames import Frame, Series, SliceGeometry, Technique
from RadiomicsHCCLib.imaging.dicom.headers import locate, series_name
from RadiomicsHCCLib.imaging.grouping import group_by

MIN_SLICES = 3
_SAME_PLACE_MM = 0.05
_SEPARATING_TAGS: tuple[Callable[[Frame], Hashable], ...] = (
    attrgetter("technique.echo_ms"),
    attrgetter("technique.echo_number"),
    attrgetter("technique.b_value"),
    attrgetter("technique.gradient_direction"),
    attrgetter("technique.kernel"),
    attrgetter("technique.thickness_mm"),
    attrgetter("temporal_position"),
    attrgetter("acquisition_number"),
    attrgetter("trigger_ms"),
    attrgetter("stack_id"),
    attrgetter("technique.agent"),
    attrgetter("technique.image_type"),
)
# These can also change within a volume, so they count only if they leave no position repeated.
_WEAK_TAGS: tuple[Callable[[Frame], Hashable], ...] = (
    attrgetter("acquired"),
    attrgetter("content_time"),
    attrgetter("file.path"),
)


@dataclass(frozen=True, eq=False)
class Stack:
    """Parallel frames, sorted along their normal. `notes` tell the reader what was done to them."""

    frames: tuple[Frame, ...]
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, frames: Sequence[Frame]) -> "Stack":
        heights = np.array([frame.position for frame in frames]) @ frames[0].plane.axes[2]
        return cls(tuple(frames[index] for index in np.argsort(heights, kind="stable")))

    @property
    def series(self) -> Series:
        return self.frames[0].series

    @property
    def plane(self) -> SliceGeometry:
        return self.frames[0].plane

    @property
    def technique(self) -> Technique:
        return self.frames[0].technique

    @property
    def label(self) -> str:
        return f"{series_name(self.series.number, self.series.name)} ({locate([frame.file for frame in self.frames])})"

    @cached_property
    def heights_mm(self) -> np.ndarray:
        return np.array([frame.position for frame in self.frames]) @ self.plane.axes[2]

    @cached_property
    def places(self) -> list[list[Frame]]:
        """The frames at each slice position."""
        starts = np.flatnonzero(np.diff(self.heights_mm) > _SAME_PLACE_MM) + 1
        return [list(self.frames[a:b]) for a, b in pairwise([0, *starts, len(self.frames)])]

    @property
    def repeats(self) -> bool:
        return len(self.places) < len(self.frames)

    @cached_property
    def step_mm(self) -> float:
        """The smallest distance between slice positions that is not an exception."""
        gaps = np.diff(self.heights_mm)
        gaps = np.sort(gaps[gaps > _SAME_PLACE_MM])
        return float(gaps[len(gaps) // 5]) if len(gaps) else 0.0

    @cached_property
    def acquired(self) -> datetime.datetime | None:
        return min(filter(None, (frame.acquired for frame in self.frames)), default=None)

    @property
    def trigger_ms(self) -> float:
        return min(frame.trigger_ms or 0 for frame in self.frames)


def parallel_stacks(frames: Sequence[Frame]) -> list[Stack]:
    """Group the frames of one series by their pixel grid."""
    groups: list[list[Frame]] = []
    for same in group_by(frames, attrgetter("plane")):
        # Looking back only so far keeps a series of thousands of orientations from being compared pair by pair.
        if match := next((group for group in groups[-16:] if group[0].plane.matches(same[0].plane)), None):
            match += same
        else:
            groups.append(same)
    return [Stack.of(group) for group in groups]


def split(stack: Stack) -> list[Stack]:
    """The volumes in a stack, in acquisition order. One that still `repeats` could not be taken apart."""
    return sorted(_split(stack), key=_acquisition_order)


def _split(stack: Stack) -> list[Stack]:
    if len(stack.places) < MIN_SLICES or (not stack.repeats and _slices_clear_each_other(stack)):
        return [stack]
    for tag in _SEPARATING_TAGS + _WEAK_TAGS:
        groups = group_by(stack.frames, tag)
        if 1 < len(groups) <= len(stack.frames) / 2:
            parts = [Stack.of(group) for group in groups]
            partial = tag in _WEAK_TAGS and any(part.repeats for part in parts)
            if _overlap(parts) and not partial and not _interleaved(parts, stack):
                return [volume for part in parts for volume in _split(part)]
    for sort_key in (attrgetter("rank"), _time_order):
        if not _ordered_by(sort_key, stack):
            continue
        parts = _split_at_reversals(stack, sort_key)
        whole = [part for part in parts if len(part.frames) >= MIN_SLICES]
        covers = sum(len(part.frames) for part in whole) >= 0.9 * len(stack.frames)
        if covers and (stack.repeats or _overlap(parts)) and not _interleaved(whole, stack):
            return parts
    return _split_by_repetition(stack) if stack.repeats else [stack]


def _slices_clear_each_other(stack: Stack) -> bool:
    """Whether slices lie at least their thickness apart. Those of two phases on shifted grids lie closer."""
    gaps = np.diff(stack.heights_mm)
    gaps = gaps[gaps > _SAME_PLACE_MM]
    return bool(gaps.min() >= 0.9 * max(stack.technique.thickness_mm or 0, stack.step_mm))


def _overlap(parts: Sequence[Stack]) -> bool:
    """Whether all parts pass through one level, as phases do and the slabs of one volume do not."""
    return bool(max(part.heights_mm[0] for part in parts) + _SAME_PLACE_MM < min(part.heights_mm[-1] for part in parts))


def _interleaved(parts: Sequence[Stack], whole: Stack) -> bool:
    """Whether the parts fill each other's gaps, like the odd and even slices of two breath-holds."""
    sparse = (part.step_mm > 1.5 * max(whole.step_mm, part.technique.thickness_mm or 0) for part in parts)
    return all(sparse) and (whole.repeats or _evenly_numbered(whole) or _slices_clear_each_other(whole))


def _evenly_numbered(stack: Stack) -> bool:
    ranks = [frame.rank for frame in stack.frames]
    return ranks in (sorted(ranks), sorted(ranks, reverse=True))


def _time_order(frame: Frame) -> tuple[Any, ...]:
    return (
        frame.acquired or datetime.datetime.min,
        frame.temporal_position or 0,
        frame.trigger_ms or 0,
        frame.acquisition_number or 0,
        frame.content_time or datetime.time.min,
        frame.rank,
    )


def _ordered_by(sort_key: Callable[[Frame], Any], stack: Stack) -> bool:
    return len(set(map(sort_key, stack.frames))) == len(stack.frames)


def _split_at_reversals(stack: Stack, sort_key: Callable[[Frame], Any]) -> list[Stack]:
    """Cut the ordered frames wherever the position stops or turns back."""
    indices = sorted(range(len(stack.frames)), key=lambda index: sort_key(stack.frames[index]))
    sweeps = [[stack.frames[indices[0]]]]
    direction = 0.0
    for previous, index in pairwise(indices):
        move = stack.heights_mm[index] - stack.heights_mm[previous]
        if abs(move) <= _SAME_PLACE_MM or move * direction < 0:
            sweeps.append([])
            move = 0.0
        sweeps[-1].append(stack.frames[index])
        direction = move
    return [Stack.of(sweep) for sweep in sweeps]


def _split_by_repetition(stack: Stack) -> list[Stack]:
    """Split into the first frame at every position, then the second, and so on."""
    depth = max(map(len, stack.places))
    if all(len(place) == depth for place in stack.places):
        turns = list(zip(*(sorted(place, key=_time_order) for place in stack.places), strict=True))
        timed = all(len({_time_order(frame)[:-1] for frame in place}) == depth for place in stack.places)
        numbered = all(max(f.rank for f in one) < min(f.rank for f in other) for one, other in pairwise(turns))
        if timed or numbered or _numbered_alike(stack):
            return [Stack.of(turn) for turn in turns]
    # Numbered position by position. Where a frame is missing, its number keeps a later phase out of its place.
    first = min(map(_number, stack.frames))
    if all(len({(_number(frame) - first) // depth for frame in place}) == 1 for place in stack.places):
        parts = [Stack.of(group) for group in group_by(stack.frames, lambda frame: (_number(frame) - first) % depth)]
        if not any(part.repeats for part in parts):
            return parts
    return [stack]


def _numbered_alike(stack: Stack) -> bool:
    """Whether the frames are numbered position by position, in the same pattern at each."""
    numbers = np.array([sorted(map(_number, place)) for place in stack.places])
    numbers = numbers[np.argsort(numbers[:, 0])]
    pattern = numbers - numbers[:, :1]
    return bool((np.diff(numbers.ravel()) > 0).all() and (pattern == pattern[0]).all())


def _number(frame: Frame) -> int:
    return frame.source.frame_number or frame.source.instance_number or 0


def _acquisition_order(stack: Stack) -> tuple[Any, ...]:
    first = min(map(_time_order, stack.frames))
    return *first[:4], stack.technique.b_value or 0, stack.technique.echo_ms or 0, *first[4:]
