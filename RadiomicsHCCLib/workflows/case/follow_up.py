"""Following observations from a prior exam to the one being read."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.annotations import Caliper, Observation
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.criteria.answers import Answer, Status
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.framing import frame_liver
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.result import Quality
from RadiomicsHCCLib.segmentation.lesion_search import find_lesion
from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case import aligning, editing
from RadiomicsHCCLib.workflows.case.aligning import Spot
from RadiomicsHCCLib.workflows.case.breathing import shift_between

MATCH_TOLERANCE_MM = 10.0
_OVERVIEW_RADIUS_MM = 30.0
_LIKE_COVERAGE_MM = 60.0
# The search is asked for each time that an observation is selected. A changed file is another `ImageFile`.
_find_lesion = lru_cache(maxsize=256)(find_lesion)


@dataclass(frozen=True)
class ProposedMatch:
    number: int
    earlier_number: int
    distance_mm: float


class Followed(NamedTuple):
    """Where an observation lies on both exams, with the match or else the caliper that is proposed for it."""

    spot: Spot
    proposal: ProposedMatch | None
    caliper: Caliper | None


@dataclass(frozen=True)
class Alignment:
    """How an exam and its prior line up around one observation, or around their middle if none is chosen."""

    spot: Spot
    focus: Point  # where to look, on the exam's reference image
    shifts: dict[str, Point]  # by image: what brings its spot to the focus. A shift changes no size.
    quality: Quality | None  # None until the prior is registered
    proposal: ProposedMatch | None
    caliper: Caliper | None = None  # proposed for whichever of the two exams lacks a size


def align(
    opened: OpenCase, exam: Exam, prior: Exam | None, number: int | None, progress: Progress = silent
) -> Alignment:
    progress(0, "Finding the spot on each image")
    observation = opened.annotations.observation(number) if number else Observation(0)
    spot, proposal, caliper = follow(opened, observation, exam, prior)
    # The views go to a proposed caliper as they would to a stored one.
    shown = (
        editing.measure(opened, observation.number, caliper).annotations.observation(observation.number)
        if caliper
        else observation
    )
    focus, anchors = _anchors(opened, shown, exam, prior, spot)
    shifts = {
        image.id: aligning.as_point(np.subtract(focus, aligning.from_reference(opened, image.id, point)))
        for each, point in anchors
        for image in each.images
    }
    return Alignment(spot, focus, shifts, prior_quality(opened, exam, prior), proposal, caliper)


def follow(opened: OpenCase, observation: Observation, exam: Exam, prior: Exam | None) -> Followed:
    spot = locate(opened, observation, exam, prior)
    proposal = propose_match(opened, observation, exam, prior, spot) if prior else None
    caliper = propose_caliper(opened, observation, exam, prior, spot) if prior and not proposal else None
    return Followed(spot, proposal, caliper)


def prior_quality(opened: OpenCase, exam: Exam, prior: Exam | None) -> Quality | None:
    registration = aligning.stored_registration(opened, *aligning.reference_pair(exam, prior)) if prior else None
    return registration.quality if registration else None


def locate(opened: OpenCase, observation: Observation, exam: Exam, prior: Exam | None) -> Spot:
    here = _place(opened, observation, exam)
    if here is None and prior and (there := _place(opened, observation, prior)):
        return aligning.spot_from_prior(opened, exam, prior, *there)
    if here is None:
        here = _middle(opened, exam), _OVERVIEW_RADIUS_MM
    return aligning.spot_on_prior(opened, exam, prior, *here) if prior else Spot(here[0], None, "")


def propose_match(
    opened: OpenCase, observation: Observation, exam: Exam, prior: Exam, spot: Spot
) -> ProposedMatch | None:
    """Propose the prior's nearest unmatched observation as the same lesion. Only the reader can confirm it."""
    place = _place(opened, observation, exam)
    if place is None or spot.there is None or history.earlier_sightings(opened, observation, exam):
        return None
    proposals = []
    for earlier in opened.annotations.observations:
        if exam.id not in earlier.sightings and (old := _place(opened, earlier, prior)):
            distance_mm = math.dist(spot.there, old[0])
            if distance_mm <= max(MATCH_TOLERANCE_MM, place[1], old[1]):
                proposals.append(ProposedMatch(observation.number, earlier.number, distance_mm))
    return min(proposals, key=lambda proposal: proposal.distance_mm, default=None)


def propose_caliper(opened: OpenCase, observation: Observation, exam: Exam, prior: Exam, spot: Spot) -> Caliper | None:
    """Measure an observation that has a caliper on one of two registered exams on the other, for the reader to check.

    It is sought on the same phase, and there is no proposal where that exam lacks the phase or shows nothing like it.
    """
    now, before = observation.on(exam.id), observation.on(prior.id)
    known, other, near = (
        (now.caliper, prior, spot.there) if before.size_mm is None else (before.caliper, exam, spot.here)
    )
    if known is None or near is None or observation.on(other.id).size_mm is not None:
        return None
    known_exam, radius_mm = opened.case.exam_of(known.image), known.length_mm / 2
    image = other.image_of(known_exam.phase_of(opened.case.image(known.image)))
    if image is None or not opened.has_file(image.id):
        return None
    # The exams are registered by their reference images, and the breath may differ from those to any other phase.
    near = aligning.as_point(
        near + _breathing(opened, known.image, known_exam.reference_image.id, known.centre, radius_mm)
    )
    near = aligning.from_reference(opened, image.id, near)
    near = aligning.as_point(near + _breathing(opened, other.reference_image.id, image.id, near, radius_mm))
    ends = _find_lesion(opened.on_disk(known.image), known.start, known.end, opened.on_disk(image.id), near)
    return Caliper(image.id, *ends) if ends else None


def require_proposed_caliper(opened: OpenCase, exam: Exam, prior: Exam | None, number: int) -> Caliper:
    if caliper := follow(opened, opened.annotations.observation(number), exam, prior).caliper:
        return caliper
    raise InputError(
        f"No caliper is proposed for observation {number}. That needs a registered prior, a caliper on one of the two "
        "exams, no size on the other, and a lesion there that clearly looks alike."
    )


def _breathing(opened: OpenCase, from_id: str, to_id: str, point: Point, radius_mm: float) -> np.ndarray:
    """The shift in mm between a phase and its reference image, in either order, unless they have been aligned."""
    if from_id == to_id or any(aligning.phase_registration(opened, each) for each in (from_id, to_id)):
        return np.zeros(3)
    return np.array(shift_between(opened, from_id, to_id, point, radius_mm) or (0.0, 0.0, 0.0))


def accept_caliper(opened: OpenCase, exam: Exam, number: int, caliper: Caliper, as_mass: bool = False) -> OpenCase:
    """Store a proposed caliper. With `as_mass`, the reader also says that on `exam` it is certainly a mass."""
    opened = editing.measure(opened, number, caliper)
    return editing.answer(opened, number, exam.id, is_mass=Answer.YES) if as_mass else opened


def would_ask_if_mass(opened: OpenCase, exam: Exam, number: int, caliper: Caliper) -> bool:
    """Whether this caliper would give threshold growth but for the open question whether the observation is a mass."""
    opened = editing.state_size(opened, number, opened.case.exam_of(caliper.image).id, caliper.length_mm)
    findings = history.findings(opened, opened.annotations.observation(number), exam)
    return findings.growth.threshold is None and findings.answers.status is not Status.TREATED


def _place(opened: OpenCase, observation: Observation, exam: Exam) -> tuple[Point, float] | None:
    """Return the observation's centre on the exam's reference image and its radius in mm, if it has a position."""
    sighting = observation.on(exam.id)
    if (caliper := sighting.caliper) is None:
        return (sighting.marked_at, MATCH_TOLERANCE_MM) if sighting.marked_at else None
    return aligning.to_reference(opened, caliper.image, caliper.centre), caliper.length_mm / 2


def _anchors(
    opened: OpenCase, observation: Observation, exam: Exam, prior: Exam | None, spot: Spot
) -> tuple[Point, list[tuple[Exam, Point]]]:
    """Return the focus, and each exam's point to show there. Without a match or caliper, their centres line up."""
    if prior is None:
        assert spot.here is not None
        return spot.here, [(exam, spot.here)]
    now, before = _place(opened, observation, exam), _place(opened, observation, prior)
    here, there = now[0] if now else spot.here, before[0] if before else spot.there
    if here and there:
        return here, [(exam, here), (prior, there)]
    rough = _rough_shift(opened, exam, prior) + aligning.nudge_of(opened, exam, prior)
    if here is None:
        assert there is not None
        here = aligning.as_point(there - rough)
    return here, [(exam, here), (prior, there or aligning.as_point(here + rough))]


def _rough_shift(opened: OpenCase, exam: Exam, prior: Exam) -> np.ndarray:
    """From the exam's liver to the prior's, without a registration.

    The liver's level is found only roughly, so two scans of about one length are lined up by their middle slices.
    """
    centres, spans = [], []
    for each in (exam, prior):
        image = opened.image(each.reference_image.id)
        centres.append(frame_liver(sitk.GetArrayViewFromImage(image), Grid.of(image), each.modality).centre)
        spans.append(Grid.of(image).field_of_view[:, 2])
    shift = np.subtract(centres[1], centres[0])
    if abs(np.ptp(spans[1]) - np.ptp(spans[0])) <= _LIKE_COVERAGE_MM:
        shift[2] = _middle(opened, prior)[2] - _middle(opened, exam)[2]
    return shift


def _middle(opened: OpenCase, exam: Exam) -> Point:
    grid = opened.grid(exam.reference_image.id)
    return aligning.as_point(grid.to_points(np.array(grid.shape) // 2))
