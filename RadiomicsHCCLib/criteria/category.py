"""The LI-RADS categories and what each suggests."""

from enum import StrEnum


class Category(StrEnum):
    NC = "LR-NC"
    LR1 = "LR-1"
    LR2 = "LR-2"
    LR3 = "LR-3"
    LR4 = "LR-4"
    LR5 = "LR-5"
    M = "LR-M"
    TIV = "LR-TIV"

    @property
    def meaning(self) -> str:
        return _MEANING[self]

    @property
    def management(self) -> str:
        return _MANAGEMENT[self]


LADDER = (Category.LR1, Category.LR2, Category.LR3, Category.LR4, Category.LR5)
SUSPICIOUS = frozenset({Category.LR4, Category.LR5, Category.M})

ROUTINE_SURVEILLANCE = "Routine surveillance in 6 months."

_MEANING = {
    Category.NC: "not categorizable",
    Category.LR1: "definitely benign",
    Category.LR2: "probably benign",
    Category.LR3: "intermediate probability of malignancy",
    Category.LR4: "probably HCC",
    Category.LR5: "definitely HCC",
    Category.M: "probably or definitely malignant, not specific for HCC",
    Category.TIV: "tumor in vein",
}

# Core p. 14. No wording here may force a biopsy (p. 18).
_MANAGEMENT = {
    Category.NC: "Repeat or alternative diagnostic imaging within 3 months.",
    Category.LR1: ROUTINE_SURVEILLANCE,
    Category.LR2: "Routine surveillance in 6 months; repeat diagnostic imaging within 6 months is an option.",
    Category.LR3: "Repeat or alternative diagnostic imaging in 3 to 6 months.",
    Category.LR4: "Multidisciplinary discussion of work-up, which may include biopsy.",
    Category.LR5: "Multidisciplinary discussion of treatment.",
    Category.M: "Multidisciplinary discussion of work-up, which often includes biopsy.",
    Category.TIV: "Multidisciplinary discussion of work-up, which may include biopsy.",
}

TIES = {
    frozenset({Category.LR1, Category.LR2}): Category.LR2,
    frozenset({Category.LR2, Category.LR3}): Category.LR3,
    frozenset({Category.LR3, Category.LR4}): Category.LR3,
    frozenset({Category.LR4, Category.LR5}): Category.LR4,
    frozenset({Category.LR3, Category.M}): Category.LR3,
    frozenset({Category.LR4, Category.M}): Category.M,
    frozenset({Category.LR5, Category.M}): Category.M,
}
"""The less certain of two categories (Core p. 10). No other pair is a tie."""


def name_pair(pair: frozenset[Category]) -> str:
    return " and ".join(sorted(pair))
