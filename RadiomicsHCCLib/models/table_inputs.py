"""A table's columns as a model takes them, the same in training and in prediction."""

from collections.abc import Mapping, Sequence

import numpy as np

from RadiomicsHCCLib.models.model import level_name
from RadiomicsHCCLib.tables import Table
from RadiomicsHCCLib.tables.columns import cells, numbers, spelling


def input_columns(
    table: Table, columns: Mapping[str, Sequence[str]], limits_as_values: bool = False
) -> dict[str, np.ndarray]:
    """`columns` gives the levels of each that is text. Such a column becomes one input for each level but its first."""
    inputs = {}
    for column, levels in columns.items():
        if not levels:
            inputs[column] = numbers(table, column, limits_as_values)
            continue
        found = np.array([spelling(text) for text in cells(table, column)])
        for row, text in zip(table.rows, found, strict=True):
            if text and text not in map(spelling, levels):
                raise row.error(column, f"the model knows only {', '.join(levels)}")
        for level in levels[1:]:
            inputs[level_name(column, level)] = np.where(found == "", np.nan, found == spelling(level))
    return inputs
