"""The DICOM objects of a report, each under UIDs that follow from its content."""

import datetime
import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from pydicom import Dataset
from pydicom.uid import UID

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.imaging.masks import seg_export
from RadiomicsHCCLib.imaging.masks.segment import common_grid
from RadiomicsHCCLib.progress import Progress, part
from RadiomicsHCCLib.reports import pictures
from RadiomicsHCCLib.reports.dicom.captures import secondary_capture
from RadiomicsHCCLib.reports.dicom.measurements import Lesion, PlacedCaliper, measurement_report
from RadiomicsHCCLib.reports.exam import ExamReport
from RadiomicsHCCLib.workflows.case import illustrating
from RadiomicsHCCLib.workflows.case.outlining import outline_volume_ml
from RadiomicsHCCLib.workflows.report import outlines
from RadiomicsHCCLib.workflows.report.key_images import key_images

_TIMES = ("InstanceCreation", "Content", "Series")


@dataclass
class Issued:
    """What was exported of an exam before. A PACS takes one UID for one content, so each content keeps its own."""

    times: dict[str, str] = field(default_factory=dict)  # when each object was first written, by its UID
    reports: list[tuple[str, str, str, str]] = field(default_factory=list)  # digest; class, series and instance UIDs


def _sheets(report: ExamReport, progress: Progress) -> dict[int, Dataset]:
    """A secondary capture for each observation that has key images, by its number."""
    images, captures = key_images(report, progress), {}
    header = seg_export.study_header(outlines.source_of(report.exam, outlines.dicom_images(report.exam)[0]))
    for each in report.observations:
        if own := images[each.observation.number]:
            title = f"{each.title}, {each.size}: {each.category_words or each.headline}"
            sheet = pictures.sheet(title, own, report.picture_notice)
            captures[each.observation.number] = secondary_capture(sheet, own[0].orientation, title, header)
    return captures


def build_objects(report: ExamReport, issued: Issued, progress: Progress) -> list[Dataset]:
    """Return the measurement report, the key images and the outlines, and record them in `issued`."""
    opened, exam = report.opened, report.exam
    captures = _sheets(report, part(progress, 0, 0.7))
    progress(0.7, "Writing the DICOM objects")
    for number, capture in enumerate(captures.values(), start=1):
        capture.InstanceNumber = number
    _identify(report, list(captures.values()), issued)
    segs: list[Dataset] = []
    segments: dict[int, tuple[Dataset, int]] = {}
    for image, own in outlines.segments_by_image(report).items():
        if outlines.has_dicom_source(image):
            segs.append(seg_export.build_seg(own, common_grid(own), outlines.source_of(exam, image)))
            _identify(report, segs[-1:], issued)
            segments |= {each.label: (segs[-1], number) for number, each in enumerate(own, start=1)}
    lesions = []
    for each in report.observations:
        number, sighting = each.observation.number, each.visits[-1].sighting
        outline = sighting.outline
        lesions.append(
            Lesion(
                report=each,
                tracking=outlines.tracking_of(opened, number),
                caliper=_placed(opened, sighting.caliper),
                viable_caliper=_placed(opened, sighting.viable_caliper),
                capture=captures.get(number),
                segment=segments.get(number),
                volume_ml=round(outline_volume_ml(opened, outline), 2)
                if outline and opened.is_accepted(outline)
                else None,
            )
        )
    others = [*captures.values(), *segs]
    evidence = _evidence(exam, lesions) | {each.SOPInstanceUID: each for each in others}
    document = measurement_report(report, lesions, evidence)
    _number_version(report, document, issued)
    return [document, *others]


def _placed(opened: OpenCase, caliper: Caliper | None) -> PlacedCaliper | None:
    if caliper is None or not outlines.has_dicom_source(image := opened.case.image(caliper.image)):
        return None
    grid = opened.grid(image.id)
    ends = grid.to_indices(np.array([caliper.start, caliper.end]))[:, ::-1]
    # A note on the image may tell of resampling, after which its pixels are no longer the source's.
    is_in_slice = not image.notes and np.ptp(ends[:, 2]) * grid.spacing[2] < 0.25
    source = illustrating.measured_on(opened, caliper).source if is_in_slice else None
    # DICOM counts from the corner of the first pixel, and ITK from its centre.
    return PlacedCaliper(caliper, image.frame_of_reference_uid, source, ends[:, :2] + 0.5 if source else None)


def _evidence(exam: Exam, lesions: Sequence[Lesion]) -> dict[str, Dataset]:
    """Stand-ins for the images that hold a caliper, and for the first of each series that was read."""
    measured = {placed.source for each in lesions for placed in (each.caliper, each.viable_caliper) if placed}
    found = {}
    for image in outlines.dicom_images(exam):
        for index, source in enumerate(filter(None, image.slices)):
            if index == 0 or source in measured:
                header = found[source.sop_instance_uid] = seg_export.study_header(outlines.source_of(exam, image))
                header.SOPClassUID, header.SOPInstanceUID = source.sop_class_uid, source.sop_instance_uid
                header.SeriesInstanceUID = source.series_instance_uid
    return found


def _number_version(report: ExamReport, document: Dataset, issued: Issued) -> None:
    """A report that differs from the last one exported is a new version, which names that one as its predecessor."""
    content = _digest([document])
    is_repeat = bool(issued.reports) and issued.reports[-1][0] == content
    earlier = issued.reports[:-1] if is_repeat else issued.reports
    document.SeriesDescription = f"{seg_export.SOFTWARE} report, version {len(earlier) + 1}"
    if earlier:
        instance, series, study = Dataset(), Dataset(), Dataset()
        _, instance.ReferencedSOPClassUID, series.SeriesInstanceUID, instance.ReferencedSOPInstanceUID = earlier[-1]
        series.ReferencedSOPSequence = [instance]
        study.StudyInstanceUID, study.ReferencedSeriesSequence = document.StudyInstanceUID, [series]
        document.PredecessorDocumentsSequence = [study]
    _identify(report, [document], issued, f"{content} {len(earlier)} {earlier and earlier[-1][-1]}")
    issued.reports = [*earlier, (content, document.SOPClassUID, document.SeriesInstanceUID, document.SOPInstanceUID)]


def _identify(report: ExamReport, series: Sequence[Dataset], issued: Issued, content: str = "") -> None:
    """Give a series UIDs that follow from its content, and the time at which that content was first written.

    `content` stands for it where it has been digested already.
    """
    content = content or _digest(series)
    for index, each in enumerate(series):
        each.SeriesInstanceUID = outlines.uid_of(report.opened, content)
        uid = outlines.uid_of(report.opened, f"{content} {index}")
        each.SOPInstanceUID = each.file_meta.MediaStorageSOPInstanceUID = UID(uid)
        _set_time(each, issued.times.setdefault(uid, datetime.datetime.now().strftime("%Y%m%d%H%M%S")))


def _digest(series: Sequence[Dataset]) -> str:
    """Digest objects without their own UIDs and times, which this blanks."""
    digest = hashlib.sha256()
    for each in series:
        each.SeriesInstanceUID = each.SOPInstanceUID = each.file_meta.MediaStorageSOPInstanceUID = UID("0")
        _set_time(each, "")
        each.save_as(encoded := io.BytesIO(), enforce_file_format=True)
        digest.update(encoded.getbuffer())
    return digest.hexdigest()


def _set_time(dataset: Dataset, time: str) -> None:
    for prefix in _TIMES:
        setattr(dataset, f"{prefix}Date", time[:8])
        setattr(dataset, f"{prefix}Time", time[8:])
    if "DateOfSecondaryCapture" in dataset:
        dataset.DateOfSecondaryCapture, dataset.TimeOfSecondaryCapture = time[:8], time[8:]
    dataset.pop("ContributingEquipmentSequence", None)  # highdicom lists itself there, with the time
