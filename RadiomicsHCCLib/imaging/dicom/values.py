"""Lenient access to DICOM values: one that is absent, empty or malformed is None or empty."""

import datetime
import math
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any

from pydicom import Dataset, Sequence
from pydicom.dataelem import RawDataElement, convert_raw_data_element
from pydicom.errors import BytesLengthException
from pydicom.multival import MultiValue
from pydicom.tag import Tag
from pydicom.valuerep import DA, DT, TM

_tag = cache(Tag)


def values(dataset: Dataset, keyword: str) -> list[Any]:
    try:
        element = dataset.get_item(_tag(keyword), keep_deferred=True)
        if isinstance(element, RawDataElement):
            return list(_parsed(element._replace(value_tell=0), *_listed(dataset.original_character_set)))
        return [] if element is None else _listed(element.value)
    except (ValueError, BytesLengthException):
        return []


@lru_cache(maxsize=1024)
def _parsed(element: RawDataElement, *encodings: str) -> list[Any]:
    """Parsing is most of the work on a header, and the files of a series repeat nearly all their values."""
    return _listed(convert_raw_data_element(element, encoding=list(encodings) or None).value)


def items(dataset: Dataset, keyword: str) -> list[Dataset]:
    """The items of a sequence."""
    return list(dataset[keyword].value or ()) if _tag(keyword) in dataset else []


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
    # pydicom's own search sorts the whole header for each tag, which took most of the time on an MRI.
    for tag in [tag for tag in dataset.keys() if tag >> 8 == group << 8]:  # noqa: SIM118 (iterating would parse all)
        with suppress(KeyError, ValueError, BytesLengthException):
            if dataset[tag].value in (creator, creator.upper()):  # Philips has used both.
                return _listed(dataset[group, (tag & 0xFF) << 8 | offset].value)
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
