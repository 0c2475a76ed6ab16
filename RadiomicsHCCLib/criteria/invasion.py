"""Signs of microvascular invasion (Li et al., World J Gastroenterol 2022;28:2733, table 2)."""

from RadiomicsHCCLib.criteria.features import InvasionSign
from RadiomicsHCCLib.criteria.findings import Findings

_LIMITS = (
    "These are that study's own resected HCCs: one centre, gadobenate, 66% with invasion, not validated elsewhere. "
    "They are not this patient's risk."
)


def published_invasion_figure(findings: Findings) -> str | None:
    """Quote the paper's figures for peritumoral hypointensity, the one sign in its final model, if it was read."""
    sign = InvasionSign.PERITUMORAL_HYPOINTENSITY
    present = findings.answers.invasion_signs.get(sign)
    if present is None or not findings.exam.can_show(sign):
        return None
    return (
        f"Peritumoral hypointensity is {'present' if present else 'absent'}. Li et al. 2022 found microvascular "
        f"invasion in 52 of 54 patients with this sign and in 17 of 51 without (odds ratio 52.0, 95% CI 11.3 to "
        f"239.6). {_LIMITS}"
    )
