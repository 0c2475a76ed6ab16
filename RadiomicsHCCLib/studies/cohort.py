"""A user's table as a cohort: its patients, classes, features and clinical values, and what was left out."""

from collections import Counter
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.origin import FLAGS, REFUSED, Origin, measure_alike, read_origin
from RadiomicsHCCLib.models.table_inputs import input_columns
from RadiomicsHCCLib.studies import patients as patient_rules
from RadiomicsHCCLib.studies.recipe import Design, Recipe
from RadiomicsHCCLib.studies.request import Request
from RadiomicsHCCLib.studies.second_reader import second_readings
from RadiomicsHCCLib.studies.selection import Columns, choose_columns
from RadiomicsHCCLib.tables import Table, key, read_table
from RadiomicsHCCLib.tables.columns import NO, YES, Classes, cells, classes, positive_class

MOST_LACKING_A_PHASE = 0.2
MOST_CLASSES = 12
OTHER = "other"


@dataclass(frozen=True)
class Cohort:
    table: Table  # the rows that are analysed
    x: pd.DataFrame  # indexed by patient
    y: np.ndarray
    classes: tuple[str, ...]  # of two, the positive one is last
    stated: Classes  # the label as the table has it, before one class is set against the rest
    columns: Columns
    origin: Origin
    rows_read: int
    excluded: dict[str, int]  # rows, by reason
    notes: list[str] = field(default_factory=list)

    @property
    def patients(self) -> np.ndarray:
        return self.x.index.to_numpy()

    @property
    def design(self) -> Design:
        channels = {channel: pd.Index(names, dtype=str) for channel, names in self.columns.channels.items()}
        return Design(channels, self.columns.clinical_inputs, self.classes, self.table)


def load_cohort(request: Request, recipe: Recipe) -> Cohort:
    whole = read_table(request.table, _required(request))
    table, excluded = eligible_rows(whole, request)
    patient_column = patient_rules.patient_column(table, request)
    origin = read_origin(table)
    columns, values = choose_columns(table, request, recipe, origin, patient_column)
    notes = []
    for channel, lacks in _lacking(columns, values).items():
        if lacks.mean() > MOST_LACKING_A_PHASE and channel.name and not request.phases:
            columns = replace(
                columns, channels={each: names for each, names in columns.channels.items() if each != channel}
            )
            notes.append(f"Not used: {channel.label}, which {lacks.sum()} of {len(lacks)} rows lack.")
    if absent := [each.label for each in recipe.channels if each.name not in columns.found and "" not in columns.found]:
        notes += [f"The table has no features for: {', '.join(absent)}."] * bool(recipe.paper and not request.phases)
    if not columns.channels and not columns.clinical:
        raise InputError(" ".join((f"{table.path} has no column of numbers that could be a feature.", *notes)))
    table, x = _complete_rows(table, columns, values, excluded)
    if not table.rows:
        raise InputError(f"{table.path}: no row has all the phases. Choose fewer with --phases.")
    x.index = pd.Index(patient_rules.patients(table, patient_column, x[columns.features], notes))
    x = pd.concat([x, second_readings(table, x, columns, request, recipe, patient_column, notes)], axis=1)
    stated = classes(cells(table, request.label))
    names, y = _labels(stated, table, request)
    origin = replace(origin, channels=tuple(columns.channels))
    return Cohort(table, x, y, names, stated, columns, origin, len(whole.rows), excluded, notes)


def load_external(request: Request, cohort: Cohort) -> Cohort:
    """Another cohort, read by the columns and classes of the first."""
    assert request.external
    columns = cohort.columns
    whole = read_table(request.external, [*_required(request), *columns.levels])
    table, excluded = eligible_rows(whole, request)
    origin, own = read_origin(table), cohort.origin
    alike = (
        measure_alike(origin.extraction, own.extraction)
        if origin.extraction and own.extraction
        else origin.extraction == own.extraction
    )
    if not alike or origin.modality != own.modality:
        raise InputError(f"{table.path} was not measured with the settings and modality of {request.table}.")
    if own.synthetic and not origin.synthetic:
        raise InputError(f"{request.table} is synthetic, so its model does not run on the patients of {table.path}.")
    table, x = _complete_rows(table, columns, input_columns(table, columns.levels, request.limits_as_values), excluded)
    column = patient_rules.patient_column(table, request)
    patient_rules.require_other_patients(table, x[columns.features], cohort.table, cohort.x[columns.features], column)
    notes = [
        f"Its contrast agents include {agent.label}, which training did not."
        for agent in sorted(origin.agents - own.agents)
        if own.agents
    ]
    x.index = pd.Index(patient_rules.patients(table, column, x[columns.features], notes))
    labels, y = cells(table, request.label), np.zeros(len(x), int)
    for at, (row, label) in enumerate(zip(table.rows, labels, strict=True)):
        # By its own text: where a cohort has only 0 and 1 of the classes 0, 1 and 2, its classes are no and yes.
        known = cohort.stated.index(label)
        if known is None and cohort.classes[0] != OTHER:
            raise row.error(request.label, f"{request.table} has no such class")
        y[at] = 0 if known is None else cohort.y[cohort.stated.codes == known][0]
    stated = classes(labels)
    return Cohort(table, x, y, cohort.classes, stated, columns, origin, len(whole.rows), excluded, notes)


def _required(request: Request) -> list[str]:
    return [name for name in (request.label, request.patient, request.exclude) if name]


def eligible_rows(table: Table, request: Request) -> tuple[Table, dict[str, int]]:
    reasons = []
    stated = cells(table, request.exclude) if request.exclude else [""] * len(table.rows)
    for row, label, reason in zip(table.rows, cells(table, request.label), stated, strict=True):
        flags = row.text(FLAGS)
        reason = (
            "" if key(reason) in (NO, "0", "false") else "excluded" if key(reason) in (YES, "1", "true") else reason
        )
        if not reason and flags.startswith(REFUSED):
            reason = "its features could not be measured"
        elif not reason and key(label) == key(request.label) and key(row.cells[0]) == key(table.header[0]):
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
    """A whole phase is never made up. The rows that go are added to `excluded`."""
    kept = np.ones(len(table.rows), bool)
    for channel, lacks in _lacking(columns, values).items():
        if count := int(np.sum(kept & lacks)):
            excluded[f"no features for {channel.label}" if channel.name else "no features"] = count
        kept &= ~lacks
    names = columns.inputs
    return table.where(kept.tolist()), pd.DataFrame(np.array([values[name][kept] for name in names]).T, columns=names)


def _labels(stated: Classes, table: Table, request: Request) -> tuple[tuple[str, ...], np.ndarray]:
    positive = positive_class(stated, request.positive, table, request.label)
    if positive is not None:
        negative = stated.names[1 - positive] if len(stated.names) == 2 else OTHER
        return (negative, stated.names[positive]), (stated.codes == positive).astype(int)
    if len(stated.names) > MOST_CLASSES:
        raise InputError(
            f"{table.path}: {request.label} has {len(stated.names)} different values, and a label may have up to "
            f"{MOST_CLASSES} classes. Is it a measurement?"
        )
    return stated.names, stated.codes
