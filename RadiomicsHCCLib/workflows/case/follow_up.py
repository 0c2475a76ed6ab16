"""Following observations from a prior exam to the one being read."""

import math
from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.annotations import Observation
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.result import Quality
from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case import aligning
from RadiomicsHCCLib.workflows.case.aligning import Spot

MATCH_TOLERANCE_MM = 10.0
_OVERVIEW_RADIUS_MM = 30.0


@dataclass(frozen=True)
class ProposedMatch:
    number: int
    earlier_number: int
    distance_mm: float


@dataclass(frozen=True)
class Alignment:
    """How an exam and its prior line up around one observation, or around their middle if none is chosen."""

    spot: Spot
    focus: Point  # where to look, on the exam's reference image
    shifts: dict[str, Point]  # by image: what brings its spot to the focus. A shift changes no size.
    quality: Quality | None  # None until the prior is registered
    proposal: ProposedMatch | None


def align(
    opened: OpenCase, exam: Exam, prior: Exam | None, number: int | None, progress: Progress = silent
) -> Alignment:
    progress(0, "Finding the spot on each image")
    observation = opened.annotations.observation(number) if number else Observation(0)
    spot = locate(opened, observation, exam, prior)
    focus, anchors = _anchors(opened, observation, exam, prior, spot)
    shifts = {
        image.id: aligning.as_point(np.subtract(focus, aligning.from_reference(opened, image.id, point)))
        for each, point in anchors
        for image in each.images
    }
    proposal = propose_match(opened, observation, exam, prior, spot) if prior else None
    return Alignment(spot, focus, shifts, prior_quality(opened, exam, prior), proposal)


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
    measured = _place(opened, observation, prior)
    here, there = spot.here, measured[0] if measured else spot.there
    rough = np.subtract(_middle(opened, prior), _middle(opened, exam)) + aligning.nudge_of(opened, exam, prior)
    if here is None:
        assert there is not None
        here = aligning.as_point(there - rough)
    return here, [(exam, here), (prior, there or aligning.as_point(here + rough))]


def _middle(opened: OpenCase, exam: Exam) -> Point:
    image = opened.blank(exam.reference_image.id)
    return image.TransformIndexToPhysicalPoint([length // 2 for length in image.GetSize()])
