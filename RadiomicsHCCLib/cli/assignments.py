"""Answers typed as NAME=VALUE."""

import re
import typing
from collections.abc import Iterable
from typing import Any

from RadiomicsHCCLib.criteria.answers import Seen
from RadiomicsHCCLib.criteria.laboratory import LabValue
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import from_json


def split(assignment: str, separator: str = "=") -> tuple[str, str]:
    name, found, value = assignment.partition(separator)
    if not found:
        raise InputError(f"'{assignment}' needs the form NAME{separator}VALUE.")
    return name.strip(), value.strip()


def parse_answers(given: Any, assignments: Iterable[str]) -> dict[str, Any]:
    """Changes to the dataclass `given`. An empty value takes an answer back; pairs join those given before."""
    types, answers = typing.get_type_hints(type(given)), {}
    for name, text in map(split, assignments):
        if name not in types:
            raise InputError(f"There is no question '{name}'. The questions are {', '.join(types)}.")
        value = _parse(types[name], text, name) if text else getattr(type(given)(), name)
        answers[name] = getattr(given, name) | value if isinstance(value, dict) and value else value
    return answers


def _parse(kind: Any, text: str, name: str) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    items = [] if text == "none" else [item.strip() for item in re.split("[,;]", text)]
    if origin is frozenset:
        return from_json(kind, items, name)
    if origin is dict:
        pairs = (split(item, ":") for item in items)
        return {from_json(arguments[0], key, name): _parse(arguments[1], value, key) for key, value in pairs}
    if arguments:  # an optional value
        return _parse(arguments[0], text, name)
    if kind is Seen:
        return Seen(unsure=True) if text == "unsure" else from_json(Seen, {"phases": items}, name)
    if kind is LabValue and (match := re.fullmatch(r"(\d+(?:\.\d+)?)(?: +|(?=[^\d.]))(\S+)", text)):
        return LabValue(float(match[1]), match[2])
    if kind is bool and text in ("yes", "no"):
        return text == "yes"
    if kind is float and re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    if kind is int and text.isdecimal():
        return int(text)
    needed = {LabValue: "a number and its unit", bool: "yes or no", int: "a whole number", float: "a number, as 12.5,"}
    if kind in needed:
        raise InputError(f"{name} cannot be '{text}': {needed[kind]} is needed.")
    return from_json(kind, text, name)
