"""Sorts frames into exams and their usable stacks, and says why the others are left out."""

import dataclasses
import datetime
import hashlib
import math
from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from RadiomicsHCCLib.imaging.dicom.anatomical import doubt_in_type
from RadiomicsHCCLib.imaging.dicom.assembly import too_sparse
from RadiomicsHCCLib.imaging.dicom.clocks import in_one_zone
from RadiomicsHCCLib.imaging.dicom.decoys import REFORMATS, decoy_in_type, decoy_reason, is_subtraction
from RadiomicsHCCLib.imaging.dicom.diffusion import TRACE
from RadiomicsHCCLib.imaging.dicom.frames import Frame, Technique
from RadiomicsHCCLib.imaging.dicom.headers import locate, series_name
from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
from RadiomicsHCCLib.imaging.dicom.slabs import join_slabs
from RadiomicsHCCLib.imaging.dicom.stacks import Stack, parallel_stacks, split
from RadiomicsHCCLib.imaging.found import LONE_SUBTRACTION, Skipped
from RadiomicsHCCLib.imaging.grouping import group_by
from RadiomicsHCCLib.imaging.phases.sequences import ADC_TYPES, SEQUENCE_TYPES
from RadiomicsHCCLib.terms import Modality


def group_exams(frames: Sequence[Frame]) -> list[list[Frame]]:
    """Group frames into exams. One exam is one study of one patient with one modality."""

    def exam(frame: Frame) -> tuple[Any, ...]:
        series = frame.series
        return series.patient.id, series.patient.name, series.study_uid or series.date, series.modality

    return [in_one_zone(group) for group in group_by(frames, exam)]


def usable_stacks(exam: Sequence[Frame], reader: PixelReader) -> tuple[list[Stack], list[Stack], list[Skipped]]:
    """Return the exam's anatomical stacks, its subtractions, and what is left out."""
    stacks: list[Stack] = []
    skipped: list[Skipped] = []
    for series in group_by(exam, attrgetter("series.uid", "series.number")):
        unique, copies = _without_copies(series, reader)
        left_out = [(frame, "These files repeat other files of the series.") for frame in copies]
        parts, usable = _stacks(unique), []
        for stack in parts:
            if reason := decoy_reason(stack) or _fault(stack) or _beside_its_trace(stack, parts):
                left_out += [(frame, reason) for frame in stack.frames]
            else:
                usable.append(stack)
        stacks += join_slabs(usable)
        for group in group_by(left_out, lambda item: item[1]):
            frame, reason = group[0]
            name = series_name(frame.series.number, frame.series.name)
            skipped.append(Skipped(f"{name} ({locate([frame.file for frame, _ in group])})", reason))
    subtractions = [stack for stack in stacks if is_subtraction(stack)]
    if len(subtractions) == len(stacks):
        return [], [], skipped + [Skipped(stack.label, LONE_SUBTRACTION) for stack in subtractions]
    return [stack for stack in stacks if not is_subtraction(stack)], subtractions, skipped


def _stacks(series: Sequence[Frame]) -> list[Stack]:
    kinds = group_by(series, lambda frame: (_kind(frame.technique, frame.series.modality), frame.series.description))
    parallel = [stack for kind in kinds for stack in parallel_stacks(kind)]
    volumes = [part for stack in parallel for part in ([stack] if decoy_reason(stack) else split(stack))]
    return [part for volume in volumes for part in _by_type_if_apart(volume)]


@lru_cache(maxsize=256)
def _kind(technique: Technique, modality: Modality) -> tuple[Any, ...]:
    """The part of an image type that tells volumes apart. Its other words can change from one slab to the next."""
    words = technique.image_type
    meaningful = (SEQUENCE_TYPES | REFORMATS).intersection(words)
    return words[:2], frozenset(meaningful), decoy_in_type(words), doubt_in_type(technique, modality)


def _by_type_if_apart(volume: Stack) -> list[Stack]:
    """Split a volume by image type if its slabs do not adjoin: that is no single volume with missing slices."""
    types = group_by(volume.frames, attrgetter("technique.image_type"))
    if len(types) == 1 or (not volume.repeats and np.diff(volume.heights_mm).max() <= 3 * volume.step_mm):
        return [volume]
    return [part for frames in types for part in split(Stack.of(frames))]


def _beside_its_trace(stack: Stack, series: Sequence[Stack]) -> str | None:
    """Why a single diffusion direction is left out: its series has the trace image, which combines them. Else None."""
    own = stack.technique
    if not own.b_value or own.gradient_direction in ("", TRACE):
        return None
    for other in series:
        is_trace = other.technique.gradient_direction == TRACE and not ADC_TYPES & set(other.technique.image_type)
        usable = is_trace and not (decoy_reason(other) or _fault(other))
        if usable and math.isclose(other.technique.b_value or 0, own.b_value, rel_tol=0.05):
            return "It is a single direction of diffusion. The series' trace image, which combines them, was taken."
    return None


def _fault(stack: Stack) -> str | None:
    if stack.repeats:
        return "Its slice positions repeat, and nothing in the headers says which slices belong together."
    if too_sparse(stack):
        return "More than two thirds of its slices are missing."
    return None


def _without_copies(series: Sequence[Frame], reader: PixelReader) -> tuple[list[Frame], list[Frame]]:
    """Drop frames that equal another in header and pixels, whether or not they were given a new identifier."""
    storage = ("file", "pixel_format", "pixels_at", "source")
    header = attrgetter(*(field.name for field in dataclasses.fields(Frame) if field.name not in storage), "rank")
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
