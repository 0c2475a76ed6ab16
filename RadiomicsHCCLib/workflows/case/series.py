"""All that can be put into a view, which is a case's images and its subtractions, and what each is called there."""

from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.probe import axis_along, nearest_slice
from RadiomicsHCCLib.reports.pictures import acquired_axis
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Phase, Point
from RadiomicsHCCLib.workflows.case import subtracting
from RadiomicsHCCLib.workflows.case.aligning import as_point
from RadiomicsHCCLib.workflows.case.subtracting import Subtraction

PLANES = ("Sagittal", "Coronal", "Axial")
"""By the patient axis that each cuts."""


@dataclass(frozen=True)
class Series:
    """`image` is the image itself or, for a subtraction, the one whose coordinates it has."""

    exam: Exam
    image: CaseImage
    subtraction: Subtraction | None = None

    @property
    def id(self) -> str:
        return (self.subtraction or self.image).id

    @property
    def phase(self) -> Phase | None:
        """The phase as the guidelines see it. A subtraction is none."""
        return None if self.subtraction else self.exam.phase_of(self.image)

    @property
    def short_name(self) -> str:
        if self.subtraction is None:
            return self.exam.phase_of(self.image).short_label
        return f"{self.subtraction.phase.short_label} subtraction" if self.subtraction.phase else "subtraction"

    @property
    def title(self) -> str:
        """What the series shows, with its delay after the injection or its b-value."""
        if self.subtraction:
            source = next((each for each in self.exam.images if each.id == self.subtraction.source), None)
            parts = [self.subtraction.label, _delay(source) if source else ""]
        elif self.phase is Phase.UNASSIGNED:
            parts = ["unassigned", self.image.description, _delay(self.image)]
        elif self.phase is Phase.DIFFUSION:
            parts = ["diffusion", "" if self.image.b_value is None else f"b = {self.image.b_value:g}"]
        else:
            twins = self.exam.images_of(phase := self.exam.phase_of(self.image))
            name = f"{phase.label} {twins.index(self.image) + 1} of {len(twins)}" if twins[1:] else phase.label
            parts = [name, _delay(self.image) if phase in POSTCONTRAST_PHASES else ""]
        return ", ".join(filter(None, parts))

    def dated(self, current: Exam) -> str:
        """The exam's date. Any exam but the one that is being read says so, and names its modality if that differs."""
        date = str(self.exam.date or "no date")
        if self.exam.id == current.id:
            return date
        if self.exam.modality and self.exam.modality is not current.modality:
            date = f"{self.exam.modality.label} {date}"
        if self.exam.date and current.date and self.exam.date != current.date:
            return f"{'PRIOR' if self.exam.date < current.date else 'LATER'} {date}"
        return f"OTHER EXAM {date}"


def series_of(opened: OpenCase) -> dict[str, Series]:
    """Return every series of the case by its identifier, the latest exam's first."""
    found = []
    for exam in reversed(opened.case.by_date):
        found += [Series(exam, image) for image in exam.images]
        found += [
            Series(exam, opened.case.image(each.moves_with), each) for each in subtracting.subtractions(opened, exam)
        ]
    return {each.id: each for each in found}


def acquired_plane(opened: OpenCase, image_id: str) -> str:
    """The one of `PLANES` that the image's slices lie nearest to."""
    return PLANES[acquired_axis(opened.on_disk(image_id))]


@dataclass(frozen=True)
class SliceInView:
    """Which of a series' slices a view shows. `index` counts from 0.

    `step` leads from it to the next slice, and `offset` from the view's plane to it, both in LPS.
    """

    index: int
    count: int
    step: Point
    offset: Point
    words: str


def slice_in_view(series: Series, grid: Grid, acquired: str, point: Point, normal: Point) -> SliceInView:
    """An acquired slice goes by its DICOM series and image number, as in the report and in a PACS.

    `acquired` is the series' own plane, and `point` and `normal` give the view's.
    """
    across = axis_along(grid, normal)
    at, step = grid.to_indices(np.array(point))[across], grid.to_patient[:3, across]
    index, count = nearest_slice(at), grid.shape[across]
    plane, sources = PLANES[int(np.abs(normal).argmax())], () if series.subtraction else series.image.slices
    if not 0 <= index < count:
        words = "outside the series"
    elif plane != acquired:
        words = f"{plane.lower()} reformat"
    elif across == 0 and len(sources) == count and (source := sources[index]) and source.instance_number is not None:
        numbers = {"Se": source.series_number, "Im": source.instance_number, "Fr": source.frame_number}
        words = " ".join(f"{name} {number}" for name, number in numbers.items() if number is not None)
    else:
        words = f"{index + 1}/{count}"
    return SliceInView(index, count, as_point(step), as_point((index - at) * step), words)


def _delay(image: CaseImage) -> str:
    if image.seconds_after_injection is None or image.seconds_after_injection < 0:
        return f"at {image.acquired:%H:%M:%S}" if image.acquired else ""
    minutes, seconds = divmod(round(image.seconds_after_injection), 60)
    if minutes < 2:
        return f"{60 * minutes + seconds} s"
    return f"{minutes} min {seconds} s" if seconds else f"{minutes} min"
