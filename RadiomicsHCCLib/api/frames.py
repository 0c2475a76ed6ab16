"""From a caller's data frame to a table, and back."""

import csv
import io
import warnings
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import TypeAlias

import pandas as pd

from RadiomicsHCCLib.api import AnyPath, as_path, with_parameter_names
from RadiomicsHCCLib.tables.reading import CsvText, TableSource, read_table

AnyTable: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, object] | AnyPath
"""A data frame, one row as a series or a dictionary, or a CSV, xlsx or xls file."""


def cell_text(value: object) -> str:
    """Write a value as a table's cell holds it. A list is several answers to one question."""
    if isinstance(value, list | tuple | set | frozenset):
        return ";".join(map(str, value)) or "none"
    return "" if value is None else str(value)


def table_source(table: AnyTable, parameter: str = "table") -> TableSource:
    """A frame is read by the same rules as a file. Its index counts as a column only if it has a name."""
    if isinstance(table, Mapping | pd.Series):
        table = pd.DataFrame(
            [{name: cell_text(value) if pd.api.types.is_list_like(value) else value for name, value in table.items()}]
        )
    if not isinstance(table, pd.DataFrame):
        return as_path(table, parameter, "a data frame, one row as a dictionary, or a path")
    # A column of whole numbers with gaps would otherwise turn the identifier 7 into 7.0.
    return CsvText(f"`{parameter}`", table.reset_index(_index_columns(table)).convert_dtypes().to_csv(index=False))


def _index_columns(table: pd.DataFrame) -> list[Hashable]:
    """Return the levels of a frame's index that are read as columns."""
    return [name for name in table.index.names if name is not None and name not in table.columns]


def rows_on_lines(table: pd.DataFrame, source: CsvText, lines: Iterable[int]) -> pd.DataFrame:
    """Return the frame's rows that end on these lines of its text, in which a cell may span several lines."""
    reader = csv.reader(io.StringIO(source.text, newline=""))
    ends = [reader.line_num for _ in reader][-len(table) :]
    positions = {line: position for position, line in enumerate(ends)}
    return table.iloc[[positions[line] for line in lines]]


def indexed(result: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """Give a result the index of the rows that it is about, because pandas pairs rows by their index."""
    return result.drop(columns=list(map(str, _index_columns(own))), errors="ignore").set_axis(own.index)


def with_results(
    table: AnyTable, source: TableSource, header: Sequence[str], rows: Sequence[Sequence[object]]
) -> pd.DataFrame:
    """Return a table with the columns that were added to it. A frame keeps its index, and its columns their types."""
    result = as_frame(header, rows)
    if not (isinstance(table, pd.DataFrame) and isinstance(source, CsvText)):
        return result
    read = read_table(source, (), header)
    own = rows_on_lines(table, source, (row.line for row in read.rows))
    given = dict(zip(read.header, zip(*(row.cells for row in read.rows), strict=True), strict=True))
    returned = dict(zip(header, zip(*rows, strict=True), strict=True))
    # The results of an earlier run are replaced, so only a column that came back unchanged is the caller's.
    kept = {str(name): name for name in own if str(name) in given and given[str(name)] == returned.get(str(name))}
    result = indexed(result, own)
    return pd.concat([own[kept[name]] if name in kept else result[name] for name in result], axis=1)


def as_frame(header: Sequence[str], rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    """A column of numbers gets a numeric type, unless a leading zero shows that it holds identifiers."""

    def typed(column: pd.Series) -> pd.Series:
        texts = column.dropna().astype(str)
        if column.notna().all() and texts.isin(("True", "False")).all():
            return texts == "True"
        if not texts.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?").all():
            return column
        return column.astype(int if column.notna().all() and texts.str.fullmatch(r"-?\d+").all() else float)

    cells = [[(str(cell) or None) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return pd.DataFrame(cells, columns=header, dtype=object).apply(typed).infer_objects()


def warn_of(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(with_parameter_names(note), stacklevel=4)
