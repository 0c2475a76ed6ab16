"""A table from a CSV file or a workbook."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.tables.margins import Lines, without_margins
from RadiomicsHCCLib.tables.names import usual_name
from RadiomicsHCCLib.tables.rows import Layout, Row, Table
from RadiomicsHCCLib.tables.workbooks import is_workbook, read_sheets

LARGEST_TABLE_BYTES = 200_000_000
_TITLE_ROWS = 20
_INERT = re.compile(r"^'(?=\s*[=+\-@])")
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "gb18030")
_BEYOND_ASCII = re.compile(rb"[\x80-\xff][\x40-\xff]*")


@dataclass(frozen=True)
class CsvText:
    """A table that lies in no file, such as a data frame. Messages call it by its `name`."""

    name: str
    text: str

    def __str__(self) -> str:
        return self.name

    def read_bytes(self) -> bytes:
        return self.text.encode()


TableSource = Path | CsvText


def read_table(source: TableSource, required: Collection[str], expected: Collection[str] = ()) -> Table:
    """Read a CSV file or a workbook. A title may stand above the header.

    The header is the first row that has the `required` columns, and the most of the `expected` ones.
    """
    path = Path(str(source))
    try:
        if isinstance(source, CsvText):
            lines = _csv_lines(source.text, path, required, expected)
        elif path.stat().st_size > LARGEST_TABLE_BYTES:
            raise _too_large(path)
        elif path.suffix.lower() in (".ods", ".numbers", ".xlsb"):
            raise InputError(f'{path} is in a format that is not read. Save it as .xlsx or as "CSV UTF-8".')
        elif is_workbook(path):
            lines = _workbook_lines(path, required, expected)
        else:
            lines = _csv_lines(_read_text(path), path, required, expected)
    except OSError as error:
        raise InputError(f"{path} could not be read: {error.strerror or error}.") from error
    filled = [(line, cells) for line, cells in lines if any(cell.strip() for cell in cells)]
    if not filled:
        raise InputError(f"{path} is empty.")
    (_, header), *body = filled
    while not header[-1].strip():
        header.pop()
    for line, cells in body:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{path}, line {line} has more cells than the header. Is a separator not in quotes?")
        cells[:] = (cells + [""] * len(header))[: len(header)]
        if any(cell.startswith("'") for cell in cells):  # as our own tables guard text from spreadsheets
            cells[:] = [_INERT.sub("", cell) for cell in cells]
    if not body:
        raise InputError(f"{path} has a header but no rows.")
    body = without_margins(header, body)
    layout = Layout(path, header, [cells for _, cells in body])
    return Table(layout, header, [Row(layout, line, cells) for line, cells in body])


def _csv_lines(text: str, path: Path, required: Collection[str], expected: Collection[str]) -> Lines:
    csv.field_size_limit(LARGEST_TABLE_BYTES)  # under the wrong delimiter, a wide table's line is one field
    top = list(islice(io.StringIO(text, newline=""), _TITLE_ROWS))
    try:
        found = {
            mark: _header(
                [next(csv.reader([line], delimiter=mark, skipinitialspace=True), []) for line in top],
                [*required, *expected],
            )
            for mark in ",;\t"
        }
        delimiter = min(found, key=lambda mark: len(found[mark][1]))
        first, missing = found[delimiter]
        _require_none([name for name in missing if name in required], path)
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        return [(reader.line_num, cells) for cells in reader if reader.line_num > first]
    except csv.Error as error:
        raise InputError(f"{path} is not a readable CSV table: {error}.") from error


def _workbook_lines(path: Path, required: Collection[str], expected: Collection[str]) -> Lines:
    sheets = read_sheets(path, LARGEST_TABLE_BYTES)
    found = {name: _header(rows[:_TITLE_ROWS], [*required, *expected]) for name, rows in sheets.items() if rows}
    if not found:
        return []
    fewest = min((missing for _, missing in found.values()), key=len)
    _require_none([name for name in fewest if name in required], path)
    headers = {name: sheets[name][at] for name, (at, missing) in found.items() if len(missing) == len(fewest)}
    name, *others = [
        name
        for name in headers
        if not any(_explains(sheets[name], headers[other]) for other in headers if other != name)
    ] or headers
    if others:
        raise InputError(f"{path} has such a table on the sheets {name} and {others[0]}. Hide one, or save one alone.")
    return list(enumerate(sheets[name], start=1))[found[name][0] :]


def _explains(rows: Sequence[Sequence[str]], header: Sequence[str]) -> bool:
    """Whether a sheet is a glossary: one of its first two columns lists most of another sheet's header."""
    names = set(map(usual_name, header)) - {""}
    columns = ({usual_name(row[at]) for row in rows if len(row) > at} for at in (0, 1))
    return any(len(names & column) > max(len(names) / 2, 2) for column in columns)


def _read_text(path: Path) -> str:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            content = file.read(LARGEST_TABLE_BYTES + 1)
        if len(content) > LARGEST_TABLE_BYTES:
            raise _too_large(path)
        import chardet  # Few tables need it, and every command loads this file.

        # In a table of numbers, the few words that show the encoding would be lost among the digits.
        words = b" ".join(dict.fromkeys(_BEYOND_ASCII.findall(content)))
        return content.decode(str(chardet.detect(words, include_encodings=_ENCODINGS)["encoding"]))
    except (UnicodeDecodeError, LookupError) as error:
        raise InputError(
            f'{path} is not text in an encoding that is read. Save it from your spreadsheet as "CSV UTF-8".'
        ) from error
    except (EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged: {error}.") from error


def _too_large(path: Path) -> InputError:
    return InputError(f"{path} is larger than the limit of {LARGEST_TABLE_BYTES // 10**6} MB for a table.")


def _header(rows: Iterable[Sequence[str]], required: Collection[str]) -> tuple[int, list[str]]:
    """The index of the row with the most required columns, and those that it lacks."""
    wanted = {name: usual_name(name) for name in required}
    best, best_names = (0, list(required)), set[str]()
    for index, cells in enumerate(rows):
        names = set(map(usual_name, cells)) - {""}
        missing = [name for name, spelt in wanted.items() if spelt not in names]
        # A title may be a single word that also names a column.
        if len(missing) < len(best[1]) or (len(missing) == len(best[1]) and len(best_names) == 1 < len(names)):
            best, best_names = (index, missing), names
    return best


def _require_none(missing: Sequence[str], path: Path) -> None:
    if missing:
        more = f" and {len(missing) - 5} more" if len(missing) > 5 else ""
        raise InputError(f"{path} lacks the column{'s' * (len(missing) > 1)} {', '.join(missing[:5])}{more}.")
