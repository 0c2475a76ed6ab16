"""A table's cells, and the numbers and dates that they stand for."""

import datetime
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables.names import AGE, SEX, SIZE_CM, SIZE_MM, key, usual_name

YES_NO = dict.fromkeys(("yes", "y", "true", "1"), True) | dict.fromkeys(("no", "n", "false", "0"), False)
FINDINGS = YES_NO | dict.fromkeys(("present", "positive", "pos", "+", "是", "有", "阳性"), True)
FINDINGS |= dict.fromkeys(("absent", "negative", "neg", "-", "否", "无", "阴性"), False)
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")

_MISSING = ("na", "n/a", "#n/a", "nan")  # as R, pandas and spreadsheets write an empty cell
_DATE_FORMATS = (
    *(order.replace("/", mark) for order in ("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y") for mark in "-/."),
    *("%Y%m%d", "%d %b %Y", "%d-%b-%Y", "%d%b%Y", "%Y年%m月%d日", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_SHORT_YEAR_FORMATS = (
    *(order.replace("/", mark) for order in ("%d/%m/%y", "%m/%d/%y") for mark in "-/."),
    *("%d-%b-%y", "%d %b %y", "%d%b%y"),
)
_DICOM_AGE = re.compile(r"(\d{3})([ymwd])")
_YEARS_IN = {"y": 1, "m": 1 / 12, "w": 7 / 365.25, "d": 1 / 365.25}
_YEARS = re.compile(r"\s*(y|yo|yrs?|years?( old)?|岁)$")
# The minus sign, and the full-width digits and marks that Chinese and Japanese keyboards type.
_PLAIN_SIGNS = {ord("−"): "-"} | {ord(each) + 0xFEE0: each for each in "0123456789.,+-"}
_MAY_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<mark>[., '\u00a0\u202f])\d{3}((?P=mark)\d{3})*((?!(?P=mark))[.,]\d+)?")


def is_invisible(character: str) -> bool:
    """Whether a character is a zero-width space, a direction mark or the like, which come with pasted text."""
    return not character.isspace() and unicodedata.category(character) in ("Cf", "Cc")


def _trimmed(cell: str) -> str:
    if cell.isprintable():  # nearly every cell, and much quicker
        return cell.strip()
    return cell.strip("".join(each for each in cell if each.isspace() or is_invisible(each)))


class Layout:
    """A table's file name, columns and style of numbers, which all its rows share."""

    def __init__(self, path: Path, header: Sequence[str], cells: Sequence[Sequence[str]]) -> None:
        self.path, self._cells = path, cells
        self._exact: dict[str, int] = {}
        self._by_key: dict[str, list[int]] = {}
        for position, name in enumerate(each.strip() for each in header):
            if name and self._exact.setdefault(name, position) != position:
                raise InputError(f"{path} has two columns named {name}.")
            self._by_key.setdefault(key(name), []).append(position)
        # Names that differ in marks alone, as MaZda's S(1,1) and S(1,-1) do, are found by their exact spelling.
        spelt = [re.sub(r"[ _]+", "_", name.casefold()) for name in self._exact]
        if len(set(spelt)) < len(spelt):
            raise InputError(f"{path} has two columns named {next(name for name in spelt if spelt.count(name) > 1)}.")

    def position(self, column: str) -> int | None:
        if column in self._exact:
            return self._exact[column]
        found = self._by_key.get(key(column), []) if key(column) else []
        if len(found) > 1:
            raise InputError(f"{self.path} has two columns named {column}.")
        if not found and usual_name(column) in (AGE, SEX, SIZE_MM, SIZE_CM):
            found = [at for name, at in self._exact.items() if usual_name(name) == usual_name(column)]
        return found[0] if len(found) == 1 else None

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The decimal marks of those numbers in the table that can be read in one way only."""
        return {
            mark
            for mark in ",."
            if any(
                mark in cell and NUMBER.fullmatch(cell.strip()) and not _MAY_BE_THOUSANDS.fullmatch(cell.strip())
                for row in self._cells
                for cell in row
            )
        }

    def number(self, text: str, column: str = "") -> float:
        """Read a cell, which may repeat the unit of its column of age or size. Raises ValueError with the cause."""
        text, kind = text if text.isascii() else text.translate(_PLAIN_SIGNS), usual_name(column)
        if (age := _DICOM_AGE.fullmatch(text.casefold())) and (kind == AGE or age[2] == "y"):
            return int(age[1]) * _YEARS_IN[age[2]]
        if kind == AGE:
            text = _YEARS.sub("", text.casefold())
        elif kind.endswith(("_mm", "_cm")):
            text = text.casefold().removesuffix(kind[-2:]).strip()
        if doubtful := _MAY_BE_THOUSANDS.fullmatch(text):
            if doubtful[1] == "," and self.decimal_marks != {","}:
                raise ValueError("the comma may mark decimals or thousands; write it with a point")
            if doubtful[1] == "." and self.decimal_marks == {","}:
                raise ValueError("the table has decimal commas, so the point may mark thousands; write it without")
        elif not NUMBER.fullmatch(text) and (grouped := _GROUPED.fullmatch(text)):
            text = text.replace(grouped["mark"], "")
        if not NUMBER.fullmatch(text) or not math.isfinite(number := float(text.replace(",", "."))):
            raise ValueError("a plain number is needed")
        return number


@dataclass(frozen=True)
class Row:
    layout: Layout
    line: int
    cells: list[str]

    def text(self, column: str) -> str:
        position = self.layout.position(column)
        text = "" if position is None else _trimmed(self.cells[position])
        return "" if text.casefold() in _MISSING else text

    def number(self, column: str, unit: str = "") -> float | None:
        text = self.text(column).casefold().removesuffix(unit).strip()
        try:
            return self.layout.number(text, column) if text else None
        except ValueError as cause:
            raise self.error(column, str(cause)) from cause

    def error(self, column: str, cause: str) -> InputError:
        place = f"{self.layout.path}, line {self.line}: " if self.line else ""
        return InputError(f"{place}{column} is {self.text(column)!r:.80}, but {cause}.")


@dataclass(frozen=True)
class Table:
    layout: Layout
    header: list[str]
    rows: list[Row]

    @classmethod
    def of(cls, *records: Mapping[str, str], name: str = "") -> "Table":
        """Make a table of records that come from no file."""
        header = list(dict.fromkeys(column for record in records for column in record))
        cells = [[record.get(column, "") for column in header] for record in records]
        layout = Layout(Path(name), header, cells)
        return cls(layout, header, [Row(layout, 0, each) for each in cells])

    @property
    def path(self) -> Path:
        return self.layout.path

    def column(self, name: str) -> str | None:
        """Return the header's own spelling of a column, or None if the table lacks it."""
        position = self.layout.position(name)
        return None if position is None else self.header[position].strip()

    def require(self, name: str) -> str:
        if (column := self.column(name)) is None:
            raise InputError(f"{self.path} lacks the column {name}.")
        return column

    def texts(self, column: str) -> list[str]:
        return [row.text(column) for row in self.rows]

    def repeats_header(self, row: Row) -> bool:
        """Whether a row is the header again, as in tables pasted together. One cell may equal its column's name."""
        pairs = [(key(name), key(cell)) for name, cell in zip(self.header, row.cells, strict=True) if name.strip()]
        return sum(name == cell and not name.isdecimal() for name, cell in pairs) > len(pairs) / 2

    def where(self, kept: Sequence[bool]) -> "Table":
        return replace(self, rows=[row for row, keep in zip(self.rows, kept, strict=True) if keep])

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
        if doubtful := _may_begin_with_the_year(dates):
            row, column = cells[doubtful]
            raise row.error(column, "the year may come first or last; write it in full, as 2024-03-15")
        return dates


def _may_begin_with_the_year(dates: Mapping[str, datetime.date]) -> str | None:
    """Return one of the dates such as 24/03/15, if they lie closer together when the year is read first."""
    try:
        other = {
            text: datetime.date(2000 + int(parts[1]), int(parts[2]), int(parts[3]))
            for text in dates
            if (parts := re.match(r"(\d\d)[-/.](\d\d?)[-/.](\d\d)(?!\d)", text))
        }
    except ValueError:
        return None
    taken = [dates[text] for text in other]
    is_closer = other and max(other.values()) - min(other.values()) < max(taken) - min(taken)
    return next(iter(other)) if is_closer else None


def _date_readings(text: str) -> dict[str, datetime.date]:
    day = re.sub(r"[ T]\d?\d:\d\d(:\d\d(\.\d+)?)?( ?[AP]M|Z|[+-]\d\d:?\d\d)?$", "", text)
    readings = {}
    for form in _DATE_FORMATS:
        with suppress(ValueError):
            readings[form] = datetime.datetime.strptime(day, form).date()
    for form in _SHORT_YEAR_FORMATS:
        with suppress(ValueError):
            date = datetime.datetime.strptime(day, form).date()
            is_ahead = date.year > datetime.date.today().year + 1
            # The order that a date with its full year shows holds for these too.
            readings[form.replace("%y", "%Y")] = date.replace(year=date.year - 100) if is_ahead else date
    if day.isdecimal() and len(day) != len("YYYYMMDD"):  # a spreadsheet's day number
        return {}
    return readings
