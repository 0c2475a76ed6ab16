"""What a case knows besides its images, as a table's columns. Units are in the names, so a model can ask for them."""

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.criteria.answers import Cirrhosis
from RadiomicsHCCLib.criteria.assessment import Assessment
from RadiomicsHCCLib.criteria.features import InvasionSign
from RadiomicsHCCLib.criteria.guidelines import GUIDELINES
from RadiomicsHCCLib.criteria.laboratory import ASSAYS, Analyte, lab_scores
from RadiomicsHCCLib.criteria.parsing import YES_NO_WORDS
from RadiomicsHCCLib.criteria.verdict import Outcome
from RadiomicsHCCLib.tables import key

COMPARED = {each.column: each for each in GUIDELINES if each.in_studies}


def clinical_values(opened: OpenCase, exam: Exam, number: int | None = None) -> dict[str, str]:
    """Return the patient's values, and those of observation `number` if it is given. An unknown value is empty."""
    patient = history.patient_answers(opened, exam)
    laboratory = {
        key(f"{analyte} {next(iter(ASSAYS[analyte].units))}"): value and value.standard(analyte)
        for analyte in Analyte
        for value in [patient.laboratory.get(analyte)]
    }
    has_cirrhosis: dict[Cirrhosis | None, bool] = {Cirrhosis.YES: True, Cirrhosis.VASCULAR: True, Cirrhosis.NO: False}
    values: dict[str, object] = {
        "age_years": patient.age_years,
        "sex": exam.patient.sex.upper() if exam.patient else "",
        "cirrhosis": YES_NO_WORDS[has_cirrhosis.get(patient.cirrhosis)],
        **laboratory,
        "apri": lab_scores(patient.laboratory, patient.age_years).apri,
    }
    if number:
        sighting = opened.sighting(number, exam.id)
        signs = {sign.value: YES_NO_WORDS[sighting.answers.invasion_signs.get(sign)] for sign in InvasionSign}
        values |= {"size_mm": sighting.size_mm, **signs}
    return {
        name: "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
        for name, value in values.items()
    }


def guideline_calls(assessment: Assessment) -> dict[str, str]:
    """Return the index tests' results, as in Jiang et al. 2019. A lesion that the reader judged benign is negative."""
    category, verdicts = assessment.lirads.by_vein, {column: assessment.verdicts[column] for column in COMPARED}
    return {
        "lirads_by_vein": category or "",
        "lr5_or_5v": YES_NO_WORDS[category in ("LR-5", "LR-5V") if category else None],
        "lr4_to_5v": YES_NO_WORDS[category in ("LR-4", "LR-4V", "LR-5", "LR-5V") if category else None],
        **{column: Outcome.NOT_MET if each.skipped else each.outcome or "" for column, each in verdicts.items()},
    }
