"""Agreement between the readers of a table, a column each."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.statistics.agreement import ICC_FORMS, cross_table, fleiss_kappa_interval, icc_interval, kappa
from RadiomicsHCCLib.statistics.estimates import Estimate
from RadiomicsHCCLib.tables import Table
from RadiomicsHCCLib.tables.columns import Classes, category, cells, classes, numbers, spelling
from RadiomicsHCCLib.tables.rows import NUMBER

MOST_CATEGORIES = 15
_MEASURED = re.compile(rf"[<>=≤≥−\s]*{NUMBER.pattern}( ?[mc]m)?")
_LIRADS = ("1", "2", "3", "4", "5", "m", "tiv")
_LIRADS_BY_VEIN = ("1", "2", "3", "4", "4v", "5", "5v", "m", "mv")  # Jiang et al.'s order


@dataclass(frozen=True)
class ReaderPair:
    a: str
    b: str
    counts: np.ndarray  # a row for each of a's categories
    kappa: Estimate
    weighted: dict[str, Estimate]  # linear and quadratic, where the categories have an order


@dataclass(frozen=True)
class Agreement:
    readers: tuple[str, ...]
    rows: int  # that every reader rated
    incomplete: int
    categories: tuple[str, ...]  # none for measurements
    kappa: Estimate | None  # Cohen's of two readers, Fleiss's of more
    pairs: list[ReaderPair]
    icc: dict[str, Estimate]  # by form, for numbers


def agreement(
    table: Table,
    readers: Sequence[str],
    patients: np.ndarray,
    order: Sequence[str] = (),
    limits_as_values: bool = False,
) -> Agreement:
    """Return kappa and ICC between the `readers` columns. `patients` is for the rows that `rated` keeps."""
    complete = rated(table, readers)
    texts = [text for reader in readers for text in cells(complete, reader)]
    numeric = not order and sum(bool(_MEASURED.fullmatch(spelling(text))) for text in texts) > 0.9 * len(texts)
    if numeric and not any(re.fullmatch(r"[45]v|mv?|tiv|nc", spelling(text)) for text in texts):
        values = np.column_stack([numbers(complete, reader, limits_as_values) for reader in readers])
        icc = {form: icc_interval(values, patients, form) for form in ICC_FORMS}
        if (values % 1).any() or np.ptp(values) >= MOST_CATEGORIES:
            return Agreement(tuple(readers), len(values), len(table.rows) - len(values), (), None, [], icc)
        names = tuple(f"{value:g}" for value in np.arange(values.min(), values.max() + 1))
        ratings, ordered = (values - values.min()).astype(int), True
    else:
        names, codes, ordered = _categories(texts, order, table)
        ratings, icc = codes.reshape(len(readers), -1).T, {}
    pairs = [
        _pair(readers[a], readers[b], ratings[:, a], ratings[:, b], len(names), ordered, patients)
        for a, b in combinations(range(len(readers)), 2)
    ]
    overall = pairs[0].kappa if len(readers) == 2 else fleiss_kappa_interval(ratings, len(names), patients)
    return Agreement(tuple(readers), len(ratings), len(table.rows) - len(ratings), names, overall, pairs, icc)


def rated(table: Table, readers: Sequence[str]) -> Table:
    if len({table.require(reader) for reader in readers}) < max(len(readers), 2):
        raise InputError("Agreement needs two or more different columns.")
    complete = table.where([all(each) for each in zip(*(cells(table, reader) for reader in readers), strict=True)])
    if len(complete.rows) < 3:
        raise InputError(
            f"{table.path} has {len(complete.rows)} rows that all of {', '.join(readers)} rated; 3 are needed."
        )
    return complete


def _categories(texts: list[str], order: Sequence[str], table: Table) -> tuple[tuple[str, ...], np.ndarray, bool]:
    """Return the categories, each text's index among them, and whether the categories are ordered."""
    bare = [(category(text) or "").removeprefix("LR-").lower() for text in texts]
    if order:
        places = {text: Classes(tuple(order), np.arange(len(order))).index(text) for text in texts}
        if unknown := [text for text, place in places.items() if place is None]:
            raise InputError(f"{table.path} has the category '{unknown[0]}', which --order does not list.")
        return tuple(order), np.array([places[text] for text in texts]), True
    for scale in (_LIRADS, _LIRADS_BY_VEIN):
        if set(bare) <= set(scale):
            return tuple(f"LR-{name.upper()}" for name in scale), np.array([scale.index(each) for each in bare]), True
    strays = [text for text, name in zip(texts, bare, strict=True) if not name]
    names_lirads = any(spelling(text).startswith("l") for text in texts if category(text))
    if strays and 2 * len(strays) < len(texts) and names_lirads:
        raise InputError(
            f"{table.path}: '{strays[0]}' is no LI-RADS category. Empty that cell to leave its row out, or list all "
            "the categories with --order."
        )
    found = classes(texts)
    if len(found.names) > 2 * MOST_CATEGORIES:
        raise InputError(
            f"{table.path}: the readers have {len(found.names)} different answers, and not all are numbers."
        )
    return found.names, found.codes, False


def _pair(
    a: str, b: str, first: np.ndarray, second: np.ndarray, count: int, ordered: bool, patients: np.ndarray
) -> ReaderPair:
    weights = ("linear", "quadratic") if ordered and count > 2 else ()
    weighted = {name: kappa(first, second, count, patients, name) for name in weights}
    return ReaderPair(a, b, cross_table(first, second, count), kappa(first, second, count, patients), weighted)
