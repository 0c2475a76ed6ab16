"""`study.json`: a cohort's patients, who reads them in which rounds, and what is left out."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.lock import LOCK_FILE, locked
from RadiomicsHCCLib.cases.open_case import (
    DEFAULT_READER,
    DEFAULT_ROUND,
    OpenCase,
    is_case,
    open_case,
    require_reader_names,
)
from RadiomicsHCCLib.criteria.assessment import EASL
from RadiomicsHCCLib.criteria.lirads import LIRADS
from RadiomicsHCCLib.criteria.verdict import Guideline
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_json, read_record, write_record
from RadiomicsHCCLib.terms import CASE_FILE

FORMAT_VERSION = 2
STUDY_FILE, CLINICAL_FILE, CHECKED_FILE = "study.json", "clinical.json", "checked.json"
CASES = "cases"
STUDY_FILES = (STUDY_FILE, CLINICAL_FILE, CHECKED_FILE, CASES, LOCK_FILE)
EXCLUDED_FROM_STUDY = "It is excluded from the study."
OLDEST_AGE_YEARS = 90
"""So few are older that an exact age would point to one. In a study it stands for "90 or older"."""

_PSEUDONYM = re.compile(r"P(\d{3,5})")


class Round(StrEnum):
    """A round of a reader study, by the guidelines that are read in it. Its value is the round's name in a case."""

    BOTH = "1"
    LIRADS = "lirads"
    EASL = "easl"

    @property
    def label(self) -> str:
        return {Round.BOTH: "LI-RADS and EASL", Round.LIRADS: "LI-RADS", Round.EASL: "EASL"}[self]


@dataclass(frozen=True)
class Exclusion:
    case: str
    reason: str
    lesion: int | None = None  # without one, the whole patient


@dataclass(frozen=True)
class Protocol:
    id: str
    readers: tuple[str, ...]  # the first one's outlines train the models, and the second's test their stability
    adjudicator: str
    separate_rounds: bool = False
    easl_without_cirrhosis: bool = False
    aligned: bool = False  # the phases of an exam need no registration
    exclusions: tuple[Exclusion, ...] = ()
    patients: tuple[str, ...] = ()  # every pseudonym that has been imported

    def __post_init__(self) -> None:
        for name in self.people:
            require_reader_names(name, Round.BOTH)
        if not self.readers or len({name.lower() for name in self.people}) < len(self.people):
            raise InputError("A study needs one reader or more and an adjudicator, each with a name of their own.")

    @property
    def people(self) -> tuple[str, ...]:
        return *self.readers, self.adjudicator

    @property
    def rounds(self) -> tuple[Round, ...]:
        return (Round.LIRADS, Round.EASL) if self.separate_rounds else (Round.BOTH,)

    def why_excluded(self, case: str, lesion: int | None = None) -> str:
        return next(
            (each.reason for each in self.exclusions if each.case == case and each.lesion in (None, lesion)), ""
        )

    def turn(self, reader: str, round_name: str | None) -> tuple[str, Round]:
        """Return a reader's name and a round as the study spells them, or refuse ones that it does not have."""
        names = [name for name in self.people if name.lower() == reader.strip().lower()]
        rounds = [each for each in self.rounds if round_name is None or each == round_name.strip().lower()]
        if not names:
            raise InputError(f"{reader} does not read in this study. These do: {', '.join(self.people)}.")
        if len(rounds) != 1:
            raise InputError(f"Name one of this study's rounds: {', '.join(self.rounds)}.")
        return names[0], rounds[0]


@dataclass(frozen=True)
class ReaderStudy:
    folder: Path
    protocol: Protocol

    @property
    def cases(self) -> list[str]:
        """Every patient of the study, also one whose folder is not there."""
        found = (path.name for path in (self.folder / CASES).glob("*") if is_case(path))
        return sorted({*self.protocol.patients, *found})

    @property
    def included(self) -> list[str]:
        return [case for case in self.cases if not self.protocol.why_excluded(case)]

    def case_folder(self, case: str) -> Path:
        return self.folder / CASES / case

    def require_case(self, name: str) -> str:
        if name.upper() not in self.cases:
            raise InputError("This study has no such patient. Use their pseudonym, such as P001.")
        return name.upper()

    def is_whole(self, case: str) -> bool:
        """Whether the patient's record and all their images are there."""
        folder = self.case_folder(case)
        try:
            # As plain JSON, since building every case's tables of slices would take seconds.
            exams = read_json(folder / CASE_FILE)["exams"]
            return all((folder / image["file"]).is_file() for exam in exams for image in exam["images"])
        except (InputError, KeyError, TypeError):
            return False

    def require_whole(self) -> None:
        """Refuse a study that lacks any patient's files, so that a partial copy does not pass for a smaller study."""
        if missing := [case for case in self.included if not self.is_whole(case)]:
            raise InputError(
                f"{len(missing)} of the study's {len(self.cases)} patients are missing from {self.folder / CASES}, "
                f"wholly or in part: {', '.join(missing)}. Copy their folders again. If they were taken out on "
                "purpose, exclude them with the reason, so that the flow chart counts them."
            )


def is_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()


def open_study(folder: Path) -> ReaderStudy:
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it has no {STUDY_FILE}.")

    def migrate(content: dict[str, Any]) -> dict[str, Any]:
        return content | {"patients": _infer_patients(folder, content)}

    protocol = read_record(folder / STUDY_FILE, Protocol, FORMAT_VERSION, migrate)
    return ReaderStudy(folder.resolve(), protocol)


def _infer_patients(folder: Path, content: dict[str, Any]) -> list[str]:
    """Infer the patients of a format 1 study, which listed none but numbered them without gaps."""
    names = [path.name for path in (folder / CASES).glob("*")]
    names += [each["case"] for each in content.get("exclusions", ())]
    if (folder / CLINICAL_FILE).exists():
        names += [case for by_case in read_json(folder / CLINICAL_FILE)["columns"].values() for case in by_case]
    highest = max((int(found[1]) for found in map(_PSEUDONYM.fullmatch, names) if found), default=0)
    return [pseudonym(number) for number in range(1, highest + 1)]


def pseudonym(number: int) -> str:
    return f"P{number:03d}"


def create_study(folder: Path, protocol: Protocol) -> ReaderStudy:
    _require_empty(folder)  # also before the lock, which would leave a file in another's folder
    with locked(folder):
        _require_empty(folder)
        write_record(folder / STUDY_FILE, protocol, FORMAT_VERSION)
    return open_study(folder)


def _require_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(path.name[0] != "." for path in folder.iterdir())):
        raise InputError(
            f"{folder} is not empty. A study needs a folder of its own, which holds nothing that identifies a patient."
        )


def change_protocol(study: ReaderStudy, edit: Callable[[Protocol], Protocol]) -> ReaderStudy:
    with locked(study.folder):
        write_record(study.folder / STUDY_FILE, edit(open_study(study.folder).protocol), FORMAT_VERSION)
    return open_study(study.folder)


def enrol(study: ReaderStudy, cases: Iterable[str]) -> ReaderStudy:
    """Record that these patients belong to the study."""
    return change_protocol(study, lambda old: replace(old, patients=tuple(sorted({*old.patients, *cases}))))


def study_of(case_folder: Path) -> ReaderStudy | None:
    """The study that a case lies in, if any."""
    cases = case_folder.resolve().parent
    return open_study(cases.parent) if cases.name.lower() == CASES and is_study(cases.parent) else None


def open_turn(folder: Path, reader: str | None = None, round_name: str | None = None) -> OpenCase:
    """Open any case for a reader and round. In a study they must be the protocol's, or the read would never count."""
    if (study := study_of(folder)) is None:
        return open_case(
            folder, DEFAULT_READER if reader is None else reader, DEFAULT_ROUND if round_name is None else round_name
        )
    if reader is None and DEFAULT_READER not in map(str.lower, study.protocol.people):
        raise InputError(f"This case is a study's. Name one of its readers: {', '.join(study.protocol.people)}.")
    name, round_ = study.protocol.turn(reader or DEFAULT_READER, round_name)
    return open_case(folder, name, round_.value)


def blind_round(opened: OpenCase) -> Round | None:
    """Return the round of a blind read, or None unless one of a study's readers has one of its cases open."""
    study, read = study_of(opened.folder), opened.annotations
    if study is None or read.reader.lower() not in map(str.lower, study.protocol.people):
        return None
    return next((each for each in study.protocol.rounds if each == read.round.lower()), None)


def only_guideline(opened: OpenCase) -> Guideline | None:
    """The one guideline whose results this reader may see, if the read is one of a study's separate rounds."""
    return {Round.LIRADS: LIRADS, Round.EASL: EASL}.get(blind_round(opened) or Round.BOTH)


def age_in_study(age_years: int | None) -> int | None:
    return None if age_years is None else min(age_years, OLDEST_AGE_YEARS)
