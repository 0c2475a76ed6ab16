"""Lenient access to DICOM values: one that is absent, empty or malformed is None or empty."""

import datetime
import math
from typing import Any

from pydicom import Dataset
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


def private_number(dataset: Dataset, group: int, creator: str, offset: int) -> float | None:
    try:
        value = dataset.get_private_item(group, offset, creator).value
    except (KeyError, ValueError, BytesLengthException):
        return None
    return next(iter(_finite(_listed(value))), None)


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
    """The local date and time, whatever offset from UTC is given with it."""
    try:
        value = DT(text(dataset, keyword))
    except ValueError:
        return None
    if value is None or value.time() == datetime.time.min:
        return None
    return datetime.datetime.combine(value.date(), value.time())


def _listed(value: Any) -> list[Any]:
    if value is None or value == "":
        return []
    return list(value) if isinstance(value, MultiValue | list) else [value]


def _finite(items: list[Any]) -> tuple[float, ...]:
    try:
        found = tuple(float(item) for item in items)
    except (TypeError, ValueError):
        return ()
    return found if all(map(math.isfinite, found)) else ()
