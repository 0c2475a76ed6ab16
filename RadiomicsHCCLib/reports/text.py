"""The report as plain text, for pasting into a reporting system."""

from collections.abc import Iterator

from RadiomicsHCCLib.criteria.assessment import Statement
from RadiomicsHCCLib.reports.exam import MODELS_APART, SYNTHETIC_NOTICE, ExamReport
from RadiomicsHCCLib.reports.observation import ObservationReport
from RadiomicsHCCLib.terms import RESEARCH_USE


def as_text(report: ExamReport) -> str:
    blocks = [
        [report.title.upper(), *([SYNTHETIC_NOTICE] if report.opened.case.synthetic else [])],
        [f"{name}: {text}" for name, text in report.background()],
        ["FINDINGS"] if report.observations else [],
        *(list(_observation(each)) for each in report.observations),
        list(_statement(report.staging)) if report.staging else [],
        ["IMPRESSION", *(f"{number}. {line}" for number, line in enumerate(report.impression, start=1))],
        list(_models(report)),
        [f"{each.title}: checked against {each.source}." for each in report.guidelines],
        [RESEARCH_USE],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block) + "\n"


def _observation(report: ObservationReport) -> Iterator[str]:
    yield f"{report.title}: {report.headline}"
    yield from (f"  {name}: {text}" for name, text in report.findings())
    if len(timeline := report.timeline()) > 1:
        yield "  History: " + "; ".join(" ".join(filter(None, row)) for row in timeline)
    yield from (f"  {line}" for statement in report.statements for line in _statement(statement))


def _statement(statement: Statement) -> Iterator[str]:
    yield f"{statement.guideline.title}: {statement.headline}. {statement.reason}"
    yield from (f"  Note: {caution}" for caution in statement.cautions)


def _models(report: ExamReport) -> Iterator[str]:
    results = report.model_results
    if results or report.maps:
        yield from ("RADIOMICS", MODELS_APART)
    for subject, prediction in results:
        yield f"{subject}. {prediction.title}."
        yield from (f"  {line}" for line in (f"{prediction.headline}.", *prediction.details()))
        if drivers := prediction.driver_rows():
            yield "  Strongest effects on the log odds: " + "; ".join(f"{row[0]} {row[3]}" for row in drivers[:3]) + "."
    for name, card in {prediction.model: prediction.card for _, prediction in results}.items():
        yield f"Model card: {name}"
        yield from (f"  {line}" for line in card)
    for each in report.maps:
        yield from each.lines()
