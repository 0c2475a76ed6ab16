"""An exam's outlines as DICOM SEG, and the identifiers by which a PACS follows each observation across exams."""

import uuid
from pathlib import Path

from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.masks import Segment, SegSource, write_dicom_seg
from RadiomicsHCCLib.imaging.masks.segment import Tracking
from RadiomicsHCCLib.reports.exam import ExamReport
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting


def uid_of(opened: OpenCase, name: str) -> str:
    """Return the UID that stands for `name` in this read of this case, now and later."""
    read = opened.annotations
    whole_name = "/".join((read.case_id, read.reader.lower(), read.round.lower(), name))
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_OID, whole_name).int}"


def tracking_of(opened: OpenCase, number: int) -> Tracking:
    return Tracking(f"Observation {number}", uid_of(opened, f"observation {number}"))


def has_dicom_source(image: CaseImage) -> bool:
    return bool(any(image.slices) and image.study_instance_uid and image.frame_of_reference_uid)


def dicom_images(exam: Exam) -> list[CaseImage]:
    return list(filter(has_dicom_source, exam.images))


def source_of(exam: Exam, image: CaseImage) -> SegSource:
    assert exam.modality  # DICOM always states it
    patient = exam.patient or Patient()
    return SegSource(
        exam.modality,
        patient,
        image.study_instance_uid,
        exam.date,
        image.frame_of_reference_uid,
        image.slices,
        image.study,
    )


def segments_by_image(report: ExamReport) -> dict[CaseImage, list[Segment]]:
    """Return the outlines on each image. A segment's label is its observation's number."""
    opened = report.opened
    found: dict[CaseImage, list[Segment]] = {}
    for each in report.observations:
        if outline := each.visits[-1].sighting.outline:
            number, name = each.observation.number, each.title
            name = name if opened.is_accepted(outline) else f"Observation {number} (not accepted)"
            segment = Segment(name, number, opened.patch(outline), tracking=tracking_of(opened, number))
            found.setdefault(opened.case.image(outline.image), []).append(segment)
    return found


def export_outlines(report: ExamReport, path: Path) -> list[Path]:
    """Write a DICOM SEG for each image that has outlines."""
    by_image = segments_by_image(report)
    if not by_image:
        raise InputError(f"The {report.exam.label} has no outline to export.")
    if not all(image.slices for image in by_image):
        raise InputError("DICOM SEG must refer to DICOM images, and these were imported from plain image files.")
    paths = [path if len(by_image) == 1 else path.with_stem(f"{path.stem}-{image.id}") for image in by_image]
    refuse_overwriting(paths)
    for each, (image, segments) in zip(paths, by_image.items(), strict=True):
        write_dicom_seg(segments, each, source_of(report.exam, image))
    return paths
