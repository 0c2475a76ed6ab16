"""Lenient access to DICOM values: one that is absent, empty or malformed is None or empty."""

import datetime
import math
from contextlib import suppress
from typing import Any

from pydicom import Dataset, Sequence
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue
from pydicom.valuerep import DA, DT, TM


def values(dataset: Dataset, keyword: str) -> list[Any]:
    try:
        return _listed(dataset.get(keyword))
    except (ValueError, BytesLengthException):
        return []


def text(dataset: Dataset, keyword: str) -> str:
    return " ".join(map(str, values(dataset, keyword))).strip()


def numbers(dataset: Dataset, keyword: str) -> tuple[float, ...]:
    return _finite(values(dataset, keyword))


def number(dataset: Dataset, keyword: str) -> float | None:
    return next(iter(numbers(dataset, keyword)), None)


def integer(dataset: Dataset, keyword: str) -> int | None:
    value = number(dataset, keyword)
    return None if value is None else int(value)


def private_values(dataset: Dataset, group: int, creator: str, offset: int) -> list[Any]:
    for spelling in (creator, creator.upper()):  # Philips has used both.
        with suppress(KeyError, ValueError, BytesLengthException):
            return _listed(dataset.get_private_item(group, offset, spelling).value)
    return []


def private_numbers(dataset: Dataset, group: int, creator: str, offset: int) -> tuple[float, ...]:
    return _finite(private_values(dataset, group, creator, offset))


def private_text(dataset: Dataset, group: int, creator: str, offset: int) -> str:
    return " ".join(map(str, private_values(dataset, group, creator, offset))).strip()


def date(dataset: Dataset, keyword: str) -> datetime.date | None:
    try:
        value = DA(text(dataset, keyword))
    except ValueError:
        return None
    return datetime.date(value.year, value.month, value.day) if value else None


def time(dataset: Dataset, keyword: str) -> datetime.time | None:
    try:
        value = TM(text(dataset, keyword).replace(":", ""))
    except ValueError:
        return None
    if value is None:
        return None
    plain = datetime.time(value.hour, value.minute, value.second, value.microsecond)
    # Anonymisers write midnight for a time that they have removed.
    return None if plain == datetime.time.min else plain


def moment(dataset: Dataset, keyword: str) -> datetime.datetime | None:
    """The date and time, with its offset from UTC if it has one of its own."""
    try:
        value = DT(text(dataset, keyword))
    except ValueError:
        return None
    if value is None or value.time() == datetime.time.min:
        return None
    return datetime.datetime.combine(value.date(), value.time(), value.tzinfo)


def _listed(value: Any) -> list[Any]:
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | Sequence | list) else [value]


def _finite(items: list[Any]) -> tuple[float, ...]:
    try:
        found = tuple(float(item) for item in items)
    except (TypeError, ValueError):
        return ()
    return found if all(map(math.isfinite, found)) else ()
