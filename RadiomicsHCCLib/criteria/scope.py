"""Whom and what LI-RADS covers (Core p. 6, 29, 30)."""

from RadiomicsHCCLib.criteria.answers import Cirrhosis, PatientAnswers, Status
from RadiomicsHCCLib.criteria.findings import Findings

ADULT_YEARS = 18

_EXCLUDED_CIRRHOSIS = {
    Cirrhosis.VASCULAR: "a vascular disorder",
    Cirrhosis.CONGENITAL_FIBROSIS: "congenital hepatic fibrosis",
}
_EXCLUDED_STATUS = {
    Status.TREATED: "A treated observation is assessed for treatment response, and gets no diagnostic category.",
    Status.PROVEN_MALIGNANT: "A proven malignancy is reported by its pathology, not by a category.",
    Status.PROVEN_BENIGN: "A proven benign lesion not of hepatocyte origin is reported by its pathology.",
}


def why_out_of_scope(findings: Findings) -> str | None:
    """Say why LI-RADS does not apply to the observation, or return None if it does on the answers so far."""
    if single_phase := findings.exam.why_not_multiphase:
        return f"{single_phase}. LI-RADS needs a multiphase CT or MRI."
    patient = findings.patient
    if excluded := why_patient_excluded(patient):
        return excluded
    if patient.cirrhosis is Cirrhosis.NO and not has_other_risk(patient):
        return "LI-RADS applies only with cirrhosis, chronic hepatitis B, or HCC now or in the past."
    return why_status_out_of_scope(findings.answers.status)


def why_status_out_of_scope(status: Status | None) -> str | None:
    return _EXCLUDED_STATUS.get(status) if status else None


def why_patient_excluded(patient: PatientAnswers) -> str | None:
    if patient.age_years is not None and patient.age_years < ADULT_YEARS:
        return f"LI-RADS does not apply under {ADULT_YEARS} years of age."
    if patient.cirrhosis in _EXCLUDED_CIRRHOSIS:
        return f"LI-RADS does not apply to cirrhosis caused by {_EXCLUDED_CIRRHOSIS[patient.cirrhosis]}."
    return None


def has_other_risk(patient: PatientAnswers) -> bool:
    return patient.chronic_hbv or patient.hcc_now_or_before


def is_conditional(patient: PatientAnswers) -> bool:
    return patient.cirrhosis is Cirrhosis.UNCERTAIN and not has_other_risk(patient)
