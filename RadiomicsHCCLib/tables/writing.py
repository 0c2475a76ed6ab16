"""CSV that spreadsheets open safely."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TextIO

from RadiomicsHCCLib.storage import replacing
from RadiomicsHCCLib.tables.names import key
from RadiomicsHCCLib.tables.rows import NUMBER, Table


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    _write(text, header, rows)
    return text.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A row at a time, so that a cohort's table need not fit in memory.

    Without the byte order mark Excel garbles every letter outside ASCII, and takes a first column `ID` for a SYLK file.
    """
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        _write(file, header, rows)


def _write(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file).writerows([_inert(cell) for cell in row] for row in chain([header], rows))


def write_records(path: Path, records: Sequence[Mapping[str, object]]) -> None:
    header = list(dict.fromkeys(name for record in records for name in record))
    write_table(path, header, ([record.get(name) for name in header] for record in records))


def extended(table: Table, additions: Sequence[Mapping[str, object]]) -> tuple[list[str], list[list[object]]]:
    """The table's header and rows with columns added.

    They replace those of an earlier run, known by having them all. A user's own column of such a name is renamed.
    """
    added = list(additions[0])
    rerun = set(added) <= set(table.header)
    kept = [position for position, name in enumerate(table.header) if not (rerun and name in added)]
    names = [table.header[position] for position in kept]
    header = [*(f"{name}_input" if key(name) in added else name for name in names), *added]
    rows: list[list[object]] = [
        [*(row.cells[position] for position in kept), *addition.values()]
        for row, addition in zip(table.rows, additions, strict=True)
    ]
    return header, rows


def _inert(cell: object) -> object:
    """Keep a spreadsheet from running a user's text as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not NUMBER.fullmatch(cell.strip()):
        return "'" + cell
    return cell
