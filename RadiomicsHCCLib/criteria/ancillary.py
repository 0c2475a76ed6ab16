"""Step 2 of LI-RADS: ancillary features move a category by one step at most, and never up to LR-5 (Core p. 9, 44)."""

from collections.abc import Iterable
from dataclasses import dataclass

from RadiomicsHCCLib.criteria.category import LADDER, Category
from RadiomicsHCCLib.criteria.features import Benign, Feature, Malignant
from RadiomicsHCCLib.criteria.findings import Findings
from RadiomicsHCCLib.criteria.questions import listed, require


@dataclass(frozen=True)
class Ancillary:
    """The reader's ancillary features that count on this exam."""

    malignant: tuple[Feature, ...]
    benign: tuple[Feature, ...]

    @property
    def only_malignant(self) -> bool:
        return bool(self.malignant) and not self.benign


def labels(features: Iterable[Feature]) -> str:
    return listed(feature.label for feature in sorted(features))


def why_not_counted(feature: Feature, findings: Findings) -> str | None:
    if feature is Malignant.SUBTHRESHOLD_GROWTH and findings.growth.threshold:
        return "growth already counts as a major feature"
    latest, last_met, date = findings.growth.latest, findings.growth.last_met, findings.exam.date
    if feature is Benign.SIZE_REDUCTION and latest and latest.after.size_mm > latest.before.size_mm:
        return "it measures larger than before"
    if feature is Benign.SIZE_STABLE and date and last_met and (date - last_met.after.date).days < 2 * 365:
        return "it met threshold growth within the last 2 years"
    return "this exam cannot show it reliably" if findings.can_trust(feature) is False else None


def counted_ancillary(findings: Findings) -> Ancillary:
    answers = findings.answers
    ticked = answers.ancillary_malignant | answers.ancillary_benign
    require(*(("agent", findings.can_trust(feature)) for feature in ticked))
    counted = {feature for feature in ticked if not why_not_counted(feature, findings)}
    return Ancillary(
        tuple(sorted(counted & answers.ancillary_malignant)), tuple(sorted(counted & answers.ancillary_benign))
    )


def adjust(category: Category, ancillary: Ancillary, lowest: Category) -> tuple[Category, str]:
    """Return the adjusted category, no lower than `lowest`, and the reason. Some feature must count."""
    if ancillary.malignant and ancillary.benign:
        return category, f"Ancillary features favour both malignancy and benignity, so {category} stays."
    step = LADDER.index(category)
    if ancillary.malignant:
        favour = f"Ancillary features favour malignancy ({labels(ancillary.malignant)})"
        if category is Category.LR4:
            return category, f"{favour}, but cannot raise LR-4 to LR-5."
        step = min(step + 1, len(LADDER) - 1)
    else:
        favour = f"Ancillary features favour benignity ({labels(ancillary.benign)})"
        step = max(step - 1, LADDER.index(lowest))
    if LADDER[step] is category:
        return category, f"{favour}; {category} stays."
    return LADDER[step], f"{favour}: {category} becomes {LADDER[step]}."
