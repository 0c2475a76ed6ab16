"""The chosen columns of a user's table, joined to a study by identifier."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cases.study import ReaderStudy
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.tables import Row, Table, key
from RadiomicsHCCLib.tables.columns import NO, YES, cells, is_numeric, is_yes_no, numbers
from RadiomicsHCCLib.tables.rows import NUMBER
from RadiomicsHCCLib.workflows.cohort.labels import matchable, read_identified
from RadiomicsHCCLib.workflows.reader_study import screening
from RadiomicsHCCLib.workflows.reader_study.clinical import WHOLE_PATIENT, load_clinical, save_clinical
from RadiomicsHCCLib.workflows.reader_study.column_checks import Cell, why_column_refused, with_capped_ages
from RadiomicsHCCLib.workflows.reader_study.key import Key, KeyEntry

LESION = "study_lesion"
_EXAMPLES = 4


@dataclass(frozen=True)
class ColumnPreview:
    """A column of the table, for the user to choose or not."""

    name: str
    summary: str  # it quotes no value, so that it can be logged
    examples: tuple[str, ...]  # for the screen only; none if it is barred
    barred: str | None

    def __str__(self) -> str:
        return f"{self.name}: {f'cannot enter, since {self.barred}' if self.barred else self.summary}"


@dataclass(frozen=True)
class JoinSummary:
    """The result of a join. Rows are named by their line numbers, so that it can be logged."""

    rows: int
    columns: list[str]
    unmatched: dict[int, str]
    dropped: dict[str, str]
    without_row: list[str]
    notes: list[str]

    def lines(self) -> list[str]:
        return [
            f"{self.rows} row(s) joined, with: {', '.join(self.columns)}.",
            *(f"Line {line} is not joined: {why}." for line, why in self.unmatched.items()),
            *(f"Column {name} stays out of the study: {why}." for name, why in self.dropped.items()),
            *([f"No row for: {', '.join(self.without_row)}."] if self.without_row else []),
            *self.notes,
        ]


class _MatchedRows:
    """The rows of a table that are about one patient of the study each."""

    def __init__(self, study: ReaderStudy, path: Path, key_folder: Path, identifier: str | None) -> None:
        if path.resolve().is_relative_to(study.folder):
            raise InputError("That table identifies patients, and lies in the study's folder. Move it out first.")
        the_key = Key(key_folder, study)
        self.study, self._identifiers = the_key.enrolled(study), screening.identifiers_of(the_key)
        self.study.require_whole()
        entries = [the_key.entries[name] for name in self.study.cases if name in the_key.entries]
        table, column = read_identified(path, identifier)
        self.unmatched = {row.line: "it has no identifier" for row in table.rows if not row.text(column)}
        table = table.where([row.line not in self.unmatched for row in table.rows])
        self.places = _places(table, column, entries, self.study, self.unmatched)
        if not self.places:
            raise InputError(f"{path}: no row matches one patient of the study by {column}.")
        self.table = table.where([row.line in self.places for row in table.rows])
        self.columns = [
            name for name in map(str.strip, table.header) if name and name != column and key(name) != LESION
        ]

    def cells(self, column: str, texts: list[str]) -> list[Cell]:
        owners = (entry for entry, _ in self.places.values())
        return with_capped_ages(column, list(zip(texts, owners, strict=True)))

    def offered(self, column: str) -> ColumnPreview:
        found = self.cells(column, cells(self.table, column))
        barred, values = (
            why_column_refused(column, found, self._identifiers),
            Counter(text for text, _ in found if text),
        )
        kind = "number(s)" if values and is_numeric(self.table, column) and not is_yes_no(list(values)) else "value(s)"
        commonest = [text for text, _ in values.most_common()]
        examples = (*commonest[:_EXAMPLES], "…") if len(commonest) > _EXAMPLES else tuple(commonest)
        return ColumnPreview(
            column, f"{values.total()} {kind}, {len(values)} different", () if barred else examples, barred
        )


def preview(
    study: ReaderStudy, path: Path, key_folder: Path, identifier: str | None = None, progress: Progress = silent
) -> list[ColumnPreview]:
    """List the table's columns, with why any of them cannot enter the study. Nothing is joined."""
    matched = _MatchedRows(study, path, key_folder, identifier)
    return list(map(matched.offered, matched.columns))


def join_table(
    study: ReaderStudy,
    path: Path,
    key_folder: Path,
    columns: Sequence[str],
    identifier: str | None = None,
    progress: Progress = silent,
) -> JoinSummary:
    """Bring these columns into the study, in place of the values that these patients had in them."""
    matched = _MatchedRows(study, path, key_folder, identifier)
    chosen = list(dict.fromkeys(map(matched.table.require, columns)))
    dropped = {name: why for name in chosen if name in matched.columns and (why := matched.offered(name).barred)}
    dropped |= {name: "the rows are matched by it" for name in chosen if name not in matched.columns}
    if not (kept := [name for name in chosen if name not in dropped]):
        causes = "; ".join(f"{name}, since {why}" for name, why in dropped.items())
        raise InputError(f"None of the chosen columns can enter the study: {causes}." if causes else "Choose a column.")
    new: dict[str, dict[str, dict[str, str]]] = {name: {} for name in kept}
    for name in kept:
        found = matched.cells(name, _cleaned(matched.table, name))
        for (text, entry), (_, lesion) in zip(found, matched.places.values(), strict=True):
            new[name].setdefault(entry.pseudonym, {})[lesion] = text
    with locked(study.folder):
        clinical = load_clinical(study)
        for name, by_case in new.items():
            clinical.columns.setdefault(clinical.column(name) or name, {}).update(by_case)
        save_clinical(study, clinical)
    study, notes = screening.screened(study, key_folder)
    without_row = [case for case in study.included if case not in new[kept[0]]]
    return JoinSummary(len(matched.places), kept, dict(sorted(matched.unmatched.items())), dropped, without_row, notes)


def _places(
    table: Table, column: str, entries: list[KeyEntry], study: ReaderStudy, unmatched: dict[int, str]
) -> dict[int, tuple[KeyEntry, str]]:
    """Return the patient and lesion of each line, and record in `unmatched` why any line has none."""
    known = {entry.pseudonym: set(map(matchable, entry.identifiers)) for entry in entries}
    places = {}
    for row in table.rows:
        found = [entry for entry in entries if matchable(row.text(column)) in known[entry.pseudonym]]
        found = [entry for entry in found if not study.protocol.why_excluded(entry.pseudonym)] or found
        lesion = matchable(row.text(LESION))
        if row.text(LESION) and not lesion.isdecimal():
            raise row.error(LESION, "a lesion's number in the study is needed")
        if len(found) == 1:
            places[row.line] = found[0], lesion or WHOLE_PATIENT
        else:
            names = " and ".join(entry.pseudonym for entry in found)
            unmatched[row.line] = f"{names} have that identifier" if found else "no patient has that identifier"
    counts = Counter((entry.pseudonym, lesion) for entry, lesion in places.values())
    for line, (entry, lesion) in places.items():
        if counts[entry.pseudonym, lesion] > 1:
            unmatched[line] = f"{entry.pseudonym} has several rows; give each its lesion's number in a column {LESION}"
    return {line: place for line, place in places.items() if line not in unmatched}


def _cleaned(table: Table, column: str) -> list[str]:
    """Return a column with numbers and findings in one spelling, since each table has its own decimal mark."""
    texts = cells(table, column)
    if is_yes_no(texts) and not all(NUMBER.fullmatch(text) for text in texts if text):
        return [text and (YES if value else NO) for text, value in zip(texts, numbers(table, column), strict=True)]
    return [_plain_number(row, column, text) for row, text in zip(table.rows, texts, strict=True)]


def _plain_number(row: Row, column: str, text: str) -> str:
    digits = text.lstrip("<>=≤≥ ")
    try:
        return f"{text.removesuffix(digits).strip()}{row.layout.number(digits):.15g}"
    except ValueError as cause:
        if NUMBER.fullmatch(digits):
            raise row.error(column, str(cause)) from cause
        return text
