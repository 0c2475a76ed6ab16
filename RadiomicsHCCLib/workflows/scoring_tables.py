"""Guidelines and models applied to the rows of a table."""

import math
from collections.abc import Sequence
from pathlib import Path

from RadiomicsHCCLib.criteria.assessment import assess
from RadiomicsHCCLib.criteria.rows import INPUT_COLUMNS, findings_from_table, result_columns
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.models.scoring import score
from RadiomicsHCCLib.tables import Row, extended, read_table, write_table
from RadiomicsHCCLib.workflows.feature_tables import settings_text


def score_table(path: Path, output: Path, easl_without_cirrhosis: bool = False) -> tuple[int, int]:
    """Returns how many rows there are, and how many of them still lack an answer."""
    table = read_table(path, INPUT_COLUMNS)
    results = [result_columns(assess(each)) for each in findings_from_table(table, easl_without_cirrhosis)]
    write_table(output, *extended(table, results))
    return len(results), sum(not result["lirads_category"] for result in results)


def predict_table(models: Sequence[Model], path: Path) -> tuple[list[str], list[list[object]]]:
    """With several models, the table's `phase` column chooses one for each row."""
    table = read_table(path, list(dict.fromkeys(name for model in models for name in model.features)))
    if len(models) > 1 and not any(row.text("phase") for row in table.rows):
        names = ", ".join(model.name for model in models)
        raise InputError(f"{path} has no phase column. Add one, or name the model of the table's phase: {names}.")
    return extended(table, [_predict_row(models, row) for row in table.rows])


def _predict_row(models: Sequence[Model], row: Row) -> dict[str, object]:
    phase = row.text("phase").casefold() or (models[0].phase if len(models) == 1 else "")
    model = next((each for each in models if phase in (each.phase, each.phase.label)), None)
    if model is None:
        return {"model": "", "score": None, "score_note": f"No model for the phase '{phase}'."}
    _require_same_extraction(model, row)
    values = {name: row.number(name) for name in model.features}
    features = {name: value for name, value in values.items() if value is not None}
    if missing := [name for name in values if name not in features]:
        return {"model": model.name, "score": None, "score_note": f"{missing[0]} is empty."}
    result = score(model, features)
    state = "Withheld" if result.probability is None else "Outside the training range"
    note = f"{state}: {'; '.join(result.outside_range)}." if result.outside_range else ""
    return {"model": model.name, "score": result.probability, "score_note": note}


def _require_same_extraction(model: Model, row: Row) -> None:
    """Check all that the table says of how it was made."""
    for column in ("diagnostics_modality", "modality"):
        if row.text(column).casefold() not in ("", model.modality, model.modality.label.casefold()):
            raise row.error(column, f"{model.name} was trained on {model.modality.label}")
    cure = f"{model.name} needs its own settings; extract with: features --model {model.name}"
    if row.text("diagnostics_settings") not in ("", settings_text(model.extraction)):
        raise row.error("diagnostics_settings", cure)
    settings = model.extraction
    if "'normalize': True" in row.text("diagnostics_Configuration_Settings") and not settings.normalization:
        raise row.error("diagnostics_Configuration_Settings", cure)
    # Total energy is energy times the volume of a voxel, which gives away the grid.
    spacing = settings.resampling and settings.resampling.spacing_mm
    total, energy = (row.number(f"original_firstorder_{name}") for name in ("TotalEnergy", "Energy"))
    if spacing and total and energy and not math.isclose(total / energy, math.prod(spacing), rel_tol=0.02):
        raise row.error("original_firstorder_TotalEnergy", f"that means voxels of {total / energy:.2f} mm³, and {cure}")
