"""Features of a cohort, and models, guidelines and statistics on a table. Columns are named by their headers."""

import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from RadiomicsHCCLib.api import AnyPath, choice, public, several, with_parameter_names
from RadiomicsHCCLib.api.results import AnyTable, Predictor, Result, TrainingResult, as_frame, table_source
from RadiomicsHCCLib.cases.open_case import DEFAULT_READER, DEFAULT_ROUND
from RadiomicsHCCLib.features import PRESETS
from RadiomicsHCCLib.models.catalogue import find_models
from RadiomicsHCCLib.studies.request import REPEATS, TrainingRequest
from RadiomicsHCCLib.studies.study import run_study
from RadiomicsHCCLib.tables import key, read_table
from RadiomicsHCCLib.tables.dichotomy import join_values
from RadiomicsHCCLib.terms import Modality, Phase
from RadiomicsHCCLib.workflows.cohort import comparing, extracting
from RadiomicsHCCLib.workflows.files.scoring_tables import score_table

Names = str | Sequence[str]
Values = str | int | Sequence[str | int]


@public
def extract_cohort(
    cohort: AnyTable,
    *,
    recipe: str | None = None,
    settings: AnyPath | None = None,
    modality: str | None = None,
    phases: Names = (),
    labels: AnyTable | None = None,
    identifier: str | None = None,
    about_patient: Names = (),
    reader: str = DEFAULT_READER,
    round: str = DEFAULT_ROUND,
    second_reader: str | None = None,
    aligned: bool = False,
    jobs: int = 1,
    output: AnyPath | None = None,
) -> pd.DataFrame:
    """Return the features of a cohort, with a row for each lesion. What could not be measured is a warning.

    `cohort` is a folder of cases, or a table with the columns Image and Mask, whose other columns are kept.
    `recipe` chooses the regions, phases and preset. `settings` (a preset or a parameter file) and `phases` override it.
    `modality` is "ct" or "mr", for image files. `jobs` is the number of processes.
    `output` is a CSV file to write too. A cache is kept beside it, so that a second run measures only what has changed.

    The rest is for cases. `labels` is a table to join by its column `identifier`; `about_patient` names those of its
    columns that hold for all of a patient's lesions. `reader` and `round` say whose outlines are measured, and
    `second_reader` adds another's. `aligned` says that the phases of an exam need no registration.
    """
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(cohort, pd.DataFrame):
            paths = {name: cohort[name].map(_absolute) for name in cohort if key(str(name)) in ("image", "mask")}
            listed, cohort = table_source(cohort.assign(**paths)), Path(scratch, "cohort.csv")
            cohort.write_bytes(listed.read_bytes())
        order = extracting.Extraction(
            Path(cohort),
            Path(output or Path(scratch, "features.csv")),
            recipe,
            settings if settings is None or (isinstance(settings, str) and settings in PRESETS) else Path(settings),
            tuple(choice(Phase, each, "phases") for each in several(phases)),
            choice(Modality, modality, "modality") if modality else None,
            () if labels is None else (table_source(labels, "labels"),),
            identifier,
            reader,
            round,
            second_reader,
            aligned,
            workers=jobs,
            about_patient=several(about_patient),
        )
        done = extracting.extract(order)
        table = read_table(order.output, ())
    _warn([*done.failures, *done.notes])
    return as_frame(table.header, (row.cells for row in table.rows))


@public
def train(
    table: AnyTable,
    label: str,
    *,
    recipe: str = "general",
    positive: Values | None = None,
    negative: Values | None = None,
    patient: str | None = None,
    one_row_per_patient: bool = False,
    clinical: Names | None = None,
    external: AnyTable | None = None,
    second_reader: AnyTable | None = None,
    repeats: int = REPEATS,
    seed: int = 0,
    jobs: int = 1,
    **options: object,
) -> TrainingResult:
    """Train a recipe on a feature table, and validate it by repeated five-fold cross-validation.

    `label` is the column to predict. `positive` and `negative` are its values on each side, and other rows are left
    out; `negative="rest"` takes all the others. They are not needed for 0 and 1, or no and yes.
    `patient` is the column that keeps a patient's rows in one fold; or say `one_row_per_patient=True`.
    `clinical` names the clinical inputs. `external` is another cohort to validate on, and `second_reader` holds another
    reader's features for the stability filter. `jobs` is the number of processes.
    Every other option of the `train` command is taken by its name, such as `ignore=["centre"]` or `size="size_mm"`.
    """
    request = TrainingRequest.of(
        table=table_source(table),
        recipe=recipe,
        label=label,
        positive=_values(positive),
        negative=_values(negative),
        patient=patient,
        one_row_per_patient=one_row_per_patient,
        clinical=clinical,
        external=None if external is None else table_source(external, "external"),
        second_reader=None if second_reader is None else table_source(second_reader, "second_reader"),
        repeats=repeats,
        seed=seed,
        **options,
    )
    return TrainingResult(run_study(request, jobs))


@public
def load_model(model: AnyPath) -> Predictor:
    """Load a model file, or an embedded model by its name, such as "hcc-vs-other"."""
    return Predictor(*find_models(str(model)))


@public
def compare(
    table: AnyTable,
    truth: str,
    tests: Names,
    *,
    positive: Values | None = None,
    negative: Values | None = None,
    patient: str | None = None,
    one_row_per_patient: bool = False,
    subgroups: Names = (),
    describe: Names = (),
    limits_as_values: bool = False,
) -> Result:
    """Compare readers, guidelines and models with the column `truth`, and with each other.

    `tests` are columns of scores or calls, or rules such as "score>=0.5" and "category=LR-4,LR-5".
    `positive`, `negative`, `patient` and `one_row_per_patient` are as for `train`.
    `subgroups` are columns to compare within, numbers with their cuts, as "size_mm:20,50".
    `describe` are the columns of the baseline table. `limits_as_values` reads "<0.5" as 0.5.
    """
    sides, columns = (_values(positive), _values(negative)), (several(tests), several(subgroups), several(describe))
    request = comparing.TableComparison(
        table_source(table), truth, *sides, *columns, patient, one_row_per_patient, limits_as_values
    )
    return Result(comparing.compare_tests(request))


@public
def agreement(
    table: AnyTable,
    readers: Sequence[str],
    *,
    order: Sequence[str] = (),
    patient: str | None = None,
    one_row_per_patient: bool = False,
    limits_as_values: bool = False,
) -> Result:
    """Give kappa or the intraclass correlation between the columns `readers`.

    `order` lists the categories from lowest to highest, for weighted kappas. The rest is as for `compare`.
    """
    given = several(readers), patient, order, limits_as_values, one_row_per_patient
    return Result(comparing.reader_agreement(table_source(table), *given))


@public
def score(
    table: AnyTable | Mapping[str, object],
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
    source = table_source(pd.DataFrame([table]) if isinstance(table, Mapping) else table)
    stated = {name: str(value) for name, value in (values or {}).items()}
    scored = score_table(source, easl_without_cirrhosis, columns, stated, usual)
    _warn(scored.notices)
    return as_frame(scored.header, scored.rows)


def _values(values: Values | None) -> str | None:
    return values if values is None or isinstance(values, str) else join_values(map(str, several(values)))


def _absolute(path: object) -> object:
    return path if pd.isna(path) else Path(str(path)).absolute()


def _warn(notes: Sequence[str]) -> None:
    for note in notes:
        warnings.warn(with_parameter_names(note), stacklevel=4)
