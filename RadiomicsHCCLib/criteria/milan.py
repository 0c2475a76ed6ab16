"""The Milan criteria for liver transplantation, over all the observations of one exam."""

from collections.abc import Mapping
from dataclasses import dataclass

from RadiomicsHCCLib.criteria.answers import Answer, PatientAnswers, Status
from RadiomicsHCCLib.criteria.assessment import Assessment
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.criteria.response import Response

_MENTIONED = (Category.LR4, Category.M, Category.NC, Response.EQUIVOCAL, Response.NONPROGRESSING, Response.NONEVALUABLE)


@dataclass(frozen=True)
class MilanResult:
    within: bool | None
    headline: str
    reason: str


def milan(observations: Mapping[int, Assessment], patient: PatientAnswers) -> MilanResult:
    """Count LR-5, proven HCC and viable treated tumor (Core p. 15, 17, 53). `observations` are by number."""
    sizes, unknown, others = {}, [], []
    for number, assessment in observations.items():
        counts = _counts(assessment)
        if counts and assessment.findings.size_mm:
            sizes[number] = assessment.findings.size_mm
        elif counts is not False:
            unknown.append(str(number))
        elif assessment.category in _MENTIONED:
            others.append(f"observation {number} ({assessment.category})")
        elif assessment.findings.answers.status is Status.PROVEN_MALIGNANT:
            others.append(f"observation {number} (a proven cancer other than HCC)")
    alongside = f" Not counted: {listed(others)}." if others else ""
    if any(observations[number].lirads.conditional for number in sizes):
        alongside += " This holds only if the patient has cirrhosis."
    tumors = listed(f"observation {number} ({size:.1f} mm)" for number, size in sizes.items()) if sizes else ""

    if any(_in_vein(assessment) for assessment in observations.values()):
        return MilanResult(False, "Outside", f"There is tumor in a vein.{alongside}")
    if patient.extrahepatic_spread:
        return MilanResult(False, "Outside", f"HCC has spread outside the liver.{alongside}")
    if len(sizes) > 3 or max(sizes.values(), default=0) > (50 if len(sizes) == 1 else 30):
        limit = "The limit is one tumor of 50 mm, or three of 30 mm each."
        return MilanResult(False, "Outside", f"Counted: {tumors}. {limit}{alongside}")
    if unknown:
        return MilanResult(None, "No result yet", f"Observation {listed(unknown)} lacks a category or a size.")
    if not sizes:
        return MilanResult(None, "No tumor to count", f"No LR-5, proven HCC or viable tumor.{alongside}")
    return MilanResult(True, "Within", f"Counted: {tumors}. No tumor in vein or spread is reported.{alongside}")


def _in_vein(assessment: Assessment) -> bool:
    if assessment.lirads.category:
        return assessment.lirads.category is Category.TIV
    return assessment.findings.answers.tumor_in_vein is Answer.YES


def _counts(assessment: Assessment) -> bool | None:
    answers = assessment.findings.answers
    if answers.status is Status.PROVEN_MALIGNANT:
        return answers.pathology_is_hcc
    if answers.status is Status.PROVEN_BENIGN:
        return False
    return None if assessment.category is None else assessment.category in (Category.LR5, Response.VIABLE)
