"""Dates and numbers as a user types them."""

import datetime

from RadiomicsHCCLib.errors import InputError


def typedDate(text: str) -> datetime.date | None:
    try:
        return datetime.date.fromisoformat(text.strip()) if text.strip() else None
    except ValueError as error:
        raise InputError(f"'{text}' is not a date. Write it year first, as 2024-03-15.") from error


def typedNumber(text: str) -> float:
    """Read a typed number. A comma marks decimals, but is refused before three digits, where it may mark thousands."""
    _, comma, after = text.strip().partition(",")
    if comma and len(after) == 3:
        raise InputError(f"The comma in '{text}' may mark decimals or thousands. Use a point, or leave it out.")
    try:
        return float(text.replace(",", "."))
    except ValueError as error:
        raise InputError(f"'{text}' is not a number.") from error
