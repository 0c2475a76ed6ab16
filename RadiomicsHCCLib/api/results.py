"""What the functions on tables return."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from RadiomicsHCCLib.api import AnyPath, as_path, public, with_parameter_names
from RadiomicsHCCLib.api.frames import AnyTable, as_frame, indexed, rows_on_lines
from RadiomicsHCCLib.api.scoring import Predictor
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.reports.study import records
from RadiomicsHCCLib.reports.study.blocks import Plot, TableBlock
from RadiomicsHCCLib.reports.study.folder import as_figure, file_name, render_plot
from RadiomicsHCCLib.reports.study.training import study_report
from RadiomicsHCCLib.reports.survival import records as survival_records
from RadiomicsHCCLib.reports.survival.training import survival_report
from RadiomicsHCCLib.studies.model_files import model_file
from RadiomicsHCCLib.studies.study import Study
from RadiomicsHCCLib.studies.survival.study import SurvivalStudy
from RadiomicsHCCLib.studies.survival.study import model_file as survival_model_file
from RadiomicsHCCLib.tables.reading import CsvText
from RadiomicsHCCLib.workflows.cohort import training
from RadiomicsHCCLib.workflows.cohort.comparing import ComparisonOutput
from RadiomicsHCCLib.workflows.cohort.validating import ModelValidation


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
        self._output.write(as_path(folder, "folder"))


class TrainingResult(Result):
    """`auc` and `auc_ci` are cross-validated. `predictions` has each row's score from fits without its patient.

    A survival study has `c_index` and `c_index_ci` instead. `model` is the recipe's main model, fitted on all rows.
    """

    auc: float
    auc_ci: tuple[float, float]
    c_index: float
    c_index_ci: tuple[float, float]

    def __init__(self, study: Study | SurvivalStudy, table: AnyTable) -> None:
        if isinstance(study, SurvivalStudy):
            report, metrics = survival_report(study), survival_records.metrics(study)
            model, rows = survival_model_file(study, study.validated.main), survival_records.prediction_records(study)
        else:
            report, metrics, main = study_report(study), records.metrics(study), study.analyses[0]
            model, rows = model_file(study, main, main.validated.main), records.prediction_records(study, main)
        super().__init__(ComparisonOutput(report, metrics, study.request.inputs))
        vars(self).update(_headline_figures(metrics))
        self._study, self.model = study, Predictor(model)
        self.predictions = as_frame(list(rows[0]), (list(row.values()) for row in rows))
        if isinstance(table, pd.DataFrame) and isinstance(source := study.request.table, CsvText):
            self.predictions = indexed(self.predictions, rows_on_lines(table, source, self.predictions["line"]))

    @public
    def save(self, folder: AnyPath) -> None:
        """Write into `folder` what `train -o` does: the report, the models, the predictions and the metrics."""
        if isinstance(self._study, SurvivalStudy):
            training.write_survival_study(self._study, as_path(folder, "folder"))
        else:
            training.write_study(self._study, as_path(folder, "folder"))


def _headline_figures(metrics: Mapping[str, Any]) -> dict[str, object]:
    measure = "c_index" if "c_index" in metrics else "auc"
    return {measure: metrics[measure], f"{measure}_ci": tuple(metrics[f"{measure}_ci"])}


class ValidationResult(Result):
    """`auc` and `auc_ci` are the first cohort's, or None. `predictions` has every cohort's rows with their scores.

    `model` has these results on its card and, if it is harmonised, knows the new centres.
    A survival model has `c_index` and `c_index_ci` in place of the AUC.
    """

    auc: float | None
    auc_ci: tuple[float | None, float | None]
    c_index: float | None
    c_index_ci: tuple[float | None, float | None]

    def __init__(self, validation: ModelValidation) -> None:
        super().__init__(ComparisonOutput(validation.report, validation.record, ()))
        self._validation, rows = validation, validation.predictions
        vars(self).update(_headline_figures(self.metrics))
        self.model = Predictor(validation.model)
        header = list(dict.fromkeys(name for row in rows for name in row))
        self.predictions = as_frame(header, ([row.get(name) for name in header] for row in rows))

    @public
    def save(self, folder: AnyPath) -> None:
        """Write into `folder` what `validate -o` does: the report, the model, the predictions and the metrics."""
        self._validation.write(as_path(folder, "folder"))
