"""Answers typed as NAME=VALUE."""

from collections.abc import Iterable
from typing import Any

from RadiomicsHCCLib.criteria.declaration import questions_of
from RadiomicsHCCLib.criteria.parsing import parse_answer
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables import Table


def split(assignment: str) -> tuple[str, str]:
    name, found, value = assignment.partition("=")
    if not found:
        raise InputError(f"'{assignment}' needs the form NAME=VALUE.")
    return name.strip(), value.strip()


def parse_answers(given: Any, assignments: Iterable[str]) -> dict[str, Any]:
    """Return the changes to the record of answers `given`. A NAME is a question's name or its table column.

    An empty VALUE withdraws the answer. Laboratory values and invasion signs are added to those given before.
    """
    record: type = type(given)
    questions, answers = questions_of(record), {}
    names = {spelt: name for name, question in questions.items() for spelt in (name, question.column)}
    for typed, text in map(split, assignments):
        if not (name := names.get(typed)):
            raise InputError(f"There is no question '{typed}'. The questions are {', '.join(questions)}.")
        question, layout = questions[name], Table.of({name: text}).layout
        unanswered = getattr(record(), name)
        try:
            value = parse_answer(text, name, question.kind, layout, question.choices) if text else unanswered
        except ValueError as cause:
            raise InputError(f"{typed} cannot be '{text}': {cause}.") from cause
        answers[name] = getattr(given, name) | value if isinstance(value, dict) and value else value
    return answers
