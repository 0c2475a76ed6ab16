"""How long work tells a front end how far it has come."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the fraction done, from 0 to 1, and what is being done."""


def silent(fraction: float, message: str) -> None:
    """The default, for callers that show no progress."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress for one step that fills the stretch from `start` to `end` of the whole."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)
