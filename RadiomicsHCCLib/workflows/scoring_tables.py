"""Guidelines and models applied to the rows of a table."""

import math
from collections.abc import Sequence
from pathlib import Path

from RadiomicsHCCLib.criteria.assessment import assess
from RadiomicsHCCLib.criteria.rows import INPUT_COLUMNS, findings_from_table, result_columns
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.models.origin import AGENT, MODALITY, SETTINGS, as_text, channels_of, is_synthetic
from RadiomicsHCCLib.models.scoring import Score, score
from RadiomicsHCCLib.models.table_inputs import input_columns
from RadiomicsHCCLib.tables import Row, extended, read_table, write_table

_LISTED = 5


def score_table(path: Path, output: Path, easl_without_cirrhosis: bool = False) -> tuple[int, int]:
    """Returns how many rows there are, and how many of them still lack an answer."""
    table = read_table(path, INPUT_COLUMNS)
    results = [result_columns(assess(each)) for each in findings_from_table(table, easl_without_cirrhosis)]
    write_table(output, *extended(table, results))
    return len(results), sum(not result["lirads_category"] for result in results)


def predict_table(
    models: Sequence[Model], path: Path, limits_as_values: bool = False
) -> tuple[list[str], list[list[object]]]:
    """With several models, the table's `phase` column chooses one for each row."""
    columns = {
        name: levels
        for model in models
        for name, levels in (dict.fromkeys(model.features, ()) | model.clinical).items()
    }
    table = read_table(path, list(columns))
    if len(models) > 1 and not any(row.text("phase") for row in table.rows):
        names = ", ".join(model.name for model in models)
        raise InputError(f"{path} has no phase column. Add one, or name the model of the table's phase: {names}.")
    inputs = input_columns(table, columns, limits_as_values)
    scores = [
        _predict_row(models, row, {name: float(values[index]) for name, values in inputs.items()})
        for index, row in enumerate(table.rows)
    ]
    return extended(table, scores)


def _predict_row(models: Sequence[Model], row: Row, features: dict[str, float]) -> dict[str, object]:
    phase = row.text("phase").casefold()
    fitting = [model for model in models if _takes_phase(model, phase) and (phase or len(models) == 1)]
    if not fitting:
        return score_columns(models[0], None, f"No model for the phase '{phase}'.") | {"model": ""}
    model = fitting[0]
    _require_same_origin(model, row)
    for channel in model.channels:
        if channel.name and all(math.isnan(features[channel.prefix + name]) for name in model.features_of(channel)):
            return score_columns(model, None, f"It has no features for {channel.label}.")
    if empty := [
        name for item in model.inputs if item.fill is None for name in item.formula.powers if math.isnan(features[name])
    ]:
        return score_columns(model, None, f"{empty[0]} is empty.")
    result = score(model, features, explain=False)
    state = "Withheld" if result.probability is None else "Outside the training range"
    filled = "Empty" if result.probability is None else "Empty, and taken as the training median"
    lists = {state: result.outside_range, filled: result.missing}
    return score_columns(model, result, " ".join(f"{what}: {_first(texts)}." for what, texts in lists.items() if texts))


def _first(texts: Sequence[str]) -> str:
    return "; ".join(texts[:_LISTED]) + f"; and {len(texts) - _LISTED} more" * (len(texts) > _LISTED)


def score_columns(model: Model, result: Score | None, note: str) -> dict[str, object]:
    by_class = {
        f"score_{name}": result and result.by_class.get(name) for name in model.classes if len(model.classes) > 2
    }
    return {
        "model": model.name,
        "score": result and result.probability,
        "call": result and result.call,
        **by_class,
        "score_note": note,
    }


def _takes_phase(model: Model, phase: str) -> bool:
    """Only a model of one bare phase can tell; any other finds its phases in the columns' names."""
    own = [channel.phase for channel in model.channels if channel.phase and not channel.name]
    return not phase or not own or phase in (own[0], own[0].label)


def _require_same_origin(model: Model, row: Row) -> None:
    """Check all that the table says of how it was made."""
    if model.synthetic and not is_synthetic(row):
        raise InputError(
            f"{model.name} was trained on synthetic data, and does not run on the patients of {row.layout.path}."
        )
    for column in (MODALITY, "modality"):
        if model.modality and row.text(column).casefold() not in ("", model.modality, model.modality.label.casefold()):
            raise row.error(column, f"{model.name} was trained on {model.modality.label}")
    for column in (AGENT, "agent") if model.agents else ():
        if row.text(column).casefold() not in ("", *model.agents):
            raise row.error(column, f"{model.name} was trained with {' or '.join(sorted(model.agents))}")
    settings = model.extraction
    if settings is None:
        return
    own = {channel.name: channel for channel in model.channels if channel.name}
    if any(own.get(channel.name, channel) != channel for channel in channels_of(row)):
        raise InputError(f"{row.layout.path} was measured in other regions, or maps, than {model.name} was trained on.")
    cure = f"{model.name} needs its own settings; extract with: features --model {model.name}"
    if any(channel.name for channel in model.channels):
        cure = f"{model.name} needs its own settings, those of {settings.name}"
    if row.text(SETTINGS) not in ("", as_text(settings)):
        raise row.error(SETTINGS, cure)
    if "'normalize': True" in row.text("diagnostics_Configuration_Settings") and not settings.normalization:
        raise row.error("diagnostics_Configuration_Settings", cure)
    # Total energy is energy times the volume of a voxel, which gives away the grid.
    spacing = settings.resampling and settings.resampling.spacing_mm
    total, energy = (row.number(f"original_firstorder_{name}") for name in ("TotalEnergy", "Energy"))
    if (
        spacing
        and all(spacing)
        and total
        and energy
        and not math.isclose(total / energy, math.prod(spacing), rel_tol=0.02)
    ):
        raise row.error("original_firstorder_TotalEnergy", f"that means voxels of {total / energy:.2f} mm³, and {cure}")
