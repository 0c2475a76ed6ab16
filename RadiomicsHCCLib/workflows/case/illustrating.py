"""The pictures of a case that the panel and the report show."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from PIL import Image

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.imaging.probe import nearest_slice
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports import pictures
from RadiomicsHCCLib.reports.charts import Tick, line_chart
from RadiomicsHCCLib.reports.observation import MeasuredOn, ObservationReport
from RadiomicsHCCLib.reports.page import Figure
from RadiomicsHCCLib.reports.pictures import PicturePlane, png
from RadiomicsHCCLib.workflows.case import aligning, follow_up

CHECK_PIXELS = 300
_CHECK_WIDTH_MM = 220.0


@dataclass(frozen=True)
class RegistrationCheck:
    """The same slice of an exam and of its registered prior."""

    current: Image.Image
    prior: Image.Image

    def picture(self, share_of_prior: float, as_checkerboard: bool) -> bytes:
        if as_checkerboard:
            return png(pictures.checkerboard(self.current, self.prior))
        return png(pictures.faded(self.current, self.prior, share_of_prior))


def thumbnails(opened: OpenCase, exam: Exam, progress: Progress = silent) -> dict[str, bytes]:
    progress(0, "Making thumbnails")
    present = [image.id for image in exam.images if opened.has_file(image.id)]
    return {image_id: png(pictures.thumbnail(opened.on_disk(image_id), exam.modality)) for image_id in present}


def registration_check(
    opened: OpenCase, exam: Exam, prior: Exam, number: int | None, cuts_axis: int, progress: Progress = silent
) -> RegistrationCheck | None:
    fixed_id, moving_id = aligning.reference_pair(exam, prior)
    registration = aligning.stored_registration(opened, fixed_id, moving_id)
    if registration is None:
        return None
    progress(0, "Drawing the registration check")
    # A composite applies its last transform first.
    nudge = sitk.TranslationTransform(3, aligning.nudge_of(opened, exam, prior))
    plane = PicturePlane(follow_up.align(opened, exam, prior, number).focus, _CHECK_WIDTH_MM, CHECK_PIXELS, cuts_axis)
    here = plane.sample(opened.on_disk(fixed_id))
    there = plane.sample(opened.image(moving_id), sitk.CompositeTransform([nudge, registration.transform]))
    return RegistrationCheck(
        pictures.grey(here, pictures.display_window(here, exam.modality)),
        pictures.grey(there, pictures.display_window(there, prior.modality)),
    )


def measured_on(opened: OpenCase, caliper: Caliper) -> MeasuredOn:
    """Say where a caliper was drawn. The DICOM image is cited only if the caliper lies in it, not across slices."""
    record, grid = opened.case.image(caliper.image), opened.grid(caliper.image)
    start, end = grid.to_indices(np.array([caliper.start, caliper.end]))[:, 0].tolist()
    index = int(np.clip(nearest_slice((start + end) / 2), 0, grid.shape[0] - 1))
    return MeasuredOn(record, record.slices[index] if record.slices and abs(start - end) <= 1 else None)


def timeline_chart(report: ObservationReport) -> Figure | None:
    now = report.visits[-1].exam.date
    points = [(visit.exam.date, visit.sighting.size_mm, report.category_on(visit) or "") for visit in report.visits]
    points += [(size.date, size.size_mm, "outside") for size in report.observation.outside_sizes]
    dated = sorted(
        (date, size, note) for date, size, note in points if now and date and date <= now and size is not None
    )
    if len(dated) < 2:
        return None
    ticks = [Tick(date.toordinal(), str(date), note) for date, _, note in dated]
    caption = "; ".join(" ".join(filter(None, row)) for row in report.timeline())
    return Figure(png(line_chart("Size, mm", ticks, {"": [size for _, size, _ in dated]})), caption)
