"""Features of a cohort, and models and statistics on a table. Columns are named by their headers."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from RadiomicsHCCLib.api import (
    AnyPath,
    as_path,
    choice,
    optional_modality,
    public,
    several,
    whole_number,
)
from RadiomicsHCCLib.api.frames import AnyTable, as_frame, table_source, warn_of
from RadiomicsHCCLib.api.images import preset_or_path
from RadiomicsHCCLib.api.results import Result, TrainingResult, ValidationResult
from RadiomicsHCCLib.api.scoring import Predictor
from RadiomicsHCCLib.cases.open_case import DEFAULT_READER, DEFAULT_ROUND
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.catalogue import find_models
from RadiomicsHCCLib.models.channels import Region
from RadiomicsHCCLib.models.rad_score import RadScoreRequest, rad_score_model
from RadiomicsHCCLib.studies.recipes import load_recipe
from RadiomicsHCCLib.studies.request import REPEATS, TrainingRequest
from RadiomicsHCCLib.studies.study import run_study
from RadiomicsHCCLib.studies.survival.study import run_survival_study
from RadiomicsHCCLib.tables import TableSource, key, read_table
from RadiomicsHCCLib.tables.dichotomy import join_values
from RadiomicsHCCLib.terms import Modality, Phase
from RadiomicsHCCLib.workflows.cohort import comparing, extracting, validating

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
    round: str | int = DEFAULT_ROUND,
    second_reader: str | None = None,
    perturb: bool = False,
    regions: Names = (),
    aligned: bool = False,
    jobs: int = 1,
    output: AnyPath | None = None,
) -> pd.DataFrame:
    """Return the features of a cohort, with a row for each lesion. What could not be measured is a warning.

    `cohort` is a folder of cases, or a table with the columns Image and Mask, whose other columns are kept.
    `recipe` chooses the regions, phases and preset. `settings` (a preset or a parameter file) and `phases` override it.
    `modality` is "ct" or "mr", for image files. `jobs` is the number of processes.
    `perturb` measures each outline again after a small random change, for the stability filter.
    `output` is a CSV file to write too. A cache is kept beside it, so that a second run measures only what has changed.

    The rest is for cases. `labels` is a table to join by its column `identifier`; `about_patient` names those of its
    columns that hold for all of a patient's lesions. `reader` and `round` say whose outlines are measured, and
    `second_reader` adds another's. `aligned` says that the phases of an exam need no registration.
    `regions` adds "rim" or "rim:10", "liver", "change:arterial:portal" or "change:prior".
    """
    with tempfile.TemporaryDirectory() as scratch:
        listed = Path(scratch, "cohort.csv")
        if isinstance(cohort, pd.DataFrame):
            paths = {name: cohort[name].map(_absolute) for name in cohort if key(str(name)) in ("image", "mask")}
            listed.write_bytes(table_source(cohort.assign(**paths)).read_bytes())
            cohort = listed
        order = extracting.Extraction(
            as_path(cohort, "cohort", "a data frame or a path"),
            as_path(output or Path(scratch, "features.csv"), "output"),
            recipe,
            None if settings is None else preset_or_path(settings),
            tuple(choice(Phase, each, "phases") for each in several(phases)),
            optional_modality(modality),
            () if labels is None else (table_source(labels, "labels"),),
            _optional_column(identifier, "identifier"),
            str(reader),
            str(round),
            second_reader,
            aligned,
            workers=whole_number(jobs, "jobs"),
            about_patient=_names(about_patient),
            regions=_names(regions),
            perturb=bool(perturb),
        )
        try:
            done = extracting.extract(order)
        except InputError as error:
            raise InputError(str(error).replace(str(listed), "`cohort`")) from None
        table = read_table(order.output, ())
    warn_of([*done.failures, *done.notes])
    return as_frame(table.header, (row.cells for row in table.rows))


@public
def train(
    table: AnyTable,
    label: str = "",
    *,
    recipe: str = load_recipe(None).name,
    positive: Values | None = None,
    negative: Values | None = None,
    patient: str | None = None,
    one_row_per_patient: bool = False,
    clinical: Names | None = None,
    external: AnyTable | list[AnyTable] | Mapping[str, pd.DataFrame] | None = None,
    centre: str | None = None,
    combat: bool = False,
    time: str | None = None,
    event: str | None = None,
    join: AnyTable | None = None,
    second_reader: AnyTable | None = None,
    reproducibility: Sequence[AnyTable] | Sequence[Sequence[AnyTable]] = (),
    min_icc: float | None = None,
    repeats: int = REPEATS,
    seed: int = 0,
    jobs: int = 1,
    **options: Any,
) -> TrainingResult:
    """Train a recipe on a feature table, and validate it by repeated five-fold cross-validation.

    `label` is the column to predict. `positive` and `negative` are its values on each side, and other rows are left
    out; `negative="rest"` takes all the others. They are not needed for 0 and 1, or no and yes.
    `patient` is the column that keeps a patient's rows in one fold; or say `one_row_per_patient=True`.
    `clinical` names the clinical inputs. `second_reader` holds another reader's features for the stability filter.
    `reproducibility` is a pair of tables of the same regions, or a list of pairs; `min_icc` is the filter's limit.
    `external` is another cohort to validate on, a list of them, or a dictionary of frames by their names.
    `centre` is the column of the centres, and `combat` harmonises between them. `jobs` is the number of processes.
    With `recipe="survival"`, the columns `time` and `event` replace `label`. `join` is a table of outcomes by patient.
    Every other option of the `train` command is taken by its name, such as `ignore=["ward"]` or `size="size_mm"`.
    """
    known = [field.name for field in fields(TrainingRequest)]
    if unknown := [name for name in options if name not in known]:
        raise InputError(f"`train` has no parameter `{unknown[0]}`. It has: {', '.join(known)} and jobs.")
    options = {name: value for name, value in options.items() if value is not None}
    for name in options.keys() & {
        "ignore",
        "tests",
        "subgroups",
        "describe",
        "features",
        "keep",
        "missing",
        "split_date",
    }:
        options[name] = _names(options[name])
    options["regions"] = _names(options.get("regions", ()))
    for name in options.keys() & {"size", "exclude", "lesion"}:
        options[name] = _optional_column(options[name], name)
    options["phases"] = tuple(choice(Phase, each, "phases") for each in several(options.get("phases", ())))
    options["horizons"] = tuple(_optional_number(each, "horizons") for each in several(options.get("horizons", ())))
    request = TrainingRequest(
        table=table_source(table),
        recipe=recipe,
        label=_column(label, "label"),
        positive=_values(positive),
        negative=_values(negative),
        patient=_optional_column(patient, "patient"),
        one_row_per_patient=one_row_per_patient,
        clinical=None if clinical is None else _names(clinical),
        external=_cohorts(external, "external"),
        centre=_optional_column(centre, "centre"),
        combat=bool(combat),
        time=_optional_column(time, "time"),
        event=_optional_column(event, "event"),
        join=None if join is None else table_source(join, "join"),
        second_reader=None if second_reader is None else table_source(second_reader, "second_reader"),
        reproducibility=_pairs(reproducibility),
        min_icc=_optional_number(min_icc, "min_icc"),
        repeats=whole_number(repeats, "repeats", 1, 100),
        seed=whole_number(seed, "seed", 0, 2**32 - 1),
        **options,
    )
    run = run_survival_study if load_recipe(recipe).time_to_event else run_study
    return TrainingResult(run(request, whole_number(jobs, "jobs")), table)


@public
def validate(
    model: Predictor | AnyPath,
    table: AnyTable | list[AnyTable] | Mapping[str, pd.DataFrame],
    label: str = "",
    *,
    time: str | None = None,
    event: str | None = None,
    time_unit: str | None = None,
    positive: Values | None = None,
    negative: Values | None = None,
    patient: str | None = None,
    one_row_per_patient: bool = False,
    training: AnyTable | None = None,
    centre: str | None = None,
    describe: Names = (),
    exclude: str | None = None,
    join: AnyTable | None = None,
    missing: Values = (),
    limits_as_values: bool = False,
    separate_ids: bool = False,
) -> ValidationResult:
    """Validate a model on new cohorts, without training again.

    `model` is a trained model, a Rad-score, a model file or an embedded model's name.
    `table` is a cohort's features and outcomes, a list of cohorts, or a dictionary of frames by their names.
    `training` is the model's training table, to set the cohorts against and to check for shared patients.
    The rest is as for `train`.
    """
    file = None if isinstance(model, Predictor) else as_path(model, "model", "a model or a path")
    request = validating.ValidationRequest(
        _cohorts(table, "table"),
        _column(label, "label"),
        _values(positive),
        _values(negative),
        _optional_column(patient, "patient"),
        one_row_per_patient,
        _optional_column(exclude, "exclude"),
        _optional_column(centre, "centre"),
        None if training is None else table_source(training, "training"),
        _names(describe),
        None if join is None else table_source(join, "join"),
        _names(missing),
        limits_as_values,
        separate_ids,
        time=_optional_column(time, "time"),
        event=_optional_column(event, "event"),
        time_unit=time_unit,
    )
    models = model.models if isinstance(model, Predictor) else find_models(str(file))
    return ValidationResult(validating.validate(validating.one_model(models), request, file))


@public
def rad_score(
    table: AnyTable,
    params: AnyPath,
    *,
    modality: str,
    outcome: str,
    citation: str,
    phase: str | None = None,
    region: str = Region.LESION,
    unscaled: bool = False,
    logistic: bool = False,
    score_cutoff: float | None = None,
    probability_cutoff: float | None = None,
    clinical: Names = (),
) -> Predictor:
    """Make a model of a paper's Rad-score. It is marked as entered by the user.

    `table` has the columns feature and coefficient, with mean and sd, or min and max, and a row named intercept.
    `unscaled` says that the paper used raw values. `params` is the paper's PyRadiomics parameter file.
    `modality` is "ct" or "mr". `phase` is needed unless the table gives each feature's. `region` is what is measured.
    `outcome` is what a higher score stands for. `logistic` says that the score is its log odds; otherwise it is no
    probability. Above either cut-off the model calls the outcome. `clinical` names the rows that are not features.
    """
    request = RadScoreRequest(
        table_source(table),
        as_path(params, "params"),
        choice(Modality, modality, "modality"),
        str(outcome or ""),
        str(citation or ""),
        choice(Phase, phase, "phase") if phase else None,
        choice(Region, region, "region"),
        unscaled,
        logistic,
        _optional_number(score_cutoff, "score_cutoff"),
        _optional_number(probability_cutoff, "probability_cutoff"),
        _names(clinical),
    )
    return Predictor(rad_score_model(request))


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

    `tests` are columns of scores or calls, or rules such as "score>=0.5", "category=LR-4,LR-5" and "a and not b".
    `positive`, `negative`, `patient` and `one_row_per_patient` are as for `train`.
    `subgroups` are columns to compare within, numbers with their cuts, as "size_mm:20,50".
    `describe` are the columns of the baseline table, cut likewise. `limits_as_values` reads "<0.5" as 0.5.
    """
    sides, columns = (_values(positive), _values(negative)), (_names(tests), _names(subgroups), _names(describe))
    request = comparing.TableComparison(
        table_source(table),
        _column(truth, "truth"),
        *sides,
        *columns,
        _optional_column(patient, "patient"),
        one_row_per_patient,
        limits_as_values,
    )
    return Result(comparing.compare_tests(request))


@public
def agreement(
    table: AnyTable,
    readers: Sequence[str],
    *,
    order: Sequence[str | int] = (),
    patient: str | None = None,
    one_row_per_patient: bool = False,
    limits_as_values: bool = False,
) -> Result:
    """Give kappa or the intraclass correlation between the columns `readers`.

    `order` lists the categories from lowest to highest, for weighted kappas. The rest is as for `compare`.
    """
    if isinstance(order, str):
        raise InputError("`order` must be a list of the categories, not one text.")
    given = _names(readers), _optional_column(patient, "patient"), _names(order), limits_as_values, one_row_per_patient
    return Result(comparing.reader_agreement(table_source(table), *given))


def _cohorts(external: Any, parameter: str) -> tuple[TableSource, ...]:
    if isinstance(external, Mapping) and all(isinstance(each, pd.DataFrame) for each in external.values()):
        return tuple(table_source(frame, str(name)) for name, frame in external.items())
    given = external if isinstance(external, list | tuple) else [] if external is None else [external]
    return tuple(table_source(each, parameter) for each in given)


def _pairs(given: Any) -> tuple[tuple[TableSource, TableSource], ...]:
    def is_list(value: object) -> bool:
        return isinstance(value, list | tuple)

    pairs = given if is_list(given) and all(map(is_list, given)) else [] if given is None else [given]
    if not all(is_list(pair) and len(pair) == 2 for pair in pairs):
        raise InputError("`reproducibility` must be a pair of tables, or a list of such pairs.")
    return tuple(
        (table_source(first, f"reproducibility[{at}][0]"), table_source(second, f"reproducibility[{at}][1]"))
        for at, (first, second) in enumerate(pairs)
    )


def _column(name: object, parameter: str) -> str:
    """A frame's column may be named by a number."""
    if not pd.api.types.is_scalar(name):
        raise InputError(f"`{parameter}` must be a column's name, but its type is {type(name).__name__}.")
    return str(name)


def _optional_column(name: object, parameter: str) -> str | None:
    return None if name is None else _column(name, parameter)


def _optional_number(value: object, parameter: str) -> float | None:
    if value is not None and not isinstance(value, Real):
        raise InputError(f"`{parameter}` is {value!r}, but must be a number.")
    return None if value is None else float(value)


def _names(names: object) -> tuple[str, ...]:
    return tuple(map(str, several(names)))


def _values(values: Values | None) -> str | None:
    return values if values is None or isinstance(values, str) else join_values(_names(values))


def _absolute(path: object) -> object:
    return path if pd.isna(path) else as_path(path, "cohort", "a table of paths").absolute()
