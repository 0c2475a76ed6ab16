"""Findings from a row of a table, and results as the columns added to it."""

import datetime
import re
from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import TypeVar

from RadiomicsHCCLib.criteria.answers import (
    Answer,
    Aphe,
    BenignCall,
    Cirrhosis,
    Masslike,
    ObservationAnswers,
    PatientAnswers,
    Seen,
    Status,
    Treatment,
)
from RadiomicsHCCLib.criteria.assessment import Assessment
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.features import Benign, HepatocyteSign, Malignant, Nontargetoid, Targetoid
from RadiomicsHCCLib.criteria.findings import ExamFacts, Findings
from RadiomicsHCCLib.criteria.growth import DatedSize
from RadiomicsHCCLib.criteria.response import RESPONSE_ANCILLARY
from RadiomicsHCCLib.criteria.scope import ADULT_YEARS
from RadiomicsHCCLib.criteria.sign_tables import ADULT, GROWTH
from RadiomicsHCCLib.criteria.size import LARGEST_MM, rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables import Row, Table
from RadiomicsHCCLib.tables.columns import spelling
from RadiomicsHCCLib.tables.rows import FINDINGS
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Agent, Modality, Phase

T = TypeVar("T")
E = TypeVar("E", bound=StrEnum)

_ANSWERS = {word: Answer.YES if yes else Answer.NO for word, yes in FINDINGS.items()} | {"unsure": Answer.UNSURE}
# As a major feature, arterial hyperenhancement is the nonrim kind.
_APHE = {each.value: each for each in Aphe} | {
    word: Aphe.NONRIM if yes else Aphe.NONE for word, yes in FINDINGS.items()
}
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
_CIRRHOSIS_ALONE = {each.value: each for each in Cirrhosis}
_CIRRHOSIS_ALONE |= {word: Cirrhosis.YES if yes else Cirrhosis.NO for word, yes in FINDINGS.items()}
_OTHER_RISKS = ("chronic_hbv", "chronic_hcv", "hcv_without_cirrhosis", "prior_hcc", "extrahepatic_cancer")


def findings_from_table(table: Table, easl_without_cirrhosis: bool = False) -> list[Findings]:
    dates = table.dates("exam_date", "prior_date")
    return [_findings(row, dates, easl_without_cirrhosis) for row in table.rows]


def _findings(row: Row, dates: Mapping[str, datetime.date], easl_without_cirrhosis: bool) -> Findings:
    modality, agent = _one(row, "exam", _EXAMS) or (None, None)
    exam = ExamFacts(modality, agent, dates.get(row.text("exam_date")))
    answers = ObservationAnswers(
        status=_one(row, "status", _words(Status)),
        categorizable=_one(row, "categorizable", FINDINGS),
        tumor_in_vein=_one(row, "tumor_in_vein", _ANSWERS),
        benign_call=_one(row, "benign_call", _words(BenignCall)),
        is_mass=_one(row, "is_mass", _ANSWERS),
        aphe=_one(row, "aphe", _APHE),
        washout=_seen(row, "washout_seen_in"),
        capsule=_seen(row, "enhancing_capsule_seen_in"),
        threshold_growth_met_earlier=any(
            _one(row, name, FINDINGS) for name in ("threshold_growth_met_earlier", GROWTH)
        ),
        targetoid=_many(row, "targetoid_features", _words(Targetoid)),
        nontargetoid=_many(row, "nontargetoid_lrm_features", _words(Nontargetoid)),
        hepatocyte_signs=_many(row, "hepatocyte_signs", _words(HepatocyteSign)),
        ancillary_malignant=_many(row, "ancillary_malignant", _words(Malignant)),
        ancillary_benign=_many(row, "ancillary_benign", _words(Benign)),
        apply_ancillary=_one(row, "apply_ancillary", FINDINGS),
        unsure_between=_many(row, "unsure_between", _words(Category)),
        override=_one(row, "override", _words(Category)),
        override_reason=row.text("override_reason"),
        hemangioma_excluded=_one(row, "hemangioma_excluded", FINDINGS),
        perflubutane_ceus_positive=bool(_one(row, "perflubutane_ceus_positive", FINDINGS)),
        treatment=_one(row, "treatment", _words(Treatment)),
        masslike=_one(row, "masslike", _words(Masslike)),
        masslike_growing=_one(row, "masslike_growing", FINDINGS),
        response_ancillary=_many(row, "response_ancillary", _words(RESPONSE_ANCILLARY)),
        viable_size_mm=_size(row, "viable_size_mm"),
    )
    patient = _patient(row, easl_without_cirrhosis)
    return Findings(
        patient, exam, answers, _size(row, "size_mm"), _priors(row, dates.get(row.text("prior_date")), exam.date)
    )


def result_columns(assessment: Assessment) -> dict[str, object]:
    lirads, easl, findings = assessment.lirads, assessment.easl, assessment.findings
    words = {True: "yes", False: "no", None: ""}
    return {
        "lirads_category": (lirads.category or "") if lirads.applicable else "not_applicable",
        "lirads_reason": lirads.reason,
        "lirads_by_vein": lirads.by_vein or "",
        "lirads_etiology": lirads.etiology or "",
        "lirads_before_ancillary": lirads.before_ancillary or "",
        "lirads_conditional": words[lirads.conditional],
        "lirads_management": lirads.category.management if lirads.category else "",
        "washout_counts": words[findings.washout],
        "threshold_growth": words[findings.growth.threshold],
        "optn_class": assessment.optn.optn_class if assessment.optn else "",
        "easl_2018": easl.outcome or "",
        "easl_reason": f"{easl.headline}. {easl.reason}" if easl.research_setting else easl.reason,
        "klca_2022": assessment.klca.outcome or "",
        "klca_reason": assessment.klca.reason,
        "apasl_2017": assessment.apasl.outcome or "",
        "apasl_reason": assessment.apasl.reason,
        "treatment_response": (assessment.response.category or "") if assessment.response else "",
        "treatment_response_reason": assessment.response.reason if assessment.response else "",
        "cautions": " ".join(
            f"{statement.guideline.title}: {text}"
            for statement in assessment.statements()
            for text in statement.cautions
        ),
    }


def _patient(row: Row, easl_without_cirrhosis: bool) -> PatientAnswers:
    risks = _many(row, "risk", {word: word for word in (*_CIRRHOSIS, *_OTHER_RISKS)})
    cirrhosis = next((kind for word, kind in _CIRRHOSIS.items() if word in risks), Cirrhosis.NO)
    stated: Cirrhosis | None = cirrhosis if row.text("risk") else None
    has_hbv = "chronic_hbv" in risks or bool(_one(row, "chronic_hbv", FINDINGS))
    if row.text("cirrhosis"):
        stated = _one(row, "cirrhosis", _CIRRHOSIS_ALONE)
        if stated is Cirrhosis.NO and not row.text("risk") and not row.text("chronic_hbv"):
            stated = None  # whether LI-RADS applies is open
    age = ADULT_YEARS if spelling(row.text("age_years")) == ADULT else row.number("age_years")
    try:
        return PatientAnswers(
            age_years=None if age is None else int(age // 1),
            cirrhosis=stated,
            chronic_hbv=has_hbv,
            chronic_hcv=bool(risks & {"chronic_hcv", "hcv_without_cirrhosis"}),
            hcc_now_or_before="prior_hcc" in risks,
            extrahepatic_cancer="extrahepatic_cancer" in risks,
            poor_hepatobiliary_phase=bool(_one(row, "poor_hepatobiliary_phase", FINDINGS)),
            easl_without_cirrhosis=easl_without_cirrhosis,
        )
    except InputError as error:
        raise row.error("age_years", "that age is not possible") from error


def _priors(row: Row, date: datetime.date | None, exam_date: datetime.date | None) -> tuple[DatedSize, ...]:
    comparable = _one(row, "prior_exam", _PRIOR_IS_COMPARABLE)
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
    size_mm = row.number(column, "mm")
    if size_mm is not None and not 0 <= size_mm <= LARGEST_MM:
        raise row.error(column, f"sizes run from 0 to {LARGEST_MM} mm")
    return None if size_mm is None else rounded_size(size_mm)


def _seen(row: Row, column: str) -> Seen | None:
    if _spelling(row.text(column)) == "unsure":
        return Seen(unsure=True)
    if (is_present := FINDINGS.get(spelling(row.text(column)))) is not None:
        # The reader says that the major feature is there, and in the portal phase it is one with every agent.
        return Seen(frozenset({Phase.PORTAL} if is_present else ()))
    return Seen(_many(row, column, _words(POSTCONTRAST_PHASES[1:]))) if row.text(column) else None


def _words(members: Iterable[E]) -> dict[str, E]:
    return {member.value: member for member in members}


def _one(row: Row, column: str, choices: Mapping[str, T]) -> T | None:
    return _choose(row, column, row.text(column), choices) if row.text(column) else None


def _many(row: Row, column: str, choices: Mapping[str, T]) -> frozenset[T]:
    words = [word for word in re.split(r"[;,]", row.text(column)) if word.strip()]
    if [_spelling(word) for word in words] in (["none"], ["no"]):
        return frozenset()
    return frozenset(_choose(row, column, word, choices) for word in words)


def _spelling(word: str) -> str:
    """Letter case and the marks between words do not matter. Any other mark may: "portal?" is not "portal"."""
    return re.sub(r"(?<=\w)[ _-]+(?=\w)", "_", spelling(word))


def _choose(row: Row, column: str, word: str, choices: Mapping[str, T]) -> T:
    for choice, value in choices.items():
        if _spelling(choice).replace("_", "") == _spelling(word).replace("_", ""):
            return value
    shown = [choice for choice in choices if choice in ("yes", "no") or choice not in FINDINGS]
    raise row.error(column, f"the choices are {', '.join(shown)}")
