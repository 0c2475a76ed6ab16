"""CSV tables as spreadsheets save them, and CSV that spreadsheets open safely."""

import csv
import datetime
import io
import math
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import write_text

LARGEST_TABLE_BYTES = 200_000_000
_TITLE_ROWS = 20
_MISSING = ("na", "n/a", "#n/a", "nan")  # as R, pandas and spreadsheets write an empty cell
_DATE_FORMATS = (
    *(order.replace("/", mark) for order in ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y") for mark in "-/."),
    *("%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")


def key(text: str) -> str:
    """The spelling under which "Size (mm)", "size mm" and "size_mm" are the same."""
    return re.sub(r"[\W_]+", "_", text.casefold()).strip("_")


@dataclass(frozen=True)
class Row:
    path: Path
    line: int
    cells: list[str]
    positions: Mapping[str, int]

    def text(self, column: str) -> str:
        position = self.positions.get(key(column))
        text = "" if position is None else self.cells[position].strip()
        return "" if text.casefold() in _MISSING else text

    def number(self, column: str, unit: str = "") -> float | None:
        text = self.text(column).replace("−", "-").casefold().removesuffix(unit).strip()
        if not text:
            return None
        if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
            raise self.error(column, "the comma may mark decimals or thousands; write it with a point")
        if not _NUMBER.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
            raise self.error(column, "a plain number is needed")
        return number

    def error(self, column: str, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {column} is {self.text(column)!r:.80}, but {cause}.")


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[Row]

    def dates(self, *columns: str) -> dict[str, datetime.date]:
        """The date that each text in these columns means. One that fits only one order settles it for all."""
        cells = {row.text(column): (row, column) for row in self.rows for column in columns if row.text(column)}
        readings = {text: _date_readings(text) for text in cells}
        settled = {next(iter(found)) for found in readings.values() if len(found) == 1}
        dates = {}
        for text, found in readings.items():
            meant = {date for form, date in found.items() if form in settled} or set(found.values())
            if len(meant) != 1:
                row, column = cells[text]
                cause = "nothing in the table shows whether day or month comes first" if meant else "it is no date"
                raise row.error(column, f"{cause}; write it year first, as 2024-03-15")
            dates[text] = meant.pop()
        return dates


def _date_readings(text: str) -> dict[str, datetime.date]:
    day = re.sub(r"[ T]\d?\d:\d\d(:\d\d)?( [AP]M)?$", "", text)
    readings = {}
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            readings[form] = datetime.datetime.strptime(day, form).date()
    if day.isdecimal() and len(day) != len("YYYYMMDD"):  # a spreadsheet's day number
        return {}
    return readings


def read_table(path: Path, required: Collection[str]) -> Table:
    """Read a UTF-8 CSV whose header, which may stand below a title, has the required columns."""
    text = _read_text(path)
    try:
        delimiter, header_line = _find_header(text, required, path)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        lines = [(reader.line_num, cells) for cells in reader if any(cell.strip() for cell in cells)]
    except csv.Error as error:
        raise InputError(f"{path} is not a readable CSV table: {error}.") from error
    (_, header), *body = [(line, cells) for line, cells in lines if line >= header_line]
    while not header[-1].strip():
        header.pop()
    names = [key(name) for name in header]
    positions = {name: position for position, name in enumerate(names)}
    if twice := [name for position, name in enumerate(names) if name and positions[name] != position]:
        raise InputError(f"{path} has two columns named {twice[0]}.")
    rows = []
    for line, cells in body:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{path}, line {line} has more cells than the header. Is a '{delimiter}' not in quotes?")
        rows.append(Row(path, line, (cells + [""] * len(header))[: len(header)], positions))
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    return Table(header, rows)


def _read_text(path: Path) -> str:
    try:
        if path.stat().st_size > LARGEST_TABLE_BYTES:
            raise InputError(f"{path} is larger than the limit of {LARGEST_TABLE_BYTES // 10**6} MB for a table.")
        return path.read_bytes().decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f'{path} is not UTF-8 text. Save it from your spreadsheet as "CSV UTF-8".') from error


def _find_header(text: str, required: Collection[str], path: Path) -> tuple[str, int]:
    """The delimiter and line that show the most required columns."""
    top = [line for line, _ in zip(io.StringIO(text, newline=""), range(_TITLE_ROWS), strict=False)]
    missing, delimiter, number = list(required), ",", 0
    for candidate in ",;\t":
        for line_number, line in enumerate(top, start=1):
            names = {key(name) for name in next(csv.reader([line], delimiter=candidate, skipinitialspace=True), [])}
            absent = [name for name in required if key(name) not in names]
            if len(absent) < len(missing):
                missing, delimiter, number = absent, candidate, line_number
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise InputError(f"{path} lacks the column{'s' * (len(missing) > 1)} {', '.join(missing[:5])}{more}.")
    return delimiter, number


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in row] for row in (header, *rows))
    return text.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    write_text(path, format_table(header, rows))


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
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell.strip()):
        return "'" + cell
    return cell
