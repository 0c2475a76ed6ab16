"""EASL 2018's diagnosis of HCC without biopsy."""

from dataclasses import replace

from RadiomicsHCCLib.criteria import verdict
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.verdict import Outcome, Verdict


def easl_2018(findings: Findings) -> Verdict:
    without_cirrhosis = verdict.lacks_cirrhosis(findings.patient)
    excluded = without_cirrhosis and not findings.patient.easl_without_cirrhosis
    result = verdict.decide(findings, "It applies only with established cirrhosis." if excluded else None, _rule)
    return replace(result, research_setting=without_cirrhosis and result.outcome in (Outcome.HCC, Outcome.NOT_MET))


def _rule(findings: Findings) -> Verdict:
    return verdict.all_of(
        "10 mm or more, with APHE and washout.",
        verdict.ten_mm(findings),
        verdict.aphe(findings),
        verdict.washout(findings, findings.any_washout),
    )


GUIDELINE = verdict.DiagnosticGuideline(
    "EASL 2018",
    "Korean J Radiol 2019;20:863, table 2 (secondary)",
    easl_2018,
    "easl_2018",
    "easl_reason",
    in_studies=True,
)
