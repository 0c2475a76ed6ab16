"""What the functions on tables return."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from RadiomicsHCCLib.api import AnyPath, public, with_parameter_names
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.model import Model, save_model
from RadiomicsHCCLib.reports.study import records
from RadiomicsHCCLib.reports.study.blocks import Plot, TableBlock
from RadiomicsHCCLib.reports.study.folder import as_figure, file_name, render_plot
from RadiomicsHCCLib.reports.study.training import study_report
from RadiomicsHCCLib.studies.model_files import model_file
from RadiomicsHCCLib.studies.study import Study
from RadiomicsHCCLib.tables.reading import CsvText, TableSource
from RadiomicsHCCLib.workflows.cohort import training
from RadiomicsHCCLib.workflows.cohort.comparing import ComparisonOutput
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting
from RadiomicsHCCLib.workflows.files.scoring_tables import predict_table

AnyTable: TypeAlias = pd.DataFrame | AnyPath
"""A data frame, or a CSV, xlsx or xls file."""


def table_source(table: AnyTable, parameter: str = "table") -> TableSource:
    """A frame is read by the same rules as a file. Its index counts as a column only if it has a name."""
    if not isinstance(table, pd.DataFrame):
        return Path(table)
    # A column of whole numbers with gaps would otherwise turn the identifier 7 into 7.0.
    return CsvText(f"`{parameter}`", table.convert_dtypes().to_csv(index=any(table.index.names)))


def as_frame(header: Sequence[str], rows: Iterable[Sequence[object]]) -> pd.DataFrame:
    """A column of numbers gets a numeric type, unless a leading zero shows that it holds identifiers."""

    def typed(column: pd.Series) -> pd.Series:
        texts = column.dropna().astype(str)
        if not texts.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d+)?").all():
            return column
        return column.astype(int if column.notna().all() and texts.str.fullmatch(r"-?\d+").all() else float)

    cells = [[None if cell == "" else cell for cell in row] for row in rows]
    return pd.DataFrame(cells, columns=header, dtype=object).apply(typed).infer_objects()


class Predictor:
    """A trained model. `card` says what it learnt from, how it was validated, and where it may be used."""

    def __init__(self, *models: Model) -> None:
        self._models = models  # An embedded model has one for each phase.
        self.card = "\n".join(line for model in models for line in model.card())

    def __repr__(self) -> str:
        return self.card

    @public
    def predict(self, table: AnyTable, *, limits_as_values: bool = False) -> pd.DataFrame:
        """Return the feature table with `score`, `call`, and a `score_note` that says why a row got no score."""
        return as_frame(*predict_table(self._models, table_source(table), limits_as_values))

    @public
    def save(self, path: AnyPath) -> None:
        """Write the model as a JSON file, for `load_model`, the commands and the HCC Reader."""
        refuse_overwriting([Path(path)])
        save_model(self._models[0], Path(path))


class Result:
    """`metrics` is what the command writes to metrics.json. `tables` are the report's, as frames, by their names."""

    def __init__(self, output: ComparisonOutput) -> None:
        self._output = output
        self.metrics: dict[str, Any] = output.record
        self.notes = [with_parameter_names(note) for note in output.report.notices]
        blocks = [
            (file_name(section.prefix, block.name), block)
            for section in output.report.sections
            for block in section.blocks
            if not isinstance(block, str)
        ]
        self._plots = {name: block for name, block in reversed(blocks) if isinstance(block, Plot)}
        self.figures = sorted(self._plots)
        self.tables = {name: as_frame(*block.in_full()) for name, block in blocks if isinstance(block, TableBlock)}

    def __repr__(self) -> str:
        report = self._output.report
        return "\n".join((report.headline, *self.notes)) if report.headline else with_parameter_names(report.text())

    def plot(self, name: str = "roc") -> Figure:
        """Draw one of `figures`. Of a recipe with several analyses, "roc" is the main one's."""
        named = [each for each in reversed(self._plots) if each == name or each.endswith(f"-{name}")]
        if not named:
            raise InputError(f"`name` is {name!r}, but the figures are: {', '.join(self.figures) or 'none'}.")
        plot = self._plots[name if name in named else named[0]]
        figure = as_figure(plot)
        vars(figure)["_repr_png_"] = partial(render_plot, plot, "png")  # A notebook shows it even without pyplot.
        return figure

    @public
    def save(self, folder: AnyPath) -> None:
        """Write into `folder` what the command's -o does: the report, its figures and tables, and the metrics."""
        self._output.write(Path(folder))


class TrainingResult(Result):
    """`auc` and `auc_ci` are cross-validated. `predictions` has each row's score from fits without its patient.

    `model` is the recipe's main model, fitted on all rows.
    """

    def __init__(self, study: Study) -> None:
        super().__init__(ComparisonOutput(study_report(study), records.metrics(study), study.request.inputs))
        self._study, main = study, study.analyses[0]
        self.auc: float = self.metrics["auc"]
        self.auc_ci: tuple[float, float] = tuple(self.metrics["auc_ci"])
        self.model = Predictor(model_file(study, main, main.validated.main))
        rows = records.prediction_records(study, main)
        self.predictions = as_frame(list(rows[0]), (list(row.values()) for row in rows))

    @public
    def save(self, folder: AnyPath) -> None:
        """Write into `folder` what `train -o` does: the report, the models, the predictions and the metrics."""
        training.write_study(self._study, Path(folder))
