"""`study.json`: who reads a cohort, in which rounds, and what is left out of it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cases.reading import Reading, is_case, require_reader_names
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_record, write_record

FORMAT_VERSION = 1
STUDY_FILE = "study.json"
CASES = "cases"


class Round(StrEnum):
    """Its value is the round's name in a case."""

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
        """A reader and round as the study spells them."""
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
        return sorted(path.name for path in (self.folder / CASES).glob("*") if is_case(path))

    @property
    def included(self) -> list[str]:
        return [case for case in self.cases if not self.protocol.why_excluded(case)]

    def case_folder(self, case: str) -> Path:
        return self.folder / CASES / case

    def require_case(self, name: str) -> str:
        if name.upper() not in self.cases:
            raise InputError("This study has no such patient. Use their pseudonym, such as P001.")
        return name.upper()


def is_study(folder: Path) -> bool:
    return (folder / STUDY_FILE).is_file()


def open_study(folder: Path) -> ReaderStudy:
    if not is_study(folder):
        raise InputError(f"{folder} is not a study: it has no {STUDY_FILE}.")
    return ReaderStudy(folder.resolve(), read_record(folder / STUDY_FILE, Protocol, FORMAT_VERSION))


def create_study(folder: Path, protocol: Protocol) -> ReaderStudy:
    if folder.exists() and (not folder.is_dir() or any(path.name[0] != "." for path in folder.iterdir())):
        raise InputError(
            f"{folder} is not empty. A study needs a folder of its own, which holds nothing that identifies a patient."
        )
    write_record(folder / STUDY_FILE, protocol, FORMAT_VERSION)
    return open_study(folder)


def change_protocol(study: ReaderStudy, edit: Callable[[Protocol], Protocol]) -> ReaderStudy:
    with locked(study.folder):
        write_record(study.folder / STUDY_FILE, edit(open_study(study.folder).protocol), FORMAT_VERSION)
    return open_study(study.folder)


def blind_round(reading: Reading) -> Round | None:
    """The round, if this is a study's case as one of its readers has it open."""
    if not is_study(folder := reading.folder.parent.parent):
        return None
    protocol = open_study(folder).protocol
    if reading.read.reader.lower() not in map(str.lower, protocol.people):
        return None
    return protocol.turn(reading.read.reader, reading.read.round)[1]
