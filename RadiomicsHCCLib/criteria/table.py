"""The LI-RADS v2018 diagnostic table (Core p. 8)."""

from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import listed


def table_category(size_mm: float, aphe: bool, washout: bool, capsule: bool, growth: bool) -> Category:
    count = washout + capsule + growth
    if not aphe:
        return Category.LR4 if count >= (1 if size_mm >= 20 else 2) else Category.LR3
    if size_mm >= 20:
        return Category.LR5 if count else Category.LR4
    if size_mm >= 10 and (washout or growth):
        return Category.LR5
    return Category.LR4 if count else Category.LR3


def additional_major_features(findings: Findings) -> list[str]:
    present = {
        "washout": findings.washout,
        "enhancing capsule": findings.capsule,
        "threshold growth": findings.growth.threshold,
    }
    return [name for name, counts in present.items() if counts]


def look_up(findings: Findings, size_mm: float) -> tuple[Category, str]:
    category = table_category(
        size_mm, findings.nonrim_aphe, bool(findings.washout), bool(findings.capsule), bool(findings.growth.threshold)
    )
    aphe = "nonrim APHE" if findings.nonrim_aphe else "no APHE"
    features = additional_major_features(findings) or ["no other major feature"]
    return category, f"Diagnostic table: {size_mm:.1f} mm, {listed([aphe, *features])} give {category}."
