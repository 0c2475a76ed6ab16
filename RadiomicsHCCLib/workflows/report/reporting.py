"""The report of an exam, in each of its forms."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.cases.study import blind_round, only_guideline
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.masks import Segment, SegSource, write_dicom_seg
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports.exam import ExamReport
from RadiomicsHCCLib.reports.maps import MapReport
from RadiomicsHCCLib.reports.observation import ObservationReport
from RadiomicsHCCLib.reports.page import as_html
from RadiomicsHCCLib.reports.records import as_json, as_rows
from RadiomicsHCCLib.reports.text import as_text
from RadiomicsHCCLib.storage import write_text
from RadiomicsHCCLib.tables import write_records
from RadiomicsHCCLib.workflows.case import illustrating
from RadiomicsHCCLib.workflows.case.predicting import current_predictions, has_outdated_result
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting
from RadiomicsHCCLib.workflows.heat_map import stored
from RadiomicsHCCLib.workflows.heat_map.figures import map_figures
from RadiomicsHCCLib.workflows.reader_study.screening import for_export


class ReportFormat(StrEnum):
    """A form of the report. Each value is its file name's ending."""

    HTML = ".html"
    TEXT = ".txt"
    JSON = ".json"
    CSV = ".csv"
    DICOM_SEG = ".dcm"


def scored(opened: OpenCase, exam: Exam) -> ExamReport:
    """Return the report's results without reading any image, which is quick enough to follow each click."""
    only = only_guideline(opened)
    observations = [
        ObservationReport(each, history.visits(opened, each, exam), only=only)
        for each in history.observations_on(opened, exam)
    ]
    return ExamReport(opened, exam, observations, only=only)


def full_report(opened: OpenCase, exam: Exam) -> ExamReport:
    """Return the whole report, with where each size was measured and, except in a blind read, the models' results."""
    opened = for_export(opened)
    opened.require_own_images()
    report, is_blind = scored(opened, exam), blind_round(opened) is not None
    observations = []
    for each in report.observations:
        caliper = each.visits[-1].sighting.caliper
        predictions = () if is_blind else current_predictions(opened, each.observation.number, exam)
        place = illustrating.measured_on(opened, caliper) if caliper else None
        observations.append(replace(each, measured_on=place, predictions=predictions))
    if is_blind:
        return replace(report, observations=observations)
    maps = tuple(map_report(opened, exam, each) for each in stored.current_maps(opened, exam))
    subjects = {each.observation.number: f"observation {each.observation.number}" for each in observations}
    outdated = tuple(
        name for number, name in (*subjects.items(), (None, "the liver")) if has_outdated_result(opened, number, exam)
    )
    return ExamReport(opened, exam, observations, current_predictions(opened, None, exam), maps, outdated=outdated)


def map_report(opened: OpenCase, exam: Exam, found: stored.StoredMap) -> MapReport:
    return MapReport(found.record, tuple(stored.observation_at(opened, exam, spot) for spot in found.record.spots))


def report_text(opened: OpenCase, exam: Exam) -> str:
    return as_text(full_report(opened, exam))


def default_path(opened: OpenCase, exam: Exam, form: ReportFormat) -> Path:
    return opened.read_folder / f"report-{exam.id}{form}"


def export(opened: OpenCase, exam: Exam, path: Path, progress: Progress = silent) -> list[Path]:
    """Write the form that the path's ending names. DICOM SEG needs a file for each image that has outlines."""
    if path.suffix.lower() not in tuple(ReportFormat):
        raise InputError(f"{path} does not name a form of the report. End it in {', '.join(ReportFormat)}.")
    refuse_overwriting([path])
    progress(0, "Writing the report")
    report = full_report(opened, exam)
    match ReportFormat(path.suffix.lower()):
        case ReportFormat.TEXT:
            write_text(path, as_text(report))
        case ReportFormat.JSON:
            write_text(path, json.dumps(as_json(report), indent=1, ensure_ascii=False) + "\n")
        case ReportFormat.CSV:
            write_records(path, as_rows(report))
        case ReportFormat.DICOM_SEG:
            return _export_outlines(report, path)
        case ReportFormat.HTML:
            figures = {}
            for index, each in enumerate(report.observations):
                progress(index / len(report.observations), "Drawing key images")
                figures[each.observation.number] = illustrating.report_figures(opened, each)
            maps = [map_figures(opened, each) for each in stored.current_maps(opened, exam) if report.maps]
            write_text(path, as_html(report, figures, maps))
    return [path]


def _export_outlines(report: ExamReport, path: Path) -> list[Path]:
    opened, exam = report.opened, report.exam
    by_image: dict[str, list[Segment]] = {}
    for each in report.observations:
        if outline := each.visits[-1].sighting.outline:
            name = each.title + ("" if opened.is_accepted(outline) else " (not accepted)")
            by_image.setdefault(outline.image, []).append(Segment(name, each.observation.number, opened.mask(outline)))
    if not by_image:
        raise InputError(f"The {exam.label} has no outline to export.")
    if exam.modality is None or not all(opened.case.image(image_id).slices for image_id in by_image):
        raise InputError("DICOM SEG must refer to DICOM images, and these were imported from plain image files.")
    paths = []
    for image_id, segments in by_image.items():
        image = opened.case.image(image_id)
        patient = exam.patient or Patient()
        source = SegSource(
            exam.modality, patient, image.study_instance_uid, exam.date, image.frame_of_reference_uid, image.slices
        )
        paths.append(path if len(by_image) == 1 else path.with_stem(f"{path.stem}-{image_id}"))
        refuse_overwriting(paths[-1:])
        write_dicom_seg(segments, paths[-1], source)
    return paths
