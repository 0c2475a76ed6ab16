"""Rows of two tables, brought together by their identifiers."""

from collections.abc import Sequence

from RadiomicsHCCLib.tables.columns import identifiers, without_zeros
from RadiomicsHCCLib.tables.rows import Table


def row_keys(table: Table, columns: Sequence[str], cure: str) -> list[tuple[str, ...]]:
    """What identifies each row, also once a spreadsheet has dropped its leading zeros."""
    keys = list(zip(*(map(without_zeros, identifiers(table, column)) for column in columns), strict=True))
    seen: dict[tuple[str, ...], int] = {}
    for row, each in zip(table.rows, keys, strict=True):
        if (line := seen.setdefault(each, row.line)) != row.line:
            raise row.error(columns[-1], f"so is line {line}; {cure}")
    return keys
