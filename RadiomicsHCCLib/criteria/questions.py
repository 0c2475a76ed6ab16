"""How a guideline's rule waits for an answer. A question goes by the name of its field in `answers`."""

from collections.abc import Iterable

from RadiomicsHCCLib.criteria.answers import QUESTIONS

_WORDS = {"agent": "contrast agent", "size_mm": "size"} | {name: each.words for name, each in QUESTIONS.items()}


class UndecidedError(Exception):
    """A rule cannot go on: questions are open, or answers contradict each other."""

    def __init__(self, reason: str, questions: tuple[str, ...] = ()) -> None:
        super().__init__(reason)
        self.questions = questions


def require(*answers: tuple[str, object]) -> None:
    """Raise UndecidedError for those of these pairs of name and answer whose answer is None."""
    if unanswered := tuple(dict.fromkeys(name for name, answer in answers if answer is None)):
        raise UndecidedError(f"Still to answer: {', '.join(_WORDS[name] for name in unanswered)}.", unanswered)


def listed(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last
