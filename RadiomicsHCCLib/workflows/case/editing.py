"""A reader's edits. Each takes an `OpenCase` and returns the changed one, which `save` then stores."""

import datetime
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.annotations import Caliper, Observation, Outline, Sighting
from RadiomicsHCCLib.cases.case import Case, Exam
from RadiomicsHCCLib.cases.liver_segments import checked_segments
from RadiomicsHCCLib.cases.open_case import OpenCase, inside
from RadiomicsHCCLib.cases.study import age_in_study, study_of
from RadiomicsHCCLib.criteria.answers import Answer, BenignCall, Status
from RadiomicsHCCLib.criteria.growth import DatedSize
from RadiomicsHCCLib.criteria.laboratory import Analyte, LabValue
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.volumes import require_inside
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Agent, Modality, Phase

BREATHING_MOTION_MM = 15.0
_CT_PHASES = (Phase.PRECONTRAST, *POSTCONTRAST_PHASES[:3], Phase.UNASSIGNED)


def possible_phases(modality: Modality | None) -> tuple[Phase, ...]:
    return _CT_PHASES if modality is Modality.CT else tuple(Phase)


def exam_warnings(folder: Path, case: Case, exam: Exam) -> Iterator[str]:
    """Yield what the reader should settle, or know, before reading this exam of the case in `folder`."""
    if missing := [image.id for image in exam.images if not inside(folder, image.file).is_file()]:
        yield f"The files of {', '.join(missing)} are missing. Import the {exam.label} into this case again."
    if exam.modality is None:
        yield "The files do not say whether this is CT or MRI. Set it."
    if undated := sum(each.date is None for each in case.exams):
        yield f"{undated} of this case's exams lack a date, and so take no part in growth. Set it for each."
    for image in exam.images:
        if image.phase is Phase.UNASSIGNED and not image.phase_confirmed:
            yield f"{image.description} has no phase until you choose one. {image.proposal.reason}"
        yield from (f"{image.description}: {note}" for note in image.notes)


def assign_phase(opened: OpenCase, image_id: str, phase: Phase) -> OpenCase:
    exam = opened.case.exam_of(image_id)
    if phase not in possible_phases(exam.modality):
        raise InputError(f"CT has no {phase.label} phase.")
    images = tuple(
        replace(image, phase=phase, phase_confirmed=True) if image.id == image_id else image for image in exam.images
    )
    return correct_exam(opened, exam.id, images=images)


def correct_exam(opened: OpenCase, exam_id: str, **changes: Any) -> OpenCase:
    exam = opened.case.exam(exam_id)
    if changes.get("modality", exam.modality) is not exam.modality:
        if exam.is_dicom:
            raise InputError(f"The DICOM headers say that this is the {exam.label}.")
        changes.setdefault("agent", Agent.IODINATED if changes["modality"] is Modality.CT else None)
    return replace(opened, case=opened.case.with_exam(replace(exam, **changes)))


def answer_patient(opened: OpenCase, exam_id: str, **answers: Any) -> OpenCase:
    if answers.get("age_years") and study_of(opened.folder):
        answers["age_years"] = age_in_study(answers["age_years"])
    exam, stored, carried = (
        opened.case.exam(exam_id),
        dict(opened.annotations.patient),
        dict(opened.annotations.carried),
    )
    given = history.given_patient_answers(opened, exam)
    if exam_id not in stored:
        carried[exam_id] = frozenset(name for name in history.LASTING_ANSWERS if getattr(given, name))
    carried[exam_id] = carried.get(exam_id, frozenset()).difference(answers)
    stored[exam_id] = replace(given, **answers)
    # A lasting answer, and its correction, reach each later exam up to the first that has an answer of its own.
    changed = {name: answers[name] for name in history.LASTING_ANSWERS if name in answers}
    changed = {name: value for name, value in changed.items() if value != getattr(given, name)}
    for later in (
        each.id for each in opened.case.by_date if each.id in stored and exam in opened.case.exams_before(each)
    ):
        names = carried.get(later, frozenset())
        changed = {name: value for name, value in changed.items() if name in names or not getattr(stored[later], name)}
        stored[later] = replace(stored[later], **changed)
        carried[later] = frozenset(name for name in names.union(changed) if getattr(stored[later], name))
    carried = {key: names for key, names in carried.items() if names}
    return replace(opened, annotations=replace(opened.annotations, patient=stored, carried=carried))


def set_laboratory_value(opened: OpenCase, exam_id: str, analyte: Analyte, value: LabValue | None) -> OpenCase:
    values = history.patient_answers(opened, opened.case.exam(exam_id)).laboratory | {analyte: value}
    return answer_patient(opened, exam_id, laboratory={name: values[name] for name in Analyte if values.get(name)})


def add_observation(opened: OpenCase, exam_id: str) -> tuple[OpenCase, int]:
    number = opened.annotations.next_number
    read = opened.annotations.with_observation(Observation(number, "", {exam_id: Sighting()}))
    return replace(opened, annotations=read), number


def change_observation(opened: OpenCase, number: int, **changes: Any) -> OpenCase:
    changed = replace(opened.annotations.observation(number), **changes)
    return replace(opened, annotations=opened.annotations.with_observation(changed))


def set_liver_segments(opened: OpenCase, number: int, segments: str) -> OpenCase:
    """Store the Couinaud segments that the observation lies in, given as in "VII", "V/VI" or "4a,8"."""
    return change_observation(opened, number, liver_segment=checked_segments(segments))


def change_sighting(opened: OpenCase, number: int, exam_id: str, **changes: Any) -> OpenCase:
    observation = opened.annotations.observation(number)
    sightings = observation.sightings | {exam_id: replace(observation.on(exam_id), **changes)}
    return change_observation(opened, number, sightings=sightings)


def remove_sighting(opened: OpenCase, number: int, exam_id: str) -> OpenCase:
    """Remove an observation from one exam. It is deleted altogether once no exam has it."""
    sightings = {key: each for key, each in opened.annotations.observation(number).sightings.items() if key != exam_id}
    return change_observation(opened, number, sightings=sightings) if sightings else remove_observation(opened, number)


def remove_observation(opened: OpenCase, number: int) -> OpenCase:
    return replace(
        opened, annotations=opened.annotations.without_observation(opened.annotations.observation(number).number)
    )


def answer(opened: OpenCase, number: int, exam_id: str, **answers: Any) -> OpenCase:
    sighting = opened.sighting(number, exam_id)
    changed = replace(sighting.answers, **answers)
    # A typed viable size replaces the caliper, which would otherwise stand beside a number that is not its length.
    caliper = sighting.viable_caliper if changed.viable_size_mm == sighting.answers.viable_size_mm else None
    return change_sighting(opened, number, exam_id, answers=changed, viable_caliper=caliper)


def answer_as_usual(opened: OpenCase, number: int, exam_id: str) -> OpenCase:
    """Give the opening questions that are still unanswered their usual answers. Treatment and proof carry over."""
    observation = opened.annotations.observation(number)
    earlier = history.earlier_sightings(opened, observation, opened.case.exam(exam_id))
    statuses = [Status.UNTREATED, *(old.answers.status for _, old in earlier if old.answers.status)]
    usual = {"status": statuses[-1], "categorizable": True, "tumor_in_vein": Answer.NO, "benign_call": BenignCall.NONE}
    given = history.sighting_on(opened, observation, opened.case.exam(exam_id)).answers
    return answer(opened, number, exam_id, **{name: usual[name] for name in usual if getattr(given, name) is None})


def caliper_size_mm(opened: OpenCase, caliper: Caliper) -> float:
    """Return a caliper's length as a size, after checking that it has one and lies inside its image."""
    exam = opened.case.exam_of(caliper.image)
    name = f"the {opened.case.image(caliper.image).phase.label} image of the {exam.label}"
    for point in (caliper.start, caliper.end):
        require_inside(opened.on_disk(caliper.image), point, name)
    size_mm = rounded_size(caliper.length_mm)
    if not size_mm:
        raise InputError("The caliper has no length. Place its two ends on opposite edges of the observation.")
    return size_mm


def measure(opened: OpenCase, number: int, caliper: Caliper) -> OpenCase:
    """Store a caliper, and its length as the size. It must lie on an original image, never a registered copy."""
    exam, size_mm = opened.case.exam_of(caliper.image), caliper_size_mm(opened, caliper)
    outline = opened.sighting(number, exam.id).outline
    if outline and outline.accepted_digest and not lies_at(opened, outline, caliper):
        outline = replace(outline, accepted_digest="")
    return change_sighting(opened, number, exam.id, caliper=caliper, size_mm=size_mm, outline=outline)


def lies_at(opened: OpenCase, outline: Outline, caliper: Caliper) -> bool:
    """Whether the outline comes near the caliper's middle; on another image, breathing may have moved it."""
    if opened.outline_digest(outline) is None:
        return False
    patch = opened.patch(outline)
    points = patch.grid.to_points(np.argwhere(patch.voxels) + patch.start)
    reach_mm = caliper.length_mm / 2 + (0 if outline.image == caliper.image else BREATHING_MOTION_MM)
    return bool(np.linalg.norm(points - caliper.centre, axis=1).min() <= reach_mm)


def state_size(opened: OpenCase, number: int, exam_id: str, size_mm: float) -> OpenCase:
    """Store a size in mm without a caliper. A size of 0 says that the observation is not there."""
    changes: dict[str, Any] = {"size_mm": rounded_size(size_mm), "caliper": None}
    if not changes["size_mm"]:
        changes["outline"] = None
    return change_sighting(opened, number, exam_id, **changes)


def add_outside_size(
    opened: OpenCase, number: int, exam_id: str, date: datetime.date, size_mm: float, comparable: bool
) -> OpenCase:
    exam = opened.case.exam(exam_id)
    if exam.date is None or date >= exam.date:
        raise InputError(f"{date} is not before the {exam.label}.")
    opened = remove_outside_size(opened, number, date)
    sizes = (*opened.annotations.observation(number).outside_sizes, DatedSize(date, rounded_size(size_mm), comparable))
    return change_observation(opened, number, outside_sizes=tuple(sorted(sizes, key=lambda size: size.date)))


def remove_outside_size(opened: OpenCase, number: int, date: datetime.date) -> OpenCase:
    sizes = opened.annotations.observation(number).outside_sizes
    return change_observation(opened, number, outside_sizes=tuple(size for size in sizes if size.date != date))


def merge_observations(opened: OpenCase, number: int, into: int) -> OpenCase:
    """Merge observation `number` into observation `into`, which is the same lesion on other exams."""
    kept, merged = opened.annotations.observation(into), opened.annotations.observation(number)
    if both := kept.sightings.keys() & merged.sightings.keys():
        exam = opened.case.exam(min(both))
        raise InputError(
            f"Observations {into} and {number} are both on the {exam.label}, so they cannot be one lesion."
        )
    treatments = tuple(
        replace(each, observations=each.observations | {into}) if number in each.observations else each
        for each in opened.annotations.treatments
    )
    return change_observation(
        remove_observation(replace(opened, annotations=replace(opened.annotations, treatments=treatments)), number),
        into,
        liver_segment=kept.liver_segment or merged.liver_segment,
        sightings=kept.sightings | merged.sightings,
        outside_sizes=kept.outside_sizes + merged.outside_sizes,
    )
