"""APASL 2017's diagnosis of HCC. It sets no minimum size."""

from RadiomicsHCCLib.criteria import verdict
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import require
from RadiomicsHCCLib.criteria.verdict import Hallmark, Outcome, Verdict
from RadiomicsHCCLib.terms import Agent


def apasl_2017(findings: Findings) -> Verdict:
    # The summaries say only "high risk"; taking KLCA-NCC's list for it is our choice.
    return verdict.decide(findings, verdict.why_no_liver_disease(findings.patient), _rule)


def rests_on_hepatobiliary_phase(findings: Findings) -> bool:
    typical = findings.any_aphe and findings.any_washout
    return findings.dark_in_hepatobiliary_phase and Agent.GADOXETATE in findings.exam.possible_agents and not typical


def _rule(findings: Findings) -> Verdict:
    if not rests_on_hepatobiliary_phase(findings):
        return verdict.all_of(
            "APHE and washout.", verdict.aphe(findings), verdict.washout(findings, findings.any_washout)
        )
    require(("agent", findings.exam.agent), ("aphe", findings.any_aphe))
    if findings.any_aphe:
        excluded = Hallmark(findings.answers.hemangioma_excluded, "hemangioma_excluded", "may be a hemangioma")
        return verdict.all_of("APHE and hepatobiliary hypointensity, with hemangioma ruled out.", excluded)
    if findings.answers.perflubutane_ceus_positive:
        return Verdict(Outcome.HCC, "Hepatobiliary hypointensity, then APHE and a Kupffer-phase defect on CEUS.")
    return Verdict(Outcome.NOT_MET, "Hepatobiliary hypointensity without APHE needs a positive perflubutane CEUS.")


GUIDELINE = verdict.DiagnosticGuideline(
    "APASL 2017", "Korean J Radiol 2019;20:863, table 2 (secondary)", apasl_2017, "apasl_2017", "apasl_reason"
)
