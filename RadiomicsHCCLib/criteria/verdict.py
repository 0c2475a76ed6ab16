"""How a guideline is declared, and the parts shared by those that say only whether an observation is HCC."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

from RadiomicsHCCLib.criteria import scope
from RadiomicsHCCLib.criteria.answers import Cirrhosis, PatientAnswers
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import UndecidedError, listed, require


class Outcome(StrEnum):
    HCC = "hcc"
    NOT_MET = "not_met"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome | None
    reason: str
    open_questions: tuple[str, ...] = ()
    cautions: tuple[str, ...] = ()
    research_setting: bool = False
    skipped: bool = False  # it would apply, but its questions were not asked

    @property
    def headline(self) -> str:
        words = {
            None: "No result yet",
            Outcome.HCC: "HCC",
            Outcome.NOT_MET: "Criteria not met",
            Outcome.NOT_APPLICABLE: "Not applicable",
        }[self.outcome]
        return f"{words} (research setting: applied without cirrhosis)" if self.research_setting else words


@dataclass(frozen=True)
class Hallmark:
    present: bool | None
    question: str  # the name of the answer that it waits for
    if_absent: str


@dataclass(frozen=True)
class Guideline:
    title: str
    source: str  # the publication that its rules were checked against


@dataclass(frozen=True)
class DiagnosticGuideline(Guideline):
    """A guideline that says whether an observation is HCC, with the table columns of its outcome and its reason."""

    rule: Callable[[Findings], Verdict]
    column: str
    reason_column: str
    in_studies: bool = False  # whether cohort tables and reader studies include it as an index test

    @property
    def short_title(self) -> str:
        return self.title.rstrip("0123456789 ")


def decide(findings: Findings, why_not_at_risk: str | None, rule: Callable[[Findings], Verdict]) -> Verdict:
    """Apply `rule` if the exam, patient and observation are in scope. `why_not_at_risk` is None for those at risk."""
    if single_phase := findings.exam.why_not_multiphase:
        return Verdict(Outcome.NOT_APPLICABLE, f"{single_phase}; a multiphase CT or MRI is needed.")
    if why_not_at_risk:
        return Verdict(Outcome.NOT_APPLICABLE, why_not_at_risk)
    if scope.why_status_out_of_scope(findings.answers.status):
        return Verdict(Outcome.NOT_APPLICABLE, "It applies to untreated nodules without pathologic proof.")
    try:
        require(("cirrhosis", findings.patient.cirrhosis), ("status", findings.answers.status))
        if conflict := findings.status_conflict or findings.absent_phase_conflict():
            raise UndecidedError(conflict)
        verdict = rule(findings)
    except UndecidedError as undecided:
        if why_not := _why_not_asked(findings):
            return Verdict(Outcome.NOT_APPLICABLE, f"Not assessed: {why_not}.", skipped=True)
        return Verdict(None, str(undecided), undecided.questions)
    return replace(verdict, cautions=_cautions(findings)) if verdict.outcome is Outcome.HCC else verdict


def _why_not_asked(findings: Findings) -> str | None:
    """Say why the form skips the major features, if it does. A guideline then does not wait for them."""
    answers = findings.answers
    if answers.judged_benign:
        return "the reader judged it benign"
    if answers.categorizable is False:
        return "the images are inadequate"
    return "there is no mass to judge" if answers.vein_without_mass else None


def all_of(reason: str, *hallmarks: Hallmark) -> Verdict:
    """Give HCC, with `reason`, if all hallmarks are present. One that is absent decides even if others are open."""
    if absent := [hallmark.if_absent for hallmark in hallmarks if hallmark.present is False]:
        return Verdict(Outcome.NOT_MET, f"It {listed(absent)}. This does not mean benign.")
    require(*((hallmark.question, hallmark.present) for hallmark in hallmarks))
    return Verdict(Outcome.HCC, reason)


def ten_mm(findings: Findings) -> Hallmark:
    return Hallmark(findings.size_mm >= 10 if findings.size_mm else None, "size_mm", "is under 10 mm")


def aphe(findings: Findings) -> Hallmark:
    return Hallmark(findings.any_aphe, "aphe", "shows no APHE")


def washout(findings: Findings, present: bool | None) -> Hallmark:
    question = "washout" if findings.answers.washout is None else "agent"
    return Hallmark(present, question, "shows no washout in a phase that counts")


def lacks_cirrhosis(patient: PatientAnswers) -> bool:
    return patient.cirrhosis in (Cirrhosis.NO, Cirrhosis.UNCERTAIN)


def why_no_liver_disease(patient: PatientAnswers) -> str | None:
    if lacks_cirrhosis(patient) and not patient.chronic_hbv and not patient.chronic_hcv:
        return "It applies only with cirrhosis, chronic hepatitis B or chronic hepatitis C."
    return None


def _cautions(findings: Findings) -> tuple[str, ...]:
    answers = findings.answers
    concerns = {
        "It is targetoid, which LI-RADS takes as a sign of a cancer that may not be HCC.": answers.targetoid_features,
        "The reader judged it benign.": answers.judged_benign,
        "The reader judged the images inadequate.": answers.categorizable is False,
        "LI-RADS excludes this patient.": scope.why_patient_excluded(findings.patient),
    }
    return tuple(f"The literal rule is met, but take care. {text}" for text, holds in concerns.items() if holds)
