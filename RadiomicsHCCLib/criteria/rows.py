"""The findings that each row of a table states, once `sign_tables` has given its columns our names."""

import datetime
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from RadiomicsHCCLib.criteria.answers import Cirrhosis, ObservationAnswers, PatientAnswers, Seen
from RadiomicsHCCLib.criteria.declaration import questions_of
from RadiomicsHCCLib.criteria.findings import ExamFacts, Findings
from RadiomicsHCCLib.criteria.growth import DatedSize
from RadiomicsHCCLib.criteria.parsing import choose, items_of, parse_answer
from RadiomicsHCCLib.criteria.scope import ADULT_YEARS
from RadiomicsHCCLib.criteria.sign_tables import ADULT, GROWTH
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables import Row, Table
from RadiomicsHCCLib.tables.columns import spelling
from RadiomicsHCCLib.tables.rows import FINDINGS
from RadiomicsHCCLib.terms import Agent, Modality, Phase

_EXAMS = {
    "ct": (Modality.CT, Agent.IODINATED),
    "mri": (Modality.MR, None),
    "mr": (Modality.MR, None),
    "mri_extracellular": (Modality.MR, Agent.EXTRACELLULAR),
    "mri_gadobenate": (Modality.MR, Agent.GADOBENATE),
    "mri_gadoxetate": (Modality.MR, Agent.GADOXETATE),
}
_PRIOR_IS_COMPARABLE = {"none": None, "ct": True, "mri": True, "ultrasound": False, "ceus": False, "inadequate": False}
# In order of precedence: an exclusion wins over a risk factor.
_CIRRHOSIS = {
    "vascular_cirrhosis": Cirrhosis.VASCULAR,
    "congenital_hepatic_fibrosis": Cirrhosis.CONGENITAL_FIBROSIS,
    "cirrhosis": Cirrhosis.YES,
    "uncertain_cirrhosis": Cirrhosis.UNCERTAIN,
}
_OTHER_RISKS = ("chronic_hbv", "chronic_hcv", "hcv_without_cirrhosis", "prior_hcc", "extrahepatic_cancer")
_RISKS = {word: word for word in (*_CIRRHOSIS, *_OTHER_RISKS)}


def findings_from_table(table: Table, easl_without_cirrhosis: bool = False) -> list[Findings]:
    """Return each row's findings. `easl_without_cirrhosis` is the research setting of that name, for all rows."""
    dates = table.dates("exam_date", "prior_date")
    return [_findings(row, dates, easl_without_cirrhosis) for row in table.rows]


def _findings(row: Row, dates: Mapping[str, datetime.date], easl_without_cirrhosis: bool) -> Findings:
    modality, agent = _cell(row, "exam", lambda text: choose(text, _EXAMS)) or (None, None)
    exam = ExamFacts(modality, agent, dates.get(row.text("exam_date")))
    answers = _answers(row, ObservationAnswers)
    answers.setdefault("apply_ancillary", None)  # A case presumes yes, but an empty cell leaves it open.
    if _cell(row, GROWTH, lambda text: parse_answer(text, GROWTH, bool, row.layout)):
        answers["threshold_growth_met_earlier"] = True
    patient, size_mm = _patient(row, easl_without_cirrhosis), _size(row, "size_mm")
    priors = _priors(row, dates.get(row.text("prior_date")), exam.date)
    return Findings(patient, exam, ObservationAnswers(**answers), size_mm, priors)


def _answers(row: Row, record: type) -> dict[str, Any]:
    """Return the answers that the row gives to a record's questions."""

    def parse(name: str, text: str) -> Any:
        question = questions_of(record)[name]
        if name == "age_years" and spelling(text) == ADULT:
            return ADULT_YEARS
        if question.kind is Seen and FINDINGS.get(spelling(text)):
            # The table says that the major feature is there, and in the portal phase it counts with every agent.
            return Seen(frozenset({Phase.PORTAL}))
        return parse_answer(text, name, question.kind, row.layout, question.choices)

    return {
        name: _cell(row, question.column, partial(parse, name))
        for name, question in questions_of(record).items()
        if question.in_tables and row.text(question.column)
    }


def _patient(row: Row, easl_without_cirrhosis: bool) -> PatientAnswers:
    risks = _cell(row, "risk", lambda text: {choose(item, _RISKS) for item in items_of(text)})
    answers = _answers(row, PatientAnswers)
    if risks is not None:
        answers.setdefault("cirrhosis", next((_CIRRHOSIS[word] for word in _CIRRHOSIS if word in risks), Cirrhosis.NO))
        answers["chronic_hbv"] = "chronic_hbv" in risks or answers.get("chronic_hbv", False)
        answers["chronic_hcv"] = bool(risks & {"chronic_hcv", "hcv_without_cirrhosis"})
        answers["hcc_now_or_before"] = "prior_hcc" in risks
        answers["extrahepatic_cancer"] = "extrahepatic_cancer" in risks
    elif answers.get("cirrhosis") is Cirrhosis.NO and "chronic_hbv" not in answers:
        del answers["cirrhosis"]  # Until hepatitis B is stated, it is open whether LI-RADS applies.
    try:
        return PatientAnswers(**answers, easl_without_cirrhosis=easl_without_cirrhosis)
    except InputError as error:
        raise row.error("age_years", "that age is not possible") from error


def _priors(row: Row, date: datetime.date | None, exam_date: datetime.date | None) -> tuple[DatedSize, ...]:
    comparable = _cell(row, "prior_exam", lambda text: choose(text, _PRIOR_IS_COMPARABLE))
    size_mm = _size(row, "prior_size_mm")
    if comparable is None:
        if size_mm is not None:
            raise row.error("prior_exam", "the row has a prior size, so the kind of that exam is needed")
        return ()
    if date is None or exam_date is None or size_mm is None:
        raise row.error("prior_exam", "a prior needs prior_date, exam_date and prior_size_mm (0 if it was not there)")
    if date >= exam_date:
        raise row.error("prior_date", f"it must be before exam_date, {exam_date}")
    return (DatedSize(date, size_mm, comparable),)


def _size(row: Row, column: str) -> float | None:
    return _cell(row, column, lambda text: rounded_size(parse_answer(text, column, float, row.layout)))


def _cell(row: Row, column: str, parse: Callable[[str], Any]) -> Any:
    """Return a cell's parsed value, or None if it is empty. An error names the line and the column."""
    try:
        return parse(row.text(column)) if row.text(column) else None
    except ValueError as cause:
        raise row.error(column, str(cause)) from cause
