"""The report of an exam, in each of its forms."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.reading import Reading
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
from RadiomicsHCCLib.workflows import illustrating
from RadiomicsHCCLib.workflows.mapping import stored
from RadiomicsHCCLib.workflows.mapping.figures import map_figures
from RadiomicsHCCLib.workflows.overwriting import refuse_overwriting
from RadiomicsHCCLib.workflows.predicting import current_predictions, has_outdated_result
from RadiomicsHCCLib.workflows.reader_study.screening import for_export


class Form(StrEnum):
    """Each value is the file name's ending."""

    HTML = ".html"
    TEXT = ".txt"
    JSON = ".json"
    CSV = ".csv"
    DICOM_SEG = ".dcm"


def scored(reading: Reading, exam: Exam) -> ExamReport:
    """Every category, and nothing that needs an image: quick enough to follow each click."""
    only = only_guideline(reading)
    observations = [
        ObservationReport(each, history.visits(reading, each, exam), only=only)
        for each in history.observations_on(reading, exam)
    ]
    return ExamReport(reading, exam, observations, only=only)


def full_report(reading: Reading, exam: Exam) -> ExamReport:
    """With where each size was measured, and the models' results, which a study's reader is not shown."""
    reading = for_export(reading)
    reading.require_own_images()
    report, is_blind = scored(reading, exam), blind_round(reading) is not None
    observations = []
    for each in report.observations:
        caliper = each.visits[-1].sighting.caliper
        predictions = () if is_blind else current_predictions(reading, each.observation.number, exam)
        place = illustrating.measured_on(reading, caliper) if caliper else None
        observations.append(replace(each, measured_on=place, predictions=predictions))
    if is_blind:
        return replace(report, observations=observations)
    maps = tuple(map_report(reading, exam, each) for each in stored.current_maps(reading, exam))
    subjects = {each.observation.number: f"observation {each.observation.number}" for each in observations}
    outdated = tuple(
        name for number, name in (*subjects.items(), (None, "the liver")) if has_outdated_result(reading, number, exam)
    )
    return ExamReport(reading, exam, observations, current_predictions(reading, None, exam), maps, outdated=outdated)


def map_report(reading: Reading, exam: Exam, found: stored.StoredMap) -> MapReport:
    return MapReport(found.record, tuple(stored.observation_at(reading, exam, spot) for spot in found.record.spots))


def report_text(reading: Reading, exam: Exam) -> str:
    return as_text(full_report(reading, exam))


def default_path(reading: Reading, exam: Exam, form: Form) -> Path:
    return reading.read_folder / f"report-{exam.id}{form}"


def export(reading: Reading, exam: Exam, path: Path, progress: Progress = silent) -> list[Path]:
    """Write the form that the path's ending names. DICOM SEG needs a file for each image that has outlines."""
    if path.suffix.lower() not in tuple(Form):
        raise InputError(f"{path} does not name a form of the report. End it in {', '.join(Form)}.")
    refuse_overwriting([path])
    progress(0, "Writing the report")
    report = full_report(reading, exam)
    match Form(path.suffix.lower()):
        case Form.TEXT:
            write_text(path, as_text(report))
        case Form.JSON:
            write_text(path, json.dumps(as_json(report), indent=1, ensure_ascii=False) + "\n")
        case Form.CSV:
            write_records(path, as_rows(report))
        case Form.DICOM_SEG:
            return _export_outlines(report, path)
        case Form.HTML:
            figures = {}
            for index, each in enumerate(report.observations):
                progress(index / len(report.observations), "Drawing key images")
                figures[each.observation.number] = illustrating.report_figures(reading, each)
            maps = [map_figures(reading, each) for each in stored.current_maps(reading, exam) if report.maps]
            write_text(path, as_html(report, figures, maps))
    return [path]


def _export_outlines(report: ExamReport, path: Path) -> list[Path]:
    reading, exam = report.reading, report.exam
    by_image: dict[str, list[Segment]] = {}
    for each in report.observations:
        if outline := each.visits[-1].sighting.outline:
            name = each.title + ("" if reading.is_accepted(outline) else " (not accepted)")
            by_image.setdefault(outline.image, []).append(Segment(name, each.observation.number, reading.mask(outline)))
    if not by_image:
        raise InputError(f"The {exam.label} has no outline to export.")
    if exam.modality is None or not all(reading.case.image(image_id).slices for image_id in by_image):
        raise InputError("DICOM SEG must refer to DICOM images, and these were imported from plain image files.")
    paths = []
    for image_id, segments in by_image.items():
        image = reading.case.image(image_id)
        patient = exam.patient or Patient()
        source = SegSource(
            exam.modality, patient, image.study_instance_uid, exam.date, image.frame_of_reference_uid, image.slices
        )
        paths.append(path if len(by_image) == 1 else path.with_stem(f"{path.stem}-{image_id}"))
        refuse_overwriting(paths[-1:])
        write_dicom_seg(segments, paths[-1], source)
    return paths
