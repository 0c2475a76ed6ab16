"""Every guideline's result from one set of findings, and the source that each rule was checked against."""

from dataclasses import dataclass
from enum import Enum

from RadiomicsHCCLib.criteria.answers import Answer
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.guidelines.apasl import apasl_2017
from RadiomicsHCCLib.criteria.guidelines.easl import easl_2018
from RadiomicsHCCLib.criteria.guidelines.klca import klca_2022
from RadiomicsHCCLib.criteria.lirads import LiradsResult, categorize
from RadiomicsHCCLib.criteria.optn import OptnResult, optn_2018
from RadiomicsHCCLib.criteria.questions import Question
from RadiomicsHCCLib.criteria.response import Response, ResponseResult, treatment_response
from RadiomicsHCCLib.criteria.verdict import Verdict

_COMPARISON = "Korean J Radiol 2019;20:863, table 2 (secondary)"


class Guideline(Enum):
    LIRADS = "LI-RADS v2018", "ACR, CT/MRI LI-RADS v2018 Core"
    EASL = "EASL 2018", _COMPARISON
    KLCA = "KLCA-NCC 2022", "J Liver Cancer 2023;23:1, table 3"
    APASL = "APASL 2017", _COMPARISON
    OPTN = "OPTN class (2018)", "ACR, CT/MRI LI-RADS v2018 Core, p. 15 and 34"
    RESPONSE = "LI-RADS treatment response v2024", "secondary accounts of Radiology 2024;313:e232408"
    MILAN = "Milan criteria", "a secondary account of N Engl J Med 1996;334:693"

    def __init__(self, title: str, source: str) -> None:
        self.title, self.source = title, source


@dataclass(frozen=True)
class Statement:
    """One guideline's result in words."""

    guideline: Guideline
    headline: str
    reason: str
    cautions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assessment:
    findings: Findings
    lirads: LiradsResult
    easl: Verdict
    klca: Verdict
    apasl: Verdict
    optn: OptnResult | None
    response: ResponseResult | None

    @property
    def category(self) -> Category | Response | None:
        return self.response.category if self.response else self.lirads.category

    @property
    def has_tumor_in_vein(self) -> bool:
        """Whatever path the category took: also beside a proven or treated lesion, or outside LI-RADS."""
        return self.findings.answers.tumor_in_vein is Answer.YES or self.lirads.category is Category.TIV

    @property
    def open_questions(self) -> tuple[Question, ...]:
        results = (self.response,) if self.response else (self.lirads, self.easl, self.klca, self.apasl)
        return tuple(dict.fromkeys(question for result in results for question in result.open_questions))

    def statements(self) -> list[Statement]:
        """The main result first."""
        lirads = self.lirads
        if self.response:
            return [Statement(Guideline.RESPONSE, self.response.headline, self.response.reason, lirads.cautions)]
        cause = f" Etiology: {lirads.etiology}." if lirads.etiology else ""
        verdicts = {Guideline.EASL: self.easl, Guideline.KLCA: self.klca, Guideline.APASL: self.apasl}
        return [
            Statement(Guideline.LIRADS, lirads.headline, lirads.reason + cause, lirads.cautions),
            *(Statement(name, result.headline, result.reason, result.cautions) for name, result in verdicts.items()),
            *([self._optn_statement(self.optn)] if self.optn else []),
        ]

    def _optn_statement(self, optn: OptnResult) -> Statement:
        condition = ", if the patient has cirrhosis" if optn.optn_class and self.lirads.conditional else ""
        return Statement(Guideline.OPTN, (optn.optn_class or "No class") + condition, optn.reason)


def assess(findings: Findings) -> Assessment:
    lirads = categorize(findings)
    return Assessment(
        findings,
        lirads,
        easl_2018(findings),
        klca_2022(findings),
        apasl_2017(findings),
        optn_2018(findings, lirads),
        treatment_response(findings),
    )
