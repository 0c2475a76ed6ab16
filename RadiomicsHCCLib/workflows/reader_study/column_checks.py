"""Whether a column that the user has chosen may enter a study. Its cells are checked against the key."""

import datetime
import re
import statistics
from collections.abc import Iterable, Sequence

from RadiomicsHCCLib.cases.study import OLDEST_AGE_YEARS
from RadiomicsHCCLib.criteria.answers import OLDEST_YEARS
from RadiomicsHCCLib.tables import key
from RadiomicsHCCLib.tables.rows import NUMBER
from RadiomicsHCCLib.workflows.cohort.labels import matchable
from RadiomicsHCCLib.workflows.reader_study.identifiers import IdentifierKind, Identifiers
from RadiomicsHCCLib.workflows.reader_study.key import KeyEntry

Cell = tuple[str, KeyEntry]
"""A cell's text, and the patient whom it is about."""

_LONGEST_TEXT = 40
_MOST_CATEGORIES = 12
_FEWEST_SERIALS = 5
_OURS = ("lesion", "observation", "exam", "excluded")
_COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_DAY_NUMBER = re.compile(r"[1-4]\d{4}([.,]\d+)?")  # 1927 to 2036
_SERIAL, _LONG_SERIAL = re.compile(r"\d{6,}"), re.compile(r"\d{8,}")
_AGE_COLUMN = re.compile(r"(.*_)?(patient)?(age|âge|alter|edad|idade|età|leeftijd)(_.*|years)?|.*(年龄|年齢|나이).*")
_AGE = re.compile(r"[>≥= ]*(\d+(?:[.,]\d+)?) ?(?:\+|y|yrs?|years?|岁|歳)?", re.IGNORECASE)


def why_column_refused(column: str, cells: Iterable[Cell], identifiers: Identifiers) -> str | None:
    """Say why the column must stay out of the study, without quoting any of it, or return None if it may enter."""
    if key(column) in _OURS:
        return "the study has its own of that name"
    cells = [(text, entry) for text, entry in cells if text]
    numeric = [cell for cell in cells if _is_number(cell[0])]
    words = [cell for cell in cells if not _is_number(cell[0])]
    if why := _in_words(words, identifiers) or _in_numbers(numeric):
        return why
    if _is_age(column, cells) and _is_most(age > OLDEST_YEARS for age in _ages(cells)):
        return "ages enter only in years"
    if _tells_patients_apart(cells):
        return "nearly every patient has a text or long number of their own in it, as with names or identifiers"
    return "it holds free text" if any(len(text) > _LONGEST_TEXT for text, _ in cells) else None


def with_capped_ages(column: str, cells: Sequence[Cell]) -> list[Cell]:
    """In a column of ages, every age over 89 becomes 90."""
    if not _is_age(column, cells):
        return list(cells)
    return [
        (str(OLDEST_AGE_YEARS) if OLDEST_AGE_YEARS <= (_age(text) or 0) <= OLDEST_YEARS else text, entry)
        for text, entry in cells
    ]


def _in_words(cells: list[Cell], identifiers: Identifiers) -> str | None:
    named: dict[str, dict[str, KeyEntry]] = {}  # by name, the patients in whose rows it stands
    for text, entry in cells:
        if _is_own_code(text, entry):
            return f"it holds {IdentifierKind.NUMBER}"
        for found in identifiers.find(text, entry.pseudonym):
            if found.kind is not IdentifierKind.NAME:
                return f"it holds {found.kind}"
            named.setdefault(text[found.start : found.end], {})[entry.pseudonym] = entry
    # "Within Milan" is a category, though a patient be called Milan: others have it too.
    for name, entries in named.items():
        if sum(not Identifiers([entry]).find(name, case) for case, entry in entries.items()) < 2:
            return f"it holds {IdentifierKind.NAME}"
    return None


def _in_numbers(cells: list[Cell]) -> str | None:
    """Say why numeric cells are identifying. A measurement can look like a date or an ID, but not in most rows."""
    if _is_most(len(text) == 4 and text in _birth_years(entry) for text, entry in cells):
        return "it holds years of birth"
    if _is_most(_is_date(text, entry) for text, entry in cells):
        return "it holds dates"
    if cells and all(_DAY_NUMBER.fullmatch(text) for text, _ in cells):
        return "it may hold dates, as a spreadsheet's day numbers"
    if _is_most(_is_own_code(text, entry) or bool(_LONG_SERIAL.fullmatch(text)) for text, entry in cells) or any(
        len(text) > 5 and _is_own_code(text, entry) for text, entry in cells
    ):
        return f"it holds {IdentifierKind.NUMBER}"
    return None


def _is_number(text: str) -> bool:
    return bool(NUMBER.fullmatch(text.lstrip("<>=≤≥ ")))


def _is_most(flags: Iterable[bool]) -> bool:
    return statistics.fmean([*flags] or [0]) > 0.5


def _is_own_code(text: str, entry: KeyEntry) -> bool:
    return matchable(text) in map(matchable, entry.identifiers)


def _birth_years(entry: KeyEntry) -> set[str]:
    """Return the patient's possible years of birth, also from their age, since many exports lack the birth date."""
    stated = {patient.birth_date.year for patient in entry.patients if patient.birth_date}
    reckoned = {
        exam.date.year - exam.age_years - off
        for exam in entry.case.exams
        if exam.date and exam.age_years
        for off in (0, 1)
    }
    return set(map(str, stated | reckoned))


def _is_date(text: str, entry: KeyEntry) -> bool:
    """Whether digits are a date: any with the year first, or this patient's in another order or as a day number."""
    if len(text) < 4 or not text.isdecimal():
        return False
    dates = [*(patient.birth_date for patient in entry.patients), *(exam.date for exam in entry.case.exams)]
    forms = ("%d%m%Y", "%m%d%Y", "%y%m%d", "%d%m%y", "%m%d%y", "%Y%m")
    return bool(_COMPACT_DATE.fullmatch(text)) or matchable(text) in {
        matchable(spelt)
        for day in filter(None, dates)
        for spelt in (*map(day.strftime, forms), (day - datetime.date(1899, 12, 30)).days)
    }


def _age(text: str) -> float | None:
    found = _AGE.fullmatch(text)
    return float(found[1].replace(",", ".")) if found else None


def _ages(cells: Iterable[Cell]) -> list[float]:
    return [age for text, _ in cells if (age := _age(text)) is not None]


def _is_age(column: str, cells: Sequence[Cell]) -> bool:
    """Whether a column holds ages: by its name, or because nearly all its values match the ages in the images."""
    if _AGE_COLUMN.fullmatch(key(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column))):
        return True
    agree = [
        any(abs(age - known) <= 1 for known in ages)
        for text, entry in cells
        if (age := _age(text)) is not None and (ages := [exam.age_years for exam in entry.case.exams if exam.age_years])
    ]
    return len(agree) > 2 and statistics.fmean(agree) >= 0.8


def _tells_patients_apart(cells: list[Cell]) -> bool:
    """Whether nearly every patient has a value of their own, as with a name in another script or a second ID."""
    texts, patients = {text for text, _ in cells}, {entry.pseudonym for _, entry in cells}
    words = {text for text in texts if not _is_number(text) and _age(text) is None}
    # Counts, such as of platelets in a microlitre, are rounded.
    are_serials = all(map(_SERIAL.fullmatch, texts)) and 2 * sum(text.endswith("00") for text in texts) < len(texts)
    distinct, fewest = (len(texts), _FEWEST_SERIALS) if are_serials else (len(words), _MOST_CATEGORIES + 1)
    return distinct >= max(fewest, 0.8 * len(patients))
