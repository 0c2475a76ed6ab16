"""The Python interface. It calls the same workflows as the commands, and writes a file only when asked to."""

import os
import re
from collections.abc import Callable, Iterable
from enum import StrEnum
from functools import wraps
from numbers import Real
from pathlib import Path
from typing import ParamSpec, TypeVar

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Modality

AnyPath = str | os.PathLike[str]
_P = ParamSpec("_P")
_T = TypeVar("_T")
_E = TypeVar("_E", bound=StrEnum)
_PARAMETERS = {
    "id": "identifier",
    "yes": "download=True",
    "column": "columns",
    "value": "values",
    "params": "settings",
    "preset": "settings",
}


def with_parameter_names(message: str) -> str:
    """Name the Python parameter wherever a workflow's message names a command's option."""
    return re.sub(
        r"(?<![\w/\\-])--([a-z][a-z-]*[a-z])\b( (COLUMN|TABLE|FILE|READER)\b)?",
        lambda option: f"`{_PARAMETERS.get(option[1], option[1].replace('-', '_'))}`",
        message,
    )


def public(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Make a function's errors name its parameters."""

    @wraps(function)
    def call(*arguments: _P.args, **named: _P.kwargs) -> _T:
        try:
            return function(*arguments, **named)
        except InputError as error:
            error.args = (with_parameter_names(str(error)),)
            raise

    return call


def several(values: object) -> tuple:
    """Take one value as well as a list of them, so that a string is never split into its letters."""
    return tuple(values) if isinstance(values, Iterable) and not isinstance(values, str) else (values,)


def choice(kind: type[_E], word: str, parameter: str) -> _E:
    if str(word).lower() not in list(kind):
        raise InputError(f"`{parameter}` is {word!r}, but must be one of: {', '.join(kind)}.")
    return kind(word.lower())


def optional_modality(word: str | None) -> Modality | None:
    return choice(Modality, word, "modality") if word else None


def as_path(value: object, parameter: str, needed: str = "a path") -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"`{parameter}` must be {needed}, but its type is {type(value).__name__}.")
    return Path(value).expanduser()


def whole_number(value: object, parameter: str, lowest: int = 1, highest: int = 1024) -> int:
    if not (isinstance(value, Real) and lowest <= float(value) <= highest and float(value).is_integer()):
        raise InputError(f"`{parameter}` is {value!r}, but must be a whole number from {lowest} to {highest}.")
    return int(float(value))
