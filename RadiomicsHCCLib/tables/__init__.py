"""Tables as spreadsheets save them, and CSV that spreadsheets open safely."""

from RadiomicsHCCLib.tables.names import key
from RadiomicsHCCLib.tables.reading import TableSource, read_table
from RadiomicsHCCLib.tables.rows import YES_NO, Row, Table
from RadiomicsHCCLib.tables.writing import extended, format_table, write_records, write_table

__all__ = [
    "YES_NO",
    "Row",
    "Table",
    "TableSource",
    "extended",
    "format_table",
    "key",
    "read_table",
    "write_records",
    "write_table",
]
