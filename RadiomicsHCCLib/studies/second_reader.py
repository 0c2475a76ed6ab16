"""A second reader's features beside the first's, for the stability filter."""

import numpy as np
import pandas as pd

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.channels import SECOND_READER
from RadiomicsHCCLib.models.origin import measure_alike, read_origin
from RadiomicsHCCLib.studies.recipe import Recipe
from RadiomicsHCCLib.studies.request import TrainingRequest
from RadiomicsHCCLib.studies.selection import Columns
from RadiomicsHCCLib.tables import Table, read_table
from RadiomicsHCCLib.tables.columns import numbers
from RadiomicsHCCLib.tables.joining import row_keys

FEWEST_READ_TWICE = 10


def second_readings(
    table: Table,
    x: pd.DataFrame,
    columns: Columns,
    request: TrainingRequest,
    recipe: Recipe,
    patient: str | None,
    notes: list[str],
) -> pd.DataFrame:
    """Return the second reader's features, from the `second_reader_` columns or from their own table.

    A feature is returned only if enough patients were read twice for it. Rows that were read once have NaN.
    """
    if request.second_reader:
        values = _from_other_table(table, columns, request, patient, notes)
    else:
        read_twice = [name for name in columns.features if table.column(SECOND_READER + name)]
        values = {name: numbers(table, SECOND_READER + name) for name in read_twice}
    second = pd.DataFrame({SECOND_READER + name: column for name, column in values.items()}, x.index)
    both = second.notna() & x[list(values)].notna().to_numpy()
    counts = both.groupby(level=0).any().sum()
    if (count := int(max(counts, default=0))) >= FEWEST_READ_TWICE:
        return second.loc[:, counts >= FEWEST_READ_TWICE]
    if recipe.min_icc and (recipe.paper or count):
        found = f"only {count} patients, and {FEWEST_READ_TWICE} are needed" if count else "no patient"
        notes.append(f"No feature was tested for stability: a second reader outlined {found}.")
    return second.iloc[:, :0]


def _from_other_table(
    table: Table, columns: Columns, request: TrainingRequest, patient: str | None, notes: list[str]
) -> dict[str, np.ndarray]:
    assert request.second_reader
    keys = [name for name in (patient, request.lesion) if name]
    if not keys:
        raise InputError("A second reader's table is joined by patient, so name that column with --patient.")
    other = read_table(request.second_reader, keys)
    ours, their_settings = read_origin(table).extraction, read_origin(other).extraction
    if ours and their_settings and not measure_alike(ours, their_settings):
        raise InputError(f"{other.path} was not measured with the settings of {table.path}.")
    cure = "name the column that tells a patient's rows apart, with --lesion"
    theirs = {each: index for index, each in enumerate(row_keys(other, keys, cure))}
    places = np.array([theirs.get(each, -1) for each in row_keys(table, keys, cure)])
    shared = [name for name in columns.features if other.column(name)]
    if not shared or (places < 0).all():
        raise InputError(f"{other.path} shares no {'row' if shared else 'feature'} with {table.path}.")
    if unmatched := len(theirs) - int(np.sum(places >= 0)):
        notes.append(f"{unmatched} of the second reader's rows match no analysed row.")
    return {name: np.append(numbers(other, name, request.limits_as_values), np.nan)[places] for name in shared}
