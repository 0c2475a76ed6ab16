"""LI-RADS treatment response v2024, for one lesion after local therapy or at a resection margin."""

from dataclasses import dataclass
from enum import StrEnum

from RadiomicsHCCLib.criteria.ancillary import labels
from RadiomicsHCCLib.criteria.answers import Masslike, Status, Treatment
from RadiomicsHCCLib.criteria.features import RESPONSE_ANCILLARY
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import UndecidedError, require
from RadiomicsHCCLib.criteria.verdict import Guideline
from RadiomicsHCCLib.criteria.viable_growth import contradiction
from RadiomicsHCCLib.terms import Modality, Phase

RESPONSE = Guideline("LI-RADS treatment response v2024", "secondary accounts of Radiology 2024;313:e232408")


class Response(StrEnum):
    NONEVALUABLE = "LR-TR Nonevaluable"
    NONVIABLE = "LR-TR Nonviable"
    EQUIVOCAL = "LR-TR Equivocal"
    NONPROGRESSING = "LR-TR Nonprogressing"
    VIABLE = "LR-TR Viable"

    @property
    def management(self) -> str:
        return "Multidisciplinary discussion." if self is Response.VIABLE else "Imaging again in about 3 months."


@dataclass(frozen=True)
class ResponseResult:
    category: Response | None
    reason: str
    open_questions: tuple[str, ...] = ()

    @property
    def headline(self) -> str:
        return self.category or "No response category"


def treatment_response(findings: Findings) -> ResponseResult | None:
    if findings.answers.status is not Status.TREATED:
        return None
    if findings.answers.treatment is Treatment.SYSTEMIC_ONLY:
        return ResponseResult(None, "LI-RADS gives no response category after systemic therapy alone.")
    if single_phase := findings.exam.why_not_multiphase:
        return ResponseResult(None, f"{single_phase}; a multiphase CT or MRI is needed.")
    try:
        return _categorize(findings)
    except UndecidedError as undecided:
        return ResponseResult(None, str(undecided), undecided.questions)


def _categorize(findings: Findings) -> ResponseResult:
    answers = findings.answers
    require(("treatment", answers.treatment), ("masslike", answers.masslike))
    if answers.masslike is Masslike.CANNOT_JUDGE:
        return ResponseResult(Response.NONEVALUABLE, "Masslike enhancement cannot be judged.")
    if conflict := contradiction(findings):
        raise UndecidedError(conflict, ("masslike", "masslike_growing", "viable_size_mm"))
    if answers.masslike is Masslike.NONE:
        if not findings.exam.has(Phase.ARTERIAL):
            raise UndecidedError(
                "Viable tumor may enhance only in the arterial phase, which this exam does not have. "
                "Assign that phase, or answer that masslike enhancement cannot be judged.",
                ("masslike",),
            )
        return ResponseResult(Response.NONVIABLE, "No masslike enhancement.")
    if answers.treatment is Treatment.RADIATION:
        if answers.masslike is Masslike.UNCERTAIN:
            raise UndecidedError("After radiation there is no Equivocal category.", ("masslike",))
        require(("masslike_growing", answers.masslike_growing))
        if answers.masslike_growing:
            return ResponseResult(Response.VIABLE, "New or growing masslike enhancement after radiation.")
        return ResponseResult(Response.NONPROGRESSING, "Stable or shrinking masslike enhancement after radiation.")
    if answers.masslike is Masslike.PRESENT:
        return ResponseResult(Response.VIABLE, "Masslike enhancement.")
    if findings.exam.modality is Modality.MR and (ancillary := answers.response_ancillary & set(RESPONSE_ANCILLARY)):
        return ResponseResult(Response.VIABLE, f"Uncertain masslike enhancement, raised by {labels(ancillary)}.")
    return ResponseResult(Response.EQUIVOCAL, "The presence or shape of masslike enhancement is uncertain.")
