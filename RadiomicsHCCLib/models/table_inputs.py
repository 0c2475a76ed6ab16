"""A table's columns as a model takes them, the same in training and in prediction."""

from collections.abc import Mapping, Sequence

import numpy as np

from RadiomicsHCCLib.models.model import level_name
from RadiomicsHCCLib.tables import Table
from RadiomicsHCCLib.tables.columns import Classes, cells, numbers


def input_columns(
    table: Table, columns: Mapping[str, Sequence[str]], limits_as_values: bool = False
) -> dict[str, np.ndarray]:
    """Return the columns' values as numbers. A column with text levels becomes an indicator for each but the first."""
    inputs = {}
    for column, levels in columns.items():
        if not levels:
            inputs[column] = numbers(table, column, limits_as_values)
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
