"""Sorts frames into exams and their usable stacks, and says why the others are left out."""

import dataclasses
import datetime
import hashlib
from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from RadiomicsHCCLib.imaging.dicom.assembly import too_sparse
from RadiomicsHCCLib.imaging.dicom.decoys import decoy_reason
from RadiomicsHCCLib.imaging.dicom.frames import Frame
from RadiomicsHCCLib.imaging.dicom.headers import locate, series_name
from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
from RadiomicsHCCLib.imaging.dicom.stacks import Stack, parallel_stacks, split
from RadiomicsHCCLib.imaging.found import Skipped
from RadiomicsHCCLib.imaging.grouping import group_by


def group_exams(frames: Sequence[Frame]) -> list[list[Frame]]:
    """One exam is one study of one patient with one modality."""

    def exam(frame: Frame) -> tuple[Any, ...]:
        series = frame.series
        return series.patient.id, series.patient.name, series.study_uid or series.date, series.modality

    return group_by(frames, exam)


def usable_stacks(exam: Sequence[Frame], reader: PixelReader) -> tuple[list[Stack], list[Skipped]]:
    stacks: list[Stack] = []
    skipped: list[Skipped] = []
    for series in group_by(exam, attrgetter("series.uid", "series.number")):
        unique, copies = _without_copies(series, reader)
        left_out = [(frame, "These files repeat other files of the series.") for frame in copies]
        for stack in _stacks(unique):
            if reason := decoy_reason(stack) or _fault(stack):
                left_out += [(frame, reason) for frame in stack.frames]
            else:
                stacks.append(stack)
        for group in group_by(left_out, lambda item: item[1]):
            frame, reason = group[0]
            name = series_name(frame.series.number, frame.series.name)
            skipped.append(Skipped(f"{name} ({locate([frame.file for frame, _ in group])})", reason))
    return stacks, skipped


def _stacks(series: Sequence[Frame]) -> list[Stack]:
    kinds = group_by(series, attrgetter("technique.image_type", "series.description"))
    parallel = [stack for kind in kinds for stack in parallel_stacks(kind)]
    return [part for stack in parallel for part in ([stack] if decoy_reason(stack) else split(stack))]


def _fault(stack: Stack) -> str | None:
    if stack.repeats:
        return "Its slice positions repeat, and nothing in the headers says which slices belong together."
    if too_sparse(stack):
        return "More than two thirds of its slices are missing."
    return None


def _without_copies(series: Sequence[Frame], reader: PixelReader) -> tuple[list[Frame], list[Frame]]:
    """Drop frames that equal another in header and pixels, whether or not they were given a new identifier."""
    header = attrgetter(
        *(field.name for field in dataclasses.fields(Frame) if field.name not in ("file", "source")), "rank"
    )
    unique, copies = [], []
    for alike in group_by(series, header):
        same = [alike] if len(alike) == 1 else group_by(alike, lambda f: hashlib.sha256(reader.read(f).data).digest())
        unique += [group[0] for group in same]
        copies += [frame for group in same for frame in group[1:]]
    return unique, copies


def start_times(stacks: Sequence[Stack]) -> dict[Stack, datetime.datetime | None]:
    """When each volume was acquired."""
    times = {stack: stack.acquired for stack in stacks}
    for same_start in group_by(stacks, attrgetter("series.uid", "acquired")):
        triggers = [stack.trigger_ms for stack in same_start]
        # GE gives all phases the series' start time, and each one's delay as its trigger time. Heartbeats are shorter.
        if (start := same_start[0].acquired) and max(triggers) - min(triggers) > 3000:
            times |= {stack: start + datetime.timedelta(milliseconds=stack.trigger_ms) for stack in same_start}
    return times
