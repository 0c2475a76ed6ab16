"""Every guideline's result from one set of findings."""

from dataclasses import dataclass

from RadiomicsHCCLib.criteria.easl import EaslResult, easl_2018
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.lirads import LiradsResult, categorize
from RadiomicsHCCLib.criteria.optn import OptnResult, optn_2018


@dataclass(frozen=True)
class Assessment:
    findings: Findings
    lirads: LiradsResult
    easl: EaslResult
    optn: OptnResult | None


def assess(findings: Findings) -> Assessment:
    lirads = categorize(findings)
    return Assessment(findings, lirads, easl_2018(findings), optn_2018(findings, lirads))
