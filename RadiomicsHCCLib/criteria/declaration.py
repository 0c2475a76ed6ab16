"""How a question is declared: as a field of `PatientAnswers` or `ObservationAnswers`, annotated with a `Question`."""

import typing
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from types import UnionType
from typing import Any


@dataclass(frozen=True)
class Question:
    """How a field is asked and read. With a label it enters the form by itself; without, the form lays it out."""

    label: str = ""
    help: str = ""
    after: str = ""  # the name of the form's field that it follows
    asked: Callable[[Any], bool] = lambda answers: True  # given the other answers of its record
    words: str = ""  # as in "Still to answer: …"; by default, its name
    column: str = ""  # in a table; by default, its name
    in_tables: bool = True  # whether `score` reads it
    choices: tuple[Any, ...] = ()  # if only some members of its enum are allowed
    kind: Any = None  # the field's type, less "| None"; `questions_of` fills it in


@cache
def questions_of(record: type) -> dict[str, Question]:
    """Return the question of each field of a record of answers, by name, with its defaults filled in."""
    questions = {}
    for name, hint in typing.get_type_hints(record, include_extras=True).items():
        kind, given = typing.get_args(hint) if typing.get_origin(hint) is typing.Annotated else (hint, Question())
        kind = typing.get_args(kind)[0] if isinstance(kind, UnionType) else kind
        words = given.words or name.replace("_", " ")
        questions[name] = replace(given, kind=kind, words=words, column=given.column or name)
    return questions
