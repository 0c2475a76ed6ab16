"""Guidelines and saved models on a table. Unlike training, they load no library of statistics."""

from collections.abc import Mapping

import pandas as pd

from RadiomicsHCCLib.api import AnyPath, as_path, public
from RadiomicsHCCLib.api.frames import AnyTable, cell_text, table_source, warn_of, with_results
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.catalogue import find_models
from RadiomicsHCCLib.models.model import Model, save_model
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting
from RadiomicsHCCLib.workflows.files.scoring_tables import predict_table, score_table


class Predictor:
    """A trained model. `card` says what it learnt from, how it was validated, and where it may be used."""

    def __init__(self, *models: Model) -> None:
        self.models = models  # An embedded model has one for each phase.
        self.card = "\n".join(line for model in models for line in model.card())

    def __repr__(self) -> str:
        return self.card

    @public
    def predict(self, table: AnyTable, *, limits_as_values: bool = False) -> pd.DataFrame:
        """Return the feature table with `score`, `call`, and a `score_note` that says why a row got no score."""
        source = table_source(table)
        return with_results(table, source, *predict_table(self.models, source, limits_as_values))

    @public
    def save(self, path: AnyPath) -> None:
        """Write the model as a JSON file, for `load_model`, the commands and the HCC Reader."""
        if len(self.models) > 1:
            names = ", ".join(model.name for model in self.models)
            raise InputError(f"A file holds one model, and this has one for each phase. Load one of: {names}.")
        refuse_overwriting([file := as_path(path, "path")])
        save_model(self.models[0], file)


@public
def load_model(model: AnyPath) -> Predictor:
    """Load a model file, or an embedded model by its name, such as "hcc-vs-other"."""
    return Predictor(*find_models(str(as_path(model, "model"))))


@public
def score(
    table: AnyTable,
    *,
    columns: Mapping[str, str] | None = None,
    values: Mapping[str, object] | None = None,
    usual: bool = False,
    easl_without_cirrhosis: bool = False,
) -> pd.DataFrame:
    """Return a table of answers, or one lesion's as a dictionary, with each guideline's result and reason added.

    By our names for the questions, `columns` gives your own headers, and `values` the answers that hold for all rows.
    `usual` gives the usual answer to each question that is not asked. `easl_without_cirrhosis` is a research setting.
    """
    source = table_source(table)
    headers = {name: cell_text(header) for name, header in (columns or {}).items()}
    stated = {name: cell_text(value) for name, value in (values or {}).items()}
    scored = score_table(source, easl_without_cirrhosis, headers, stated, usual)
    warn_of(scored.notices)
    return with_results(table, source, scored.header, scored.rows)
