"""The cells of an Excel workbook, as the text that a CSV file would hold."""

import datetime
import io
import re
import struct
import warnings
import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.errors import InputError

_MOST_CELLS = 20_000_000
_DAMAGE = (struct.error, AssertionError, LookupError, OverflowError, ValueError)  # what xlrd lets through
_XLSX, _XLS = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(path: Path) -> bool:
    """Judge a file by its content, since hospital systems also save plain text under the name .xls."""
    return _signature(path) in (_XLSX, _XLS)


def _signature(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4)


def read_sheets(path: Path, largest_bytes: int) -> dict[str, list[list[str]]]:
    """The visible sheets, by name."""
    if _signature(path) == _XLS:
        return _read_xls(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > largest_bytes:
                raise InputError(f"{path} unpacks to more than the limit of {largest_bytes // 10**6} MB for a table.")
            has_formulas = any(
                re.search(rb"<(\w+:)?f[ >/]", archive.read(name)) for name in archive.namelist() if "sheets/" in name
            )
        sheets = _read(path, results=True)
        if has_formulas:
            _require_results(path, sheets, _read(path, results=False))
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable workbook: {error}. Does it need a password?") from error
    return {name: [[cell or "" for cell in row] for row in rows] for name, rows in sheets.items()}


Sheets = dict[str, list[list[str | None]]]


def _read(path: Path, results: bool) -> Sheets:
    import openpyxl

    sheets: Sheets = {}
    cells = 0
    with (
        warnings.catch_warnings(action="ignore"),  # of styles and extensions, which are not read
        path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, data_only=results)) as book,
    ):
        for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
            sheet.reset_dimensions()  # some programs state them wrongly
            rows = sheets[sheet.title] = []
            for row in sheet.iter_rows():
                if (cells := cells + len(row) + 1) > _MOST_CELLS:
                    raise InputError(f"{path} has more than the limit of {_MOST_CELLS // 10**6} million cells.")
                rows.append([_text(cell) for cell in row])
    return sheets


def _text(cell: Any) -> str | None:
    """Return a cell as text, or None if it holds nothing, not even a formula's empty result."""
    value = cell.value
    if value is None:
        return "" if cell.data_type in ("s", "str") else None
    return _value_text(value, cell.number_format)


def _value_text(value: object, number_format: str) -> str:
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool) and value == int(value):
        padded = re.fullmatch("0+", number_format)  # how a spreadsheet keeps an identifier's leading zeros
        return f"{int(value):0{len(padded[0]) if padded else 1}d}"
    return str(value)


def _require_results(path: Path, results: Sheets, formulas: Sheets) -> None:
    for name, rows in results.items():
        for line, (row, written) in enumerate(zip(rows, formulas[name], strict=True), start=1):
            if any(result is None and formula for result, formula in zip(row, written, strict=True)):
                raise InputError(
                    f"{path}, sheet {name}, row {line} has a formula without a result. "
                    "Open the file in a spreadsheet and save it."
                )


def _read_xls(path: Path) -> dict[str, list[list[str]]]:
    """Read a workbook of Excel 97 to 2003."""
    import xlrd

    def text(book: Any, cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return _value_text(moment if cell.value >= 1 else moment.time(), "")
        style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return _value_text(value, (style and style.format_str) or "")

    try:
        with xlrd.open_workbook(path, logfile=io.StringIO(), formatting_info=True, ragged_rows=True) as book:
            visible = (sheet for sheet in book.sheets() if not sheet.visibility)
            return {sheet.name: [[text(book, cell) for cell in row] for row in sheet.get_rows()] for sheet in visible}
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError, *_DAMAGE) as error:
        raise InputError(f"{path} is not a readable workbook: {error}. Does it need a password?") from error
