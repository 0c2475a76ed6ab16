"""What belongs in the impression (LI-RADS v2018 Core, p. 16 and 18)."""

from collections.abc import Sequence

from RadiomicsHCCLib.criteria.category import LADDER, ROUTINE_SURVEILLANCE, SUSPICIOUS, Category
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.reports.observation import ObservationReport

_GRAVEST_FIRST = (Category.TIV, Category.M, Category.LR5, Category.LR4, None, Category.NC, *LADDER[2::-1])


def impression(observations: Sequence[ObservationReport], under_surveillance: bool) -> list[str]:
    if not observations:
        return ["No observation." + (f" {ROUTINE_SURVEILLANCE}" if under_surveillance else "")]
    ranked = sorted(observations, key=lambda each: _GRAVEST_FIRST.index(each.assessment.lirads.category))
    anything_higher = ranked[0].assessment.lirads.category in (*SUSPICIOUS, Category.TIV)
    lines, pooled = [], []
    for each in ranked:
        category = each.assessment.lirads.category
        was_suspicious = any(earlier in SUSPICIOUS for _, earlier in each.earlier_categories)
        if category in LADDER[:2] and not was_suspicious and not each.assessment.findings.answers.explains_ultrasound:
            pooled.append(each)
        elif category is not Category.LR3 or was_suspicious or not anything_higher:
            lines.append(_line(each))
    return [*lines, _pooled_line(pooled, alone=not lines)] if pooled else lines


def _line(report: ObservationReport) -> str:
    assessment = report.assessment
    lirads, answers = assessment.lirads, assessment.findings.answers
    sentences = [f"{report.title}, {report.size}: {report.headline}."]
    if lirads.category is Category.TIV:
        sentences.append(f"Veins: {answers.veins or 'not named'}.")
    if lirads.mass_category:
        sentences.append(f"The adjoining mass is {lirads.mass_category}.")
    if lirads.etiology:
        sentences.append(f"Etiology: {lirads.etiology}.")
    if lirads.category is Category.NC:
        sentences.append(f"Cause: {answers.not_categorizable_because.rstrip('.') or 'missing or degraded phases'}.")
    if answers.explains_ultrasound and lirads.category in LADDER[:2]:
        sentences.append("It explains the ultrasound finding.")
    if downgrade := _downgrade(report):
        sentences.append(downgrade)
    sentences.append(assessment.category.management if assessment.category else assessment.statements()[0].reason)
    return " ".join(sentences)


def _downgrade(report: ObservationReport) -> str | None:
    lirads = report.assessment.lirads
    if lirads.category not in LADDER[:4]:
        return None
    for visit, earlier in reversed(report.earlier_categories):
        if earlier in SUSPICIOUS and _GRAVEST_FIRST.index(earlier) < _GRAVEST_FIRST.index(lirads.category):
            return f"It was {earlier} on {visit.exam.date}. Now: {lirads.reason}"
    return None


def _pooled_line(pooled: Sequence[ObservationReport], alone: bool) -> str:
    categories = [each.assessment.lirads.category for each in pooled]
    named = listed(f"{each.observation.number} ({category})" for each, category in zip(pooled, categories, strict=True))
    condition = ", if the patient has cirrhosis" if pooled[0].assessment.lirads.conditional else ""
    line = f"Benign or probably benign{condition}: observation{'s' * (len(pooled) > 1)} {named}."
    worst = Category.LR2 if Category.LR2 in categories else Category.LR1
    return f"{line} {worst.management}" if alone else line
