"""The questions that a guideline can be waiting for."""

from collections.abc import Iterable
from enum import Enum


class Question(Enum):
    AGE = "age"
    CIRRHOSIS = "cirrhosis"
    AGENT = "contrast agent"
    STATUS = "treatment and pathology"
    CATEGORIZABLE = "image quality"
    TUMOR_IN_VEIN = "tumor in vein"
    BENIGN_CALL = "benign appearance"
    IS_MASS = "whether it is a mass"
    SIZE = "size"
    APHE = "arterial phase hyperenhancement"
    WASHOUT = "washout"
    CAPSULE = "enhancing capsule"
    APPLY_ANCILLARY = "whether to apply ancillary features"
    HEMANGIOMA = "whether hemangioma is ruled out"
    TREATMENT = "the kind of treatment"
    MASSLIKE = "masslike enhancement"
    MASSLIKE_GROWING = "whether the enhancement is new or growing"
    VIABLE_SIZE = "the viable size"
    OVERRIDE_REASON = "the reason for the override"


class UndecidedError(Exception):
    """A rule cannot go on: questions are open, or answers contradict each other."""

    def __init__(self, reason: str, questions: tuple[Question, ...] = ()) -> None:
        super().__init__(reason)
        self.questions = questions


def require(*answers: tuple[Question, object]) -> None:
    if unanswered := tuple(dict.fromkeys(question for question, answer in answers if answer is None)):
        raise UndecidedError(f"Still to answer: {', '.join(question.value for question in unanswered)}.", unanswered)


def listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last
