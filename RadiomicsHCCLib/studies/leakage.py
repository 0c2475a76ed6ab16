"""Label leakage: inputs that alone predict the label almost perfectly, as one recorded after the exam would."""

from collections.abc import Iterator, Mapping

import numpy as np
from scipy import stats

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.learning.folds import targets
from RadiomicsHCCLib.models.model import level_name
from RadiomicsHCCLib.models.origin import Origin
from RadiomicsHCCLib.statistics.roc import auc
from RadiomicsHCCLib.studies import roles
from RadiomicsHCCLib.studies.request import TrainingRequest
from RadiomicsHCCLib.studies.selection import Columns
from RadiomicsHCCLib.tables import Table

# The AUCs from which a column is suspect: one of two values, a measurement, and one named as a radiomic feature.
TWO_VALUES, MEASUREMENT, RADIOMIC = 0.9, 0.96, 0.995
# A column is also suspect if it has one value in a class of this many rows, and others in this share of the rest.
_FEWEST_ALIKE, _MARKED_SHARE = 20, 0.5
_BY_CHANCE = 0.01  # that any of a table's columns does so well


def check_label_leakage(
    table: Table,
    columns: Columns,
    values: Mapping[str, np.ndarray],
    y: np.ndarray,
    request: TrainingRequest,
    origin: Origin,
) -> list[str]:
    """Refuse an input that leaks the label, unless the request names it. Return a warning for each that it names."""
    inputs = {name: [name] for name in columns.features if not (origin.extraction and roles.is_extracted(name))}
    for column, levels in columns.clinical.items():
        inputs[column] = [level_name(column, level) for level in levels[1:]] or [column]
    found = {}
    for column, names in inputs.items():
        series = [values[name] for name in names]
        series += [sum(series, np.zeros(len(y)))] if len(series) > 1 else []  # the first level has no input of its own
        for how, suspect in _suspects(series, roles.is_radiomic(column), y, _BY_CHANCE / len(inputs)):
            found[column] = f"{how} alone has an AUC of {suspect:.2f} for {request.label}"
    named = {*map(table.require, request.keep), *map(table.column, (*(request.clinical or ()), *request.features))}
    if stopping := [f"{column} ({text})" for column, text in found.items() if column not in named]:
        raise InputError(
            f"{table.path}: the label is given away by {'; '.join(stopping[:5])}. If that was recorded after the exam, "
            "or follows from the label, leave it out with --ignore COLUMN. If it is a true predictor, use --keep."
        )
    return [
        f"{column} gives the label away ({text}), and was kept as asked. If it was not known at the time of the exam, "
        "every estimate here is too good."
        for column, text in found.items()
    ]


def _suspects(series: list[np.ndarray], is_radiomic: bool, y: np.ndarray, level: float) -> Iterator[tuple[str, float]]:
    gaps = [] if is_radiomic else [("whether it is empty", np.isnan(series[0]).astype(float))]
    for how, values in (*gaps, *(("its value", each) for each in series)):
        known = np.isfinite(values)
        limit = RADIOMIC if is_radiomic else TWO_VALUES if len(np.unique(values[known])) == 2 else MEASUREMENT
        for truth in targets(y):
            truth, scores = truth[known], values[known]
            area = 0.5 + abs(auc(truth, scores) - 0.5)
            is_suspect = area >= limit or (not is_radiomic and _marks_one_class(scores, truth))
            if is_suspect and stats.mannwhitneyu(scores[truth], scores[~truth]).pvalue < level:
                yield how, area


def _marks_one_class(scores: np.ndarray, truth: np.ndarray) -> bool:
    return any(
        len(own) >= _FEWEST_ALIKE and np.ptp(own) == 0 and np.sum(rest != own[0]) > _MARKED_SHARE * len(rest)
        for own, rest in ((scores[truth], scores[~truth]), (scores[~truth], scores[truth]))
    )
