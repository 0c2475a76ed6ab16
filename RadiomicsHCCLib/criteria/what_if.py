"""Which single change of an answer would alter a LI-RADS category."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from RadiomicsHCCLib.criteria.answers import Aphe, Seen
from RadiomicsHCCLib.criteria.category import LADDER, Category
from RadiomicsHCCLib.criteria.features import Benign, Malignant, Nontargetoid, Targetoid
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.lirads import categorize
from RadiomicsHCCLib.terms import Phase


def single_changes(findings: Findings) -> dict[Category, list[str]]:
    """For each other category, the changes that alone would give it, before any tie-break or override."""
    findings = _with(findings, unsure_between=frozenset(), override=None)
    now = categorize(findings).category
    found: dict[Category, list[str]] = {}
    if now in (*LADDER, Category.M):
        for words, changed in (*_major_changes(findings), *_size_changes(findings), *_feature_changes(findings)):
            category = categorize(changed).category
            if category and category is not now:
                found.setdefault(category, []).append(words)
    return dict(sorted(found.items()))


def _with(findings: Findings, **answers: Any) -> Findings:
    return replace(findings, answers=replace(findings.answers, **answers))


def _with_growth(findings: Findings, threshold_growth: bool) -> Findings:
    return _with(replace(findings, priors=(), growth_stated_on=None), threshold_growth_met_earlier=threshold_growth)


def _major_changes(findings: Findings) -> Iterator[tuple[str, Findings]]:
    if findings.nonrim_aphe:
        yield "no APHE", _with(findings, aphe=Aphe.NONE)
    else:
        yield "nonrim APHE", _with(findings, aphe=Aphe.NONRIM)
    seen = Seen(frozenset({Phase.PORTAL if findings.exam.has(Phase.PORTAL) else Phase.DELAYED}))
    for name, present in (("washout", findings.washout), ("capsule", findings.capsule)):
        yield (f"no {name}", _with(findings, **{name: Seen()})) if present else (name, _with(findings, **{name: seen}))
    if findings.growth.threshold:
        yield "no threshold growth", _with_growth(findings, False)
    else:
        yield "threshold growth", _with(findings, threshold_growth_met_earlier=True)


def _size_changes(findings: Findings) -> Iterator[tuple[str, Findings]]:
    """Yield the findings with a size in each neighbouring band. Growth is held fixed, so that only size changes."""
    if not findings.size_mm:
        return
    held = _with_growth(findings, bool(findings.growth.threshold))
    if above := [edge for edge in (10, 20) if edge > findings.size_mm]:
        yield f"a size of {above[0]} mm or more", replace(held, size_mm=above[0])
    if below := [edge for edge in (20, 10) if edge <= findings.size_mm]:
        yield f"a size under {below[0]} mm", replace(held, size_mm=below[0] - 0.1)


def _feature_changes(findings: Findings) -> Iterator[tuple[str, Findings]]:
    groups = {
        "targetoid": ("a targetoid feature", Targetoid.DELAYED_CENTRAL_ENHANCEMENT),
        "nontargetoid": ("a nontargetoid LR-M feature", Nontargetoid.OTHER),
        "ancillary_malignant": ("an ancillary feature of malignancy", Malignant.MOSAIC),
        "ancillary_benign": ("an ancillary feature of benignity", Benign.UNDISTORTED_VESSELS),
    }
    for name, (words, example) in groups.items():
        ticked = getattr(findings.answers, name)
        if not ticked:
            yield words, _with(findings, **{name: frozenset({example})})
        elif len(ticked) == 1:
            yield f"no {min(ticked).label}", _with(findings, **{name: frozenset()})
