"""The key images of an exam's observations: an overview, the same spot in every phase, and the exam before."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases.annotations import Caliper, Outline
from RadiomicsHCCLib.cases.history import Visit
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid
from RadiomicsHCCLib.imaging.grouping import group_by
from RadiomicsHCCLib.imaging.volumes import open_volume
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports import pictures
from RadiomicsHCCLib.reports.exam import ExamReport
from RadiomicsHCCLib.reports.observation import ObservationReport, size_words
from RadiomicsHCCLib.reports.pictures import KeyImage, PicturePlane
from RadiomicsHCCLib.segmentation.threads import Threads
from RadiomicsHCCLib.terms import Phase, Point
from RadiomicsHCCLib.workflows.case import aligning, illustrating, subtracting
from RadiomicsHCCLib.workflows.case.breathing import shift_between
from RadiomicsHCCLib.workflows.case.series import Series, series_of
from RadiomicsHCCLib.workflows.case.windows import Window, window_of

KEY_PIXELS = 448
MOST_AT_FULL_SIZE = 6
_NARROWEST_MM = 100.0


@dataclass(frozen=True, eq=False)
class _View:
    """A picture that is still to be drawn."""

    series: Series
    caption: str
    around: Caliper  # which may lie on another image of the exam
    width_mm: float | None  # None for the whole slice
    label: str = ""
    outline: Outline | None = None


def key_images(report: ExamReport, progress: Progress = silent) -> dict[int, list[KeyImage]]:
    """Return the pictures of each observation, by its number."""
    opened, series = report.opened, series_of(report.opened)
    views = {
        each.observation.number: [
            view
            for view in _views(opened, series, each)
            if opened.has_file(view.series.image.id) and opened.has_file(view.around.image)
        ]
        for each in report.observations
    }
    # Slicer sends a PACS only uncompressed pictures. At half the size, a close-up is still finer than most scans.
    pixels = KEY_PIXELS if sum(map(bool, views.values())) <= MOST_AT_FULL_SIZE else KEY_PIXELS // 2
    # Series by series, since an MRI has more volumes than are kept in memory.
    groups = group_by([view for each in views.values() for view in each], lambda view: view.series.id)
    drawn: dict[_View, KeyImage | None] = {}
    with Threads() as threads:
        for index, group in enumerate(groups):
            progress(index / len(groups), "Drawing key images")
            one = group[0].series
            image = (
                open_volume(subtracting.path_of(opened, one.subtraction)) if one.subtraction else opened.on_disk(one.id)
            )
            draw = partial(_draw, opened, image=image, window=_window(opened, one), pixels=pixels)
            drawn |= zip(group, threads.starmap(draw, zip(group)), strict=True)
    return {number: list(filter(None, map(drawn.get, each))) for number, each in views.items()}


def _window(opened: OpenCase, series: Series) -> Window:
    """The window that the views open with, which the phases of an MRI share so that enhancement can be seen."""

    def voxels(image_id: str) -> np.ndarray:
        return sitk.GetArrayFromImage(opened.image(image_id if opened.has_file(image_id) else series.id))

    return window_of(opened, series, voxels).standard


def _views(opened: OpenCase, series: Mapping[str, Series], report: ObservationReport) -> Iterator[_View]:
    *earlier, now = ((visit, visit.sighting.caliper or visit.sighting.viable_caliper) for visit in report.visits)
    visit, caliper = now
    before = next(((each, old) for each, old in reversed(earlier) if old), None)
    # One scale for all, so that growth can be seen.
    width_mm = max(_NARROWEST_MM, *(1.8 * each.length_mm if each else 0 for each in (caliper, before and before[1])))
    if caliper:
        yield _View(series[caliper.image], "Overview", caliper, None)
        yield from _phases(opened, series, visit, caliper, width_mm)
    if before:
        prior = _measured(opened, series, *before, width_mm)
        yield replace(prior, caption=f"Prior, {before[0].exam.date}: {prior.caption}")


def _phases(
    opened: OpenCase, series: Mapping[str, Series], visit: Visit, caliper: Caliper, width_mm: float
) -> Iterator[_View]:
    exam, outline = visit.exam, visit.sighting.outline
    shown = {image.id for phase in Phase if phase is not Phase.UNASSIGNED and (image := exam.image_of(phase))}
    shown |= {outline.image} if outline else set()
    calipers = list(dict.fromkeys(filter(None, (caliper, visit.sighting.viable_caliper))))
    for image in sorted(exam.images, key=lambda image: list(Phase).index(exam.phase_of(image))):
        if drawn := [each for each in calipers if each.image == image.id]:
            yield from (_measured(opened, series, visit, each, width_mm) for each in drawn)
        elif image.id in shown:
            own = outline if outline and outline.image == image.id else None
            yield _View(series[image.id], series[image.id].title, caliper, width_mm, outline=own)
    if (subtraction := subtracting.subtraction_of(opened, exam, Phase.ARTERIAL)) and subtraction.id in series:
        yield _View(series[subtraction.id], subtraction.label, caliper, width_mm)


def _measured(opened: OpenCase, series: Mapping[str, Series], visit: Visit, caliper: Caliper, width_mm: float) -> _View:
    outline = visit.sighting.outline
    own = outline if outline and outline.image == caliper.image else None
    place = str(illustrating.measured_on(opened, caliper)) if opened.has_file(caliper.image) else ""
    size = ("" if caliper == visit.sighting.caliper else "viable ") + size_words(rounded_size(caliper.length_mm))
    return _View(series[caliper.image], place, caliper, width_mm, size, own)


def _draw(opened: OpenCase, view: _View, image: AnyImage, window: Window, pixels: int) -> KeyImage | None:
    """Return None where the image does not cover the observation."""
    caliper = view.around
    axis = pictures.caliper_axis(opened.on_disk(caliper.image), caliper.start, caliper.end)
    centre = _same_spot(opened, caliper, view.series.image.id)
    if not Grid.of(image).contains(np.array(centre or caliper.centre)):
        return None
    if view.width_mm is None:
        plane = pictures.whole_slice(image, pixels, centre, axis)
    else:
        plane = PicturePlane(centre or caliper.centre, view.width_mm, pixels, axis)
    ends = (caliper.start, caliper.end) if view.series.id == caliper.image else None
    mask = opened.patch(view.outline).cropped() if view.outline else None
    is_unchecked = view.outline is not None and not opened.is_accepted(view.outline)
    remarks = {"not aligned": centre is None, "outline not accepted": is_unchecked}
    caption = "; ".join([view.caption, *(remark for remark, holds in remarks.items() if holds)])
    picture = pictures.key_image(plane, image, window, ends, view.label, mask)
    return KeyImage(picture, caption[0].upper() + caption[1:], plane.orientation)


def _same_spot(opened: OpenCase, caliper: Caliper, image_id: str) -> Point | None:
    """Return where the caliper's middle lies on an image of its exam, or None if breathing cannot be allowed for."""
    if image_id == caliper.image:
        return caliper.centre
    others = {image_id, caliper.image} - {opened.case.exam_of(image_id).reference_image.id}
    if all(aligning.phase_registration(opened, each) for each in others):
        return aligning.from_reference(opened, image_id, aligning.to_reference(opened, caliper.image, caliper.centre))
    shift = shift_between(opened, caliper.image, image_id, caliper.centre, caliper.length_mm / 2)
    return shift and aligning.as_point(np.add(caliper.centre, shift))
