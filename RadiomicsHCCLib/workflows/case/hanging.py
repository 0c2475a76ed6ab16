"""Which images a reader sees side by side."""

from RadiomicsHCCLib.cases.annotations import Observation
from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.reports.pictures import acquired_axis
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case.aligning import DYNAMIC_PHASES

_USUAL_COLUMNS = 4
_MOST_COLUMNS = 6


def images_to_hang(
    opened: OpenCase, exam: Exam, prior: Exam | None, number: int | None, asked_for: str | None
) -> list[list[str]]:
    """Return the images to display: a row for the exam, and a row for its prior, which is empty if there is none."""
    observation = opened.annotations.observation(number) if number else Observation(0)
    return [_row(exam, observation, asked_for), _row(prior, observation, None) if prior else []]


def acquired_plane(opened: OpenCase, image_id: str) -> str:
    """The plane that the image's slices lie nearest to: "Sagittal", "Coronal" or "Axial"."""
    return ("Sagittal", "Coronal", "Axial")[acquired_axis(opened.blank(image_id))]


def _is_passed_over(exam: Exam, image: CaseImage) -> bool:
    return image.phase is not Phase.UNASSIGNED and image is not exam.image_of(exam.phase_of(image))


def _row(exam: Exam, observation: Observation, asked_for: str | None) -> list[str]:
    row = [image.id for phase in DYNAMIC_PHASES if (image := exam.image_of(phase))]
    # Of several images of a phase, the one that would be measured comes first.
    others = sorted(exam.images, key=lambda image: _is_passed_over(exam, image))
    row += [image.id for image in others if image.id not in row][: max(_USUAL_COLUMNS - len(row), 0)]
    sighting = observation.on(exam.id)
    needed = [
        each for each in (*(mark.image for mark in (sighting.caliper, sighting.outline) if mark), asked_for) if each
    ]
    row = list(dict.fromkeys([*row, *needed]))
    spare = [image for image in row if image not in needed][: max(len(row) - _MOST_COLUMNS, 0)]
    return [image for image in row if image not in spare]
