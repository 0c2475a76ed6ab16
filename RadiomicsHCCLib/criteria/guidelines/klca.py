"""KLCA-NCC 2022's definite HCC on CT or MRI."""

from RadiomicsHCCLib.criteria import verdict
from RadiomicsHCCLib.criteria.features import Benign, Malignant, Needs
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.verdict import Hallmark, Verdict
from RadiomicsHCCLib.terms import Phase


def klca_2022(findings: Findings) -> Verdict:
    return verdict.decide(findings, verdict.why_no_liver_disease(findings.patient), _rule)


def _rule(findings: Findings) -> Verdict:
    answers = findings.answers
    marked_t2 = Benign.MARKED_T2 in answers.ancillary_benign and findings.exam.can_show(Benign.MARKED_T2) is not False
    return verdict.all_of(
        "Definite HCC: 10 mm or more, with APHE and washout, neither targetoid nor markedly T2-bright.",
        verdict.ten_mm(findings),
        verdict.aphe(findings),
        verdict.washout(findings, _washout(findings)),
        Hallmark(not answers.targetoid_features, "aphe", "is targetoid"),
        Hallmark(not marked_t2, "aphe", "is markedly T2-bright"),
    )


def _washout(findings: Findings) -> bool | None:
    """With a hepatocyte agent, darkness in the transitional or hepatobiliary phase is washout here."""
    seen = findings.answers.washout
    if seen and seen.phases & {Phase.PORTAL, Phase.DELAYED}:
        return True
    if findings.dark_in_hepatobiliary_phase or findings.dark_in(
        Phase.TRANSITIONAL, Malignant.TRANSITIONAL_HYPOINTENSITY
    ):
        return findings.exam.for_any_agent(Needs.HEPATOBILIARY.met_by)
    return None if seen is None else False


GUIDELINE = verdict.DiagnosticGuideline(
    "KLCA-NCC 2022", "J Liver Cancer 2023;23:1, table 3", klca_2022, "klca_2022", "klca_reason"
)
