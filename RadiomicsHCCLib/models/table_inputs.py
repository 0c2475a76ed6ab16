"""A table's columns as a model takes them, the same in training and in prediction."""

from collections.abc import Mapping, Sequence

import numpy as np

from RadiomicsHCCLib.models.model import level_name
from RadiomicsHCCLib.tables import Table
from RadiomicsHCCLib.tables.columns import Classes, cells, numbers
from RadiomicsHCCLib.tables.names import quantity

_CODES_FOR_MISSING = (-1, -9, -99, -999, -9999)
_NEVER_NEGATIVE = {
    *("age", "size", "volume", "afp", "cea", "ca_19", "ca19", "pt", "apri", "tbil", "ibil", "bilirubin"),
    *("ast", "alt", "alb", "albumin", "plt", "platelets"),
}


def input_columns(
    table: Table, columns: Mapping[str, Sequence[str]], limits_as_values: bool = False
) -> dict[str, np.ndarray]:
    """`columns` gives the levels of each that is text. Such a column becomes one input for each level but its first."""
    inputs = {}
    for column, levels in columns.items():
        if not levels:
            inputs[column] = numbers(table, column, limits_as_values)
            _refuse_codes_for_missing(table, column, inputs[column])
            continue
        known, texts = Classes(tuple(levels), np.arange(len(levels))), cells(table, column)
        codes = {text: known.index(text) for text in set(texts) - {""}}
        for row, text in zip(table.rows, texts, strict=True):
            if text and codes[text] is None:
                raise row.error(column, f"the model knows only {', '.join(levels)}")
        for code, level in enumerate(levels[1:], start=1):
            inputs[level_name(column, level)] = np.array(
                [codes[text] == code if text else np.nan for text in texts], float
            )
    return inputs


def _refuse_codes_for_missing(table: Table, column: str, values: np.ndarray) -> None:
    """An AFP of -99 is no measurement. A column with other negative values may be standardized, and passes."""
    negative = values < 0
    if negative.any() and quantity(column) in _NEVER_NEGATIVE and np.isin(values[negative], _CODES_FOR_MISSING).all():
        raise table.rows[int(negative.argmax())].error(column, "it cannot be negative. Leave a missing value empty")
