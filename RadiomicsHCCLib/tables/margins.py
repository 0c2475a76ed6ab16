"""Rows around a table's data that are no data: units under the header, and totals at the foot."""

import re
from collections.abc import Sequence

from RadiomicsHCCLib.tables.names import is_unit, key

_SUMMARY = re.compile(r"(grand_)?totals?|sum|summe|gesamt|mean|average|median|sd|合计|总计|平均值?")
_NUMBER_OR_NOTHING = re.compile(r"[\d\s.,:%+\-−eE]*|#.*")
_FENCE = "```"

Lines = list[tuple[int, list[str]]]


def without_margins(header: Sequence[str], body: Lines) -> Lines:
    """Drop the rows that are not data, such as units and totals. `body` has each row's line number and cells."""
    first, end = 0, len(body)
    if len(body) > 1 and _holds_units(header, body[0][1], [cells for _, cells in body[1:]]):
        first = 1
    while end > first + 1 and _is_foot(body[end - 1][1]):
        end -= 1
    if end < len(body) and any(
        key(cell) == "sd" for cell in body[end][1]
    ):  # without a mean above, a patient's initials
        end += 1
    return body[first:end]


def _holds_units(header: Sequence[str], cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row holds only units. One that contradicts its header does not count, and is refused as a value."""
    return all(
        is_unit(cell)
        and any(re.match(r"\W*\d", row[at]) for row in below)
        and {key(cell), key(header[at]).rpartition("_")[2]} != {"mm", "cm"}
        for at, cell in enumerate(cells)
        if cell.strip()
    )


def _is_foot(cells: Sequence[str]) -> bool:
    words = [cell.strip() for cell in cells if not _NUMBER_OR_NOTHING.fullmatch(cell)]
    begins = next(cell.strip() for cell in cells if cell.strip())
    return words == [begins] and (begins == _FENCE or bool(_SUMMARY.fullmatch(key(begins))))
