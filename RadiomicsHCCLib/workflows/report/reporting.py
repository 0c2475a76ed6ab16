"""The report of an exam, in each of its forms."""

import json
from dataclasses import replace
from enum import StrEnum
from pathlib import Path

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.course import course_of
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.cases.study import blind_round, only_guideline
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.reports.course import course_chart
from RadiomicsHCCLib.reports.exam import GENERATED, ExamReport
from RadiomicsHCCLib.reports.maps import MapReport
from RadiomicsHCCLib.reports.observation import ObservationReport
from RadiomicsHCCLib.reports.options import DEFAULT_OPTIONS, ReportOptions
from RadiomicsHCCLib.reports.page import Figures, as_html
from RadiomicsHCCLib.reports.records import as_json, as_rows
from RadiomicsHCCLib.reports.text import as_text
from RadiomicsHCCLib.segmentation.threads import Threads
from RadiomicsHCCLib.storage import write_text
from RadiomicsHCCLib.tables import write_records
from RadiomicsHCCLib.workflows.case import enhancing, illustrating
from RadiomicsHCCLib.workflows.case.liver_volumes import liver_volumes
from RadiomicsHCCLib.workflows.case.predicting import current_predictions, has_outdated_result
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting
from RadiomicsHCCLib.workflows.heat_map import stored
from RadiomicsHCCLib.workflows.heat_map.figures import map_figures
from RadiomicsHCCLib.workflows.reader_study.screening import for_export
from RadiomicsHCCLib.workflows.report.key_images import key_images
from RadiomicsHCCLib.workflows.report.outlines import export_outlines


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
    course, observations = course_of(opened, exam), []
    for each in history.observations_on(opened, exam):
        visits = history.visits(opened, each, exam)
        is_first = len(visits) == 1 and not each.outside_sizes
        new_since = course.dates[0] if course and is_first and each.name in course.new_lesions else None
        observations.append(ObservationReport(each, visits, only=only, new_since=new_since))
    report = ExamReport(opened, exam, observations, only)
    if exam.id not in opened.annotations.wordings:
        return report
    then, now = report.wording.written_for, report.digests()
    changed = [name for name in now | then if now.get(name) != then.get(name)]
    return replace(report, changed_since_wording=tuple([name for name in changed if name != GENERATED] or changed))


def full_report(opened: OpenCase, exam: Exam, options: ReportOptions = DEFAULT_OPTIONS) -> ExamReport:
    """Return the whole report, with where each size was measured and, except in a blind read, the models' results."""
    opened.require_own_images()
    report, is_blind = scored(opened, exam), blind_round(opened) is not None
    if (screened := for_export(opened)) is not opened:  # Withholding a text changes no finding.
        opened, report = screened, replace(scored(screened, exam), changed_since_wording=report.changed_since_wording)
    observations = []
    for each in report.observations:
        caliper = each.visits[-1].sighting.caliper
        predictions = () if is_blind else current_predictions(opened, each.observation.number, exam)
        place = illustrating.measured_on(opened, caliper) if caliper else None
        observations.append(replace(each, measured_on=place, predictions=predictions))
    report = replace(report, observations=observations, options=options)
    if is_blind:
        return report
    subjects = {each.observation.number: f"observation {each.observation.number}" for each in observations}
    return replace(
        report,
        liver=liver_volumes(opened, exam),
        liver_predictions=current_predictions(opened, None, exam),
        maps=tuple(map_report(opened, exam, each) for each in stored.current_maps(opened, exam)),
        outdated=tuple(
            name
            for number, name in (*subjects.items(), (None, "the liver"))
            if has_outdated_result(opened, number, exam)
        ),
    )


def map_report(opened: OpenCase, exam: Exam, found: stored.StoredMap) -> MapReport:
    return MapReport(found.record, stored.observations_at(opened, exam, found.record.spots))


def report_text(opened: OpenCase, exam: Exam, options: ReportOptions = DEFAULT_OPTIONS) -> str:
    return as_text(full_report(opened, exam, options))


def default_path(opened: OpenCase, exam: Exam, form: ReportFormat) -> Path:
    return opened.read_folder / f"report-{exam.id}{form}"


def export(
    opened: OpenCase, exam: Exam, path: Path, progress: Progress = silent, options: ReportOptions = DEFAULT_OPTIONS
) -> list[Path]:
    """Write the form that the path's ending names. DICOM SEG needs a file for each image that has outlines."""
    if path.suffix.lower() not in tuple(ReportFormat):
        raise InputError(f"{path} does not name a form of the report. End it in {', '.join(ReportFormat)}.")
    refuse_overwriting([path])
    progress(0, "Writing the report")
    report = full_report(opened, exam, options)
    match ReportFormat(path.suffix.lower()):
        case ReportFormat.TEXT:
            write_text(path, as_text(report))
        case ReportFormat.JSON:
            write_text(path, json.dumps(as_json(report), indent=1, ensure_ascii=False) + "\n")
        case ReportFormat.CSV:
            write_records(path, as_rows(report))
        case ReportFormat.DICOM_SEG:
            return export_outlines(report, path)
        case ReportFormat.HTML:
            write_text(path, _page(report, progress))
    return [path]


def _page(report: ExamReport, progress: Progress) -> str:
    opened, exam = report.opened, report.exam
    images = key_images(report, part(progress, 0, 0.5))

    def figures_of(each: ObservationReport) -> Figures:
        if not (own := images[each.observation.number]):
            return Figures([], [])
        is_benign = each.assessment.findings.answers.judged_benign
        curves = None if is_benign else enhancing.enhancement(opened, each.observation.number, exam)
        # Two sizes need no chart.
        charts = (curves and curves.chart(), len(each.timeline()) > 2 and illustrating.timeline_chart(each))
        return Figures(own, [chart for chart in charts if chart])

    figures: dict[int, Figures] = {}
    with Threads() as threads:
        for number, found in zip(images, threads.starmap(figures_of, zip(report.observations)), strict=True):
            progress(0.5 + len(figures) / len(images) / 2, "Drawing the charts")
            figures[number] = found
    maps = [map_figures(opened, each) for each in stored.current_maps(opened, exam) if report.maps]
    return as_html(report, figures, course_chart(report.course), maps)
