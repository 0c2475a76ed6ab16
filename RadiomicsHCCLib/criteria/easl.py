"""EASL 2018's diagnosis of HCC without biopsy, as summarised in Korean J Radiol 2019;20:863, table 2."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from RadiomicsHCCLib.criteria import scope
from RadiomicsHCCLib.criteria.ancillary import labels
from RadiomicsHCCLib.criteria.answers import Aphe, BenignCall, Cirrhosis
from RadiomicsHCCLib.criteria.features import Targetoid
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import Question, UndecidedError, listed, require


class EaslOutcome(StrEnum):
    HCC = "hcc"
    NOT_MET = "not_met"
    NOT_APPLICABLE = "not_applicable"


@dataclass(frozen=True)
class EaslResult:
    outcome: EaslOutcome | None
    reason: str
    open_questions: tuple[Question, ...] = ()
    cautions: tuple[str, ...] = ()
    research_setting: bool = False

    @property
    def headline(self) -> str:
        words = {
            None: "No result yet",
            EaslOutcome.HCC: "HCC",
            EaslOutcome.NOT_MET: "Criteria not met",
            EaslOutcome.NOT_APPLICABLE: "Not applicable",
        }[self.outcome]
        return f"{words} (research setting: applied without cirrhosis)" if self.research_setting else words


def easl_2018(findings: Findings) -> EaslResult:
    patient = findings.patient
    without_cirrhosis = patient.cirrhosis in (Cirrhosis.NO, Cirrhosis.UNCERTAIN)
    if single_phase := findings.exam.why_not_multiphase:
        return EaslResult(EaslOutcome.NOT_APPLICABLE, f"{single_phase}. EASL needs a multiphase CT or MRI.")
    if without_cirrhosis and not patient.easl_without_cirrhosis:
        return EaslResult(EaslOutcome.NOT_APPLICABLE, "EASL 2018 applies only with established cirrhosis.")
    if scope.why_status_out_of_scope(findings.answers.status):
        return EaslResult(EaslOutcome.NOT_APPLICABLE, "EASL 2018 is for untreated nodules without pathologic proof.")
    try:
        require((Question.CIRRHOSIS, patient.cirrhosis), (Question.STATUS, findings.answers.status))
        lacking = _lacking(findings)
    except UndecidedError as undecided:
        return EaslResult(None, str(undecided), undecided.questions)
    if lacking:
        reason = f"It {listed(lacking)}. This does not mean benign."
        return EaslResult(EaslOutcome.NOT_MET, reason, research_setting=without_cirrhosis)
    reason = f"{findings.size_mm:.1f} mm with APHE and washout{'' if without_cirrhosis else ', in cirrhosis'}."
    return EaslResult(EaslOutcome.HCC, reason, cautions=tuple(_cautions(findings)), research_setting=without_cirrhosis)


def _lacking(findings: Findings) -> list[str]:
    """The hallmarks that are absent. One is enough to decide, whatever is still unanswered."""
    answers = findings.answers
    if conflict := findings.absent_phase_conflict():
        raise UndecidedError(conflict)
    targetoid = answers.targetoid_features
    large = findings.size_mm >= 10 if findings.size_mm else None
    aphe = Targetoid.RIM_APHE in targetoid or (None if answers.aphe is None else answers.aphe is Aphe.NONRIM)
    washout = Targetoid.PERIPHERAL_WASHOUT in targetoid or findings.washout
    hallmarks = {"is under 10 mm": large, "shows no APHE": aphe, "shows no washout in a phase that counts": washout}
    if lacking := [words for words, present in hallmarks.items() if present is False]:
        return lacking
    require(
        (Question.SIZE, large),
        (Question.APHE, aphe),
        (Question.WASHOUT if answers.washout is None else Question.AGENT, washout),
    )
    return []


def _cautions(findings: Findings) -> Iterator[str]:
    answers = findings.answers
    if answers.targetoid_features:
        yield (
            f"It is targetoid ({labels(answers.targetoid_features)}). EASL 2018 does not exclude that, "
            "but LI-RADS takes it as a sign of a cancer that may not be HCC."
        )
    if answers.benign_call not in (None, BenignCall.NONE, BenignCall.DISTINCTIVE_NODULE):
        yield "The reader judged it benign; EASL 2018 takes no account of that."
    if answers.categorizable is False:
        yield "The reader judged the images inadequate."
    if not findings.patient.easl_without_cirrhosis and (why := scope.why_patient_out_of_scope(findings.patient)):
        yield f"{why} Use this result with care."
