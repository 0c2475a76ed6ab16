"""The pictures of a case that the panel and the report show."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from PIL import Image

from RadiomicsHCCLib.cases.annotations import Caliper, Sighting
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.history import Visit
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports import pictures
from RadiomicsHCCLib.reports.charts import Tick, line_chart
from RadiomicsHCCLib.reports.observation import MeasuredOn, ObservationReport, sizes_words
from RadiomicsHCCLib.reports.page import Figure, Figures
from RadiomicsHCCLib.reports.pictures import PicturePlane, png
from RadiomicsHCCLib.terms import Phase, Point
from RadiomicsHCCLib.workflows.case import aligning, enhancing, follow_up

CHECK_PIXELS = 300
_KEY_PIXELS = 420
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
    return {image_id: png(pictures.thumbnail(opened.image(image_id), exam.modality)) for image_id in present}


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
    here = plane.sample(opened.image(fixed_id))
    there = plane.sample(opened.image(moving_id), sitk.CompositeTransform([nudge, registration.transform]))
    return RegistrationCheck(
        pictures.grey(here, pictures.display_window(here, exam.modality)),
        pictures.grey(there, pictures.display_window(there, prior.modality)),
    )


def measured_on(opened: OpenCase, caliper: Caliper) -> MeasuredOn:
    """Say where a caliper was drawn. The DICOM image is cited only if the caliper lies in it, not across slices."""
    record, image = opened.case.image(caliper.image), opened.blank(caliper.image)
    start, end = (image.TransformPhysicalPointToContinuousIndex(point)[2] for point in (caliper.start, caliper.end))
    index = int(np.clip(np.floor((start + end) / 2 + 0.5), 0, image.GetDepth() - 1))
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


def report_figures(opened: OpenCase, report: ObservationReport) -> Figures:
    *earlier, now = report.visits
    caliper = now.sighting.caliper
    images = []
    if caliper:
        image = opened.image(caliper.image)
        close = _plane(opened, caliper, caliper.centre, caliper.length_mm)
        whole = pictures.whole_slice(image, _KEY_PIXELS, caliper.centre, close.cuts_axis)
        overview = pictures.key_image(whole, image, _window(opened, whole, caliper.image), (caliper.start, caliper.end))
        images = [Figure(png(overview), "Overview"), _measured(opened, now, caliper, caliper.length_mm)]
        for other in _companions(now):
            plane = _plane(opened, caliper, _same_spot(opened, caliper, other), caliper.length_mm)
            picture = pictures.key_image(
                plane, opened.image(other), _window(opened, plane, other), mask=_mask(opened, now.sighting, other)
            )
            images.append(Figure(png(picture), f"Same spot, {now.exam.phase_of(opened.case.image(other)).label}"))
    if measured := [(visit, visit.sighting.caliper) for visit in earlier if visit.sighting.caliper]:
        visit, old = measured[-1]
        images.append(_measured(opened, visit, old, (caliper or old).length_mm))
    curves = enhancing.enhancement(opened, report.observation.number, now.exam)
    charts = (curves and curves.chart(), timeline_chart(report))
    return Figures(images, [chart for chart in charts if chart])


def _companions(visit: Visit) -> list[str]:
    """The other images worth showing: the arterial phase (the portal, if that was measured), and the one outlined."""
    caliper, outline = visit.sighting.caliper, visit.sighting.outline
    shown = caliper.image if caliper else None
    contrast = [image.id for phase in (Phase.ARTERIAL, Phase.PORTAL) if (image := visit.exam.image_of(phase))]
    wanted = [*[each for each in contrast if each != shown][:1], *([outline.image] if outline else [])]
    return [each for each in dict.fromkeys(wanted) if each != shown]


def _measured(opened: OpenCase, visit: Visit, caliper: Caliper, scale_mm: float) -> Figure:
    plane = _plane(opened, caliper, caliper.centre, max(scale_mm, caliper.length_mm))
    mask = _mask(opened, visit.sighting, caliper.image)
    window, size = _window(opened, plane, caliper.image), sizes_words(visit.sighting)
    picture = pictures.key_image(plane, opened.image(caliper.image), window, (caliper.start, caliper.end), size, mask)
    unchecked = "; outline not accepted" if mask and not opened.is_accepted(visit.sighting.outline) else ""
    return Figure(png(picture), f"{visit.exam.date or 'No date'}, {measured_on(opened, caliper)}{unchecked}")


def _mask(opened: OpenCase, sighting: Sighting, image_id: str) -> sitk.Image | None:
    outline = sighting.outline
    return opened.mask(outline) if outline and outline.image == image_id else None


def _plane(opened: OpenCase, caliper: Caliper, centre: Point, size_mm: float) -> PicturePlane:
    axis = pictures.caliper_axis(opened.image(caliper.image), caliper.start, caliper.end)
    return PicturePlane(centre, max(100, 2 * size_mm), _KEY_PIXELS, axis)


def _window(opened: OpenCase, plane: PicturePlane, image_id: str) -> tuple[float, float]:
    return pictures.display_window(plane.sample(opened.image(image_id)), opened.case.exam_of(image_id).modality)


def _same_spot(opened: OpenCase, caliper: Caliper, image_id: str) -> Point:
    return aligning.from_reference(opened, image_id, aligning.to_reference(opened, caliper.image, caliper.centre))
