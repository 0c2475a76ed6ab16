"""`matches.json`: which observations of different readers and rounds are the same lesion."""

from dataclasses import dataclass
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_record, write_record

FORMAT_VERSION = 1
MATCHES_FILE = "matches.json"


@dataclass(frozen=True)
class Member:
    reader: str
    round: str
    observation: int


@dataclass(frozen=True)
class MatchedLesion:
    number: int
    members: tuple[Member, ...]  # none once all are deleted, so that its number is not given to another
    confirmed: bool = False  # by a person, and so kept however far apart they lie


@dataclass(frozen=True)
class Matches:
    lesions: tuple[MatchedLesion, ...] = ()

    def __post_init__(self) -> None:
        members = [member for lesion in self.lesions for member in lesion.members]
        if len(set(members)) < len(members):
            raise InputError("An observation is matched to two lesions.")


def load_matches(case_folder: Path) -> Matches:
    path = case_folder / MATCHES_FILE
    return read_record(path, Matches, FORMAT_VERSION) if path.exists() else Matches()


def save_matches(case_folder: Path, matches: Matches) -> None:
    write_record(case_folder / MATCHES_FILE, matches, FORMAT_VERSION)
