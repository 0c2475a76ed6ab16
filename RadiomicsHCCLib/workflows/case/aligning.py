"""Registration within a case, and the same spot on every image.

Each exam has a reference image. Its other phases are registered to that, and so is a prior exam's reference image.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.match import match_point
from RadiomicsHCCLib.registration.result import (
    QUALITY_FILE,
    Quality,
    Registration,
    load_registration,
    save_registration,
)
from RadiomicsHCCLib.registration.side_by_side import Pair, register_all
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Phase, Point

DYNAMIC_PHASES = (Phase.PRECONTRAST, *POSTCONTRAST_PHASES)
_NO_NUDGE = (0.0, 0.0, 0.0)


@dataclass(frozen=True)
class Spot:
    """One place on the reference images of an exam and its prior. Without a match, one of the two is None."""

    here: Point | None
    there: Point | None
    reason: str


def stored_registration(opened: OpenCase, fixed_id: str, moving_id: str) -> Registration | None:
    folder = opened.registration_folder(fixed_id, moving_id)
    return load_registration(folder) if (folder / QUALITY_FILE).exists() else None


def register_images(opened: OpenCase, fixed_id: str, moving_id: str, progress: Progress = silent) -> Registration:
    return register_pairs(opened, [(fixed_id, moving_id)], progress)[0]


def register_pairs(opened: OpenCase, pairs: Sequence[Pair], progress: Progress = silent) -> list[Registration]:
    """Register pairs of the case's images side by side, and store each result as soon as it is known.

    One that is stored and passed its checks is reused.
    """
    found = {pair: each for pair in pairs if (each := _holding(opened, pair))}

    def store(pair: Pair, registration: Registration) -> None:
        found[pair] = registration
        if not _holding(opened, pair):  # Another process may have been quicker, and its readers rely on the files.
            save_registration(registration, opened.registration_folder(*pair))

    if wanted := [pair for pair in dict.fromkeys(pairs) if pair not in found]:
        register_all({name: opened.on_disk(name) for pair in wanted for name in pair}, wanted, store, progress)
    return [found[pair] for pair in pairs]


def _holding(opened: OpenCase, pair: Pair) -> Registration | None:
    registration = stored_registration(opened, *pair)
    return registration if registration and registration.quality.ok else None


def register_prior(opened: OpenCase, exam: Exam, prior: Exam, progress: Progress = silent) -> Quality:
    return register_images(opened, *reference_pair(exam, prior), progress).quality


def align_phases(
    opened: OpenCase, exam: Exam, progress: Progress = silent, prior: Exam | None = None
) -> dict[str, Quality]:
    """Register each dynamic phase to the reference image, and return each phase's quality by image.

    A `prior` is registered at the same time, which is quicker than afterwards.
    """
    pairs = phase_pairs(exam)
    found = register_pairs(opened, [*pairs, reference_pair(exam, prior)] if prior else pairs, progress)
    return {image_id: each.quality for (_, image_id), each in zip(pairs, found, strict=False)}


def phase_pairs(exam: Exam) -> list[Pair]:
    return [(exam.reference_image.id, image.id) for image in _other_phases(exam)]


def aligned_phases(opened: OpenCase, exam: Exam) -> tuple[int, int]:
    """Return how many of the other dynamic phases are registered to the reference image, and how many there are."""
    others = _other_phases(exam)
    return sum(phase_registration(opened, image.id) is not None for image in others), len(others)


def failures(opened: OpenCase, exam: Exam) -> list[str]:
    """Say what is wrong with each of the exam's phase registrations that failed its checks."""
    stored = {image: stored_registration(opened, exam.reference_image.id, image.id) for image in _other_phases(exam)}
    return [
        f"{image.phase.label}: {' '.join(each.quality.problems)}"
        for image, each in stored.items()
        if each and not each.quality.ok
    ]


def _other_phases(exam: Exam) -> list[CaseImage]:
    return [image for image in exam.images if image.phase in DYNAMIC_PHASES and image is not exam.reference_image]


def is_registered(opened: OpenCase, exam: Exam, prior: Exam) -> bool:
    return (opened.registration_folder(*reference_pair(exam, prior)) / QUALITY_FILE).exists()


def reference_pair(exam: Exam, prior: Exam) -> Pair:
    return exam.reference_image.id, prior.reference_image.id


def nudge_of(opened: OpenCase, exam: Exam, prior: Exam) -> Point:
    return opened.annotations.nudges.get("_".join(reference_pair(exam, prior)), _NO_NUDGE)


def set_nudge(opened: OpenCase, exam: Exam, prior: Exam, nudge: Point) -> OpenCase:
    nudges = opened.annotations.nudges | {"_".join(reference_pair(exam, prior)): nudge}
    return replace(opened, annotations=replace(opened.annotations, nudges=nudges))


def move_prior(opened: OpenCase, exam: Exam, prior: Exam, by: Point) -> OpenCase:
    """Make the prior appear moved `by` this vector (LPS, mm), by looking up each point on it the opposite way."""
    return set_nudge(opened, exam, prior, as_point(np.subtract(nudge_of(opened, exam, prior), by)))


def nudge_mm(opened: OpenCase, exam: Exam, prior: Exam) -> float:
    return float(np.linalg.norm(nudge_of(opened, exam, prior)))


def phase_registration(opened: OpenCase, image_id: str) -> Registration | None:
    """Return the registration from the exam's reference image to this one, if there is one that passed its checks."""
    return _holding(opened, (opened.case.exam_of(image_id).reference_image.id, image_id))


def from_reference(opened: OpenCase, image_id: str, point: Point) -> Point:
    registration = phase_registration(opened, image_id)
    return registration.transform.TransformPoint(point) if registration else point


def to_reference(opened: OpenCase, image_id: str, point: Point) -> Point:
    registration = phase_registration(opened, image_id)
    return _inverse(registration, point) if registration else point


def spot_on_prior(opened: OpenCase, exam: Exam, prior: Exam, here: Point, radius_mm: float) -> Spot:
    fixed_id, moving_id = reference_pair(exam, prior)
    registration = stored_registration(opened, fixed_id, moving_id)
    if registration is None:
        return Spot(here, None, "The exams are not registered yet.")
    match = match_point(registration, opened.on_disk(fixed_id), opened.on_disk(moving_id), here, radius_mm)
    there = match.point and as_point(np.add(match.point, nudge_of(opened, exam, prior)))
    return Spot(here, there, match.reason)


def spot_from_prior(opened: OpenCase, exam: Exam, prior: Exam, there: Point, radius_mm: float) -> Spot:
    registration = stored_registration(opened, *reference_pair(exam, prior))
    if registration is None:
        return Spot(None, there, "The exams are not registered yet.")
    here = _inverse(registration, as_point(np.subtract(there, nudge_of(opened, exam, prior))))
    spot = spot_on_prior(opened, exam, prior, here, radius_mm)
    if spot.there is None:
        return Spot(None, there, spot.reason)
    if np.linalg.norm(np.subtract(spot.there, there)) > 1:
        return Spot(None, there, "The registration gives this spot no single place on the later exam.")
    return spot


def _inverse(registration: Registration, target: Point) -> Point:
    """Invert the transform at a point by fixed-point iteration, which converges for a liver's small deformations."""
    point = np.array(target)
    for _ in range(50):
        point += 0.7 * (np.array(target) - registration.transform.TransformPoint(point.tolist()))
    return as_point(point)


def as_point(values: np.ndarray) -> Point:
    x, y, z = values.tolist()
    return x, y, z
