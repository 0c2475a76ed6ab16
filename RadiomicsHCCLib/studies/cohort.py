"""A user's table as a cohort: its patients, classes, features and clinical values, and what was left out."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np
import pandas as pd

from RadiomicsHCCLib.cases.study import EXCLUDED_FROM_STUDY
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.learning.combat import CENTRE
from RadiomicsHCCLib.models.origin import FLAGS, REFUSED, Origin, measure_alike, read_origin
from RadiomicsHCCLib.models.row_scoring import require_same_origin
from RadiomicsHCCLib.models.table_inputs import input_columns
from RadiomicsHCCLib.studies import patients as patient_rules
from RadiomicsHCCLib.studies.centres import Centres, case_mix_notes, centre_column, centres_of_others, read_centres
from RadiomicsHCCLib.studies.date_split import earlier_rows, later_rows
from RadiomicsHCCLib.studies.leakage import check_label_leakage
from RadiomicsHCCLib.studies.pyradiomics_record import mixed_settings_notes, require_same_settings
from RadiomicsHCCLib.studies.recipe import Design, Recipe
from RadiomicsHCCLib.studies.request import TrainingRequest
from RadiomicsHCCLib.studies.scanners import confounding_notes
from RadiomicsHCCLib.studies.selection import Columns, choose_columns
from RadiomicsHCCLib.studies.source import read_source
from RadiomicsHCCLib.studies.stability import Stability, read_stability
from RadiomicsHCCLib.studies.survival import outcome
from RadiomicsHCCLib.tables import Table, TableSource, key
from RadiomicsHCCLib.tables.columns import NO, YES, Classes, cells, classes
from RadiomicsHCCLib.tables.dichotomy import Dichotomy, counts_sentence, dichotomy

MOST_LACKING_A_PHASE = 0.2
MOST_CLASSES = 12


@dataclass(frozen=True)
class Cohort:
    table: Table  # the rows that are analysed
    x: pd.DataFrame  # indexed by patient
    y: np.ndarray
    classes: tuple[str, ...]  # of two, the positive one is last
    original_labels: Classes  # the label as the table has it, before one class is set against the rest
    columns: Columns
    origin: Origin
    rows_read: int
    excluded: dict[str, int]  # rows, by reason
    notes: list[str] = field(default_factory=list)
    sides: Dichotomy | None = None  # None with several classes
    label_counts: dict[str, dict[str, int]] = field(default_factory=dict)  # of each value, by its side
    leakage_warnings: list[str] = field(default_factory=list)  # a warning for each that the user has kept
    centres: Centres | None = None
    stability: Stability = field(default_factory=Stability)

    @property
    def patients(self) -> np.ndarray:
        return self.x.index.to_numpy()

    @property
    def design(self) -> Design:
        channels = {channel: pd.Index(names, dtype=str) for channel, names in self.columns.channels.items()}
        return Design(channels, self.columns.clinical_inputs, self.classes, self.table)


class CohortStudy(Protocol):
    """What a study of classes and a survival study have in common."""

    @property
    def request(self) -> TrainingRequest: ...
    @property
    def recipe(self) -> Recipe: ...
    @property
    def cohort(self) -> Cohort: ...


def load_cohort(request: TrainingRequest, recipe: Recipe) -> Cohort:
    """Read the request's table, and choose the rows and columns that the recipe is trained on."""
    outcome.require_fitting_options(request, f"The {recipe.name} recipe", recipe.time_to_event)
    notes: list[str] = []
    whole = read_source(request.table, request, _required(request), notes)
    eligible, excluded = eligible_rows(whole, request)
    centre = centre_column(eligible, request)
    table = earlier_rows(eligible, request, excluded)
    sides = _sides(table, whole, request)
    table, counts = with_a_side(table, sides, request, excluded, notes)
    patient_column = patient_rules.patient_column(table, request)
    origin, y = read_origin(table), _labels(table, request, sides)[1]
    columns, values = choose_columns(table, request, recipe, origin, patient_column, y)
    for channel, lacks in _lacking(columns, values).items():
        is_asked_for = request.regions if channel.is_added else request.phases
        if lacks.mean() > MOST_LACKING_A_PHASE and channel.name and not is_asked_for:
            kept = {each: names for each, names in columns.channels.items() if each != channel}
            columns = replace(columns, channels=kept)
            notes.append(f"Not used: {channel.label}, which {lacks.sum()} of {len(lacks)} rows lack.")
    absent = [each.label for each in recipe.channels if each.name not in columns.found and "" not in columns.found]
    if absent and recipe.paper and not request.phases:
        notes.append(f"The table has no features for: {', '.join(absent)}.")
    if not columns.channels and not columns.clinical:
        raise InputError(" ".join((f"{table.path} has no column of numbers that could be a feature.", *notes)))
    leakage_warnings = check_label_leakage(table, columns, values, y, request, origin)
    table, x = _complete_rows(table, columns, values, excluded)
    if not table.rows:
        raise InputError(f"{table.path}: no row has all the phases. Choose fewer with --phases.")
    table, x = outcome.one_row_each(table, x, patient_column, columns.size, request, excluded, notes)
    x.index = pd.Index(patient_rules.patients(table, patient_column, x[columns.features], notes))
    held_back = _held_back(eligible, request, patient_column) if request.reproducibility else []
    stability, columns = read_stability(table, x, columns, request, recipe, patient_column, held_back, notes)
    x = x[columns.inputs]
    centres = read_centres(table, centre, request, x.index.to_numpy(), notes)
    if centres and centres.harmonised:
        x = pd.concat([x, pd.Series(centres.codes, x.index, float, CENTRE)], axis=1)
    stated = classes(cells(table, request.label))
    if sides is None and len(stated.names) < 3:
        raise InputError(f"{table.path}: the rows with all the phases lack a class. Choose fewer with --phases.")
    names, y = _labels(table, request, sides)
    origin = replace(origin, channels=tuple(columns.channels))
    notes = [*leakage_warnings, *notes, *confounding_notes(table, y, x.index.to_numpy(), centre)]
    notes += [*case_mix_notes(centres, y, x.index.to_numpy()), *mixed_settings_notes(table)]
    return Cohort(
        table,
        x,
        y,
        names,
        stated,
        columns,
        origin,
        len(whole.rows),
        excluded,
        notes,
        sides,
        counts,
        leakage_warnings,
        centres,
        stability,
    )


def _held_back(eligible: Table, request: TrainingRequest, patient: str | None) -> list[Table]:
    """Return the tables of the patients who are kept for validation, whose repeats must not reach the filter."""
    later = [later_rows(eligible, request, patient, {})] if request.split_date else []
    return [*later, *(read_source(source, request, [], []) for source in request.external)]


def load_external(request: TrainingRequest, cohort: Cohort, source: TableSource | None = None) -> Cohort:
    """Read an external table, or else the later rows of a split by date, with the training columns and classes."""
    columns, sides, notes = cohort.columns, cohort.sides, list[str]()
    whole = read_source(source or request.table, request, [*_required(request), *columns.levels], notes)
    table, excluded = eligible_rows(whole, request)
    column = patient_rules.patient_column(table, request)
    table = table if source else later_rows(table, request, column, excluded)
    for row, label in zip(table.rows, cells(table, request.label), strict=True):
        # By its own text: where a cohort has only 0 and 1 of the classes 0, 1 and 2, its classes are no and yes.
        if request.negative is None and cohort.original_labels.index(label) is None:
            cure = ". Say which values are negative, with --negative" if sides else ""
            raise row.error(request.label, f"{request.table} has no such class{cure}")
    table, counts = with_a_side(table, sides, request, excluded, notes)
    origin, own = read_origin(table), cohort.origin
    settings = origin.extraction, own.extraction
    alike = measure_alike(settings[0], settings[1]) if settings[0] and settings[1] else settings[0] == settings[1]
    if not alike or origin.modality != own.modality:
        raise InputError(f"{table.path} was not measured with the settings and modality of {request.table}.")
    require_same_settings(table, cohort.table)
    for row in table.rows:
        require_same_origin(f"the model of {request.table.name}", own, row)
    table, x = _complete_rows(table, columns, input_columns(table, columns.levels, request.limits_as_values), excluded)
    if not table.rows:
        raise InputError(f"{table.path} has no row to use: {', '.join(excluded)}.")
    shared = None if source and request.separate_ids else column
    patient_rules.require_other_patients(table, x[columns.features], cohort.table, cohort.x[columns.features], shared)
    table, x = outcome.one_row_each(table, x, column, columns.size, request, excluded, notes)
    x.index = pd.Index(patient_rules.patients(table, column, x[columns.features], notes))
    labels = cells(table, request.label)
    y = sides.codes(labels) if sides else np.array([cohort.original_labels.index(label) for label in labels])
    centres = centres_of_others(table, request.centre or centre_column(table, request))
    return Cohort(
        table,
        x,
        y,
        cohort.classes,
        classes(labels),
        columns,
        origin,
        len(whole.rows),
        excluded,
        notes,
        sides,
        counts,
        centres=centres,
    )


def _sides(table: Table, whole: Table, request: TrainingRequest) -> Dichotomy | None:
    """Return the positive and negative values. They may include values of excluded rows or the external cohort."""
    column = table.require(request.label)
    elsewhere = cells(whole, column)
    for source in request.external if request.positive else ():
        elsewhere += cells(read_source(source, request, [request.label], []), request.label)
    found, positive = classes(cells(table, column)), request.positive
    if request.time:
        positive = outcome.event_values(column, found, positive, table.path)
    return dichotomy(column, found, positive, request.negative, table.path, elsewhere)


def with_a_side(
    table: Table, sides: Dichotomy | None, request: TrainingRequest, excluded: dict[str, int], notes: list[str]
) -> tuple[Table, dict[str, dict[str, int]]]:
    """Leave out the rows whose label is on neither side, or that lack a time, and add them to `excluded`."""
    if sides is None:
        return table, {}
    labels = cells(table, sides.column)
    counts = sides.counts(labels)
    excluded |= {f"{sides.column} is {name}": count for name, count in counts["left_out"].items()}
    if sum(map(len, counts.values())) > 2 or counts["left_out"]:
        notes.append(counts_sentence(sides.column, counts))
    codes = sides.codes(labels)
    table = table.where((codes >= 0).tolist())
    return (outcome.with_a_time(table, codes[codes >= 0], request, excluded) if request.time else table), counts


def _required(request: TrainingRequest) -> list[str]:
    return [name for name in (request.label, request.time, request.patient, request.exclude) if name]


def eligible_rows(table: Table, request: TrainingRequest) -> tuple[Table, dict[str, int]]:
    reasons = []
    stated = cells(table, request.exclude) if request.exclude else [""] * len(table.rows)
    for row, label, reason in zip(table.rows, cells(table, request.label), stated, strict=True):
        flags = row.text(FLAGS)
        reason = (
            "" if key(reason) in (NO, "0", "false") else "excluded" if key(reason) in (YES, "1", "true") else reason
        )
        if not reason and flags.startswith(REFUSED):
            reason = "excluded from the study" if EXCLUDED_FROM_STUDY in flags else "not eligible, or not measurable"
        elif not reason and key(label) == key(request.label) and table.repeats_header(row):
            reason = "the header again"
        reasons.append(reason or ("" if label else f"no value for {request.label}"))
    if all(reasons):
        raise InputError(f"{table.path} has no row to use: {', '.join(dict.fromkeys(reasons))}.")
    return table.where([not reason for reason in reasons]), dict(Counter(filter(None, reasons)))


def _lacking(columns: Columns, values: dict[str, np.ndarray]) -> dict[Channel, np.ndarray]:
    return {
        channel: np.all(np.isnan([values[name] for name in names]), axis=0)
        for channel, names in columns.channels.items()
    }


def _complete_rows(
    table: Table, columns: Columns, values: dict[str, np.ndarray], excluded: dict[str, int]
) -> tuple[Table, pd.DataFrame]:
    """Keep the rows that have every channel, since a whole phase is never imputed. Count the rest in `excluded`."""
    kept = np.ones(len(table.rows), bool)
    for channel, lacks in _lacking(columns, values).items():
        if count := int(np.sum(kept & lacks)):
            excluded[f"no features for {channel.label}" if channel.name else "no features"] = count
        kept &= ~lacks
    names = columns.inputs
    return table.where(kept.tolist()), pd.DataFrame(np.array([values[name][kept] for name in names]).T, columns=names)


def _labels(table: Table, request: TrainingRequest, sides: Dichotomy | None) -> tuple[tuple[str, ...], np.ndarray]:
    texts = cells(table, request.label)
    if sides:
        return sides.names, sides.codes(texts)
    stated = classes(texts)
    if len(stated.names) > MOST_CLASSES:
        raise InputError(
            f"{table.path}: {request.label} has {len(stated.names)} different values, and a label may have up to "
            f"{MOST_CLASSES} classes. Is it a measurement?"
        )
    return stated.names, stated.codes
