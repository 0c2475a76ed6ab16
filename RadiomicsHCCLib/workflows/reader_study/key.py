"""The key of a study's pseudonyms: a folder of its own, with a file for each patient."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from RadiomicsHCCLib.cases.case import Case
from RadiomicsHCCLib.cases.lock import LOCK_FILE
from RadiomicsHCCLib.cases.study import ReaderStudy
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.storage import read_json, read_record, write_record
from RadiomicsHCCLib.tables import write_table

FORMAT_VERSION = 1
LIST, FAILURES, REMOVED = "key.csv", "not-imported.csv", "removed.json"
KEY_FILE = re.compile(rf"P\d.*\.json|{LIST}|{FAILURES}|{REMOVED}|{LOCK_FILE}", re.IGNORECASE)


@dataclass(frozen=True)
class Entry:
    study_id: str
    pseudonym: str
    secret: str  # from which the new UIDs are made
    patients: tuple[Patient, ...]
    case: Case  # as it was imported, less its tables of slices
    shift_days: int = 0
    exports: dict[str, str] = field(default_factory=dict)  # each path, with what it held once it was imported

    @property
    def identifiers(self) -> set[str]:
        """By which a table may know this patient. The paths may be another system's."""
        exports = {re.sub(r"(?i)\.zip$", "", PureWindowsPath(path).name) for path in self.exports}
        return (exports | {patient.id for patient in self.patients}) - {""}


def is_key(folder: Path) -> bool:
    """By content, since a folder of reports may be named by pseudonym too."""
    for path in folder.glob("P[0-9]*.json"):
        with suppress(InputError, AttributeError):
            if {"study_id", "pseudonym", "secret"} <= read_json(path).keys():
                return True
    return False


class Key:
    def __init__(self, folder: Path, study: ReaderStudy) -> None:
        self.folder = folder.resolve()
        if self.folder.is_relative_to(study.folder):
            raise InputError("The key must be kept apart from the study. Choose a folder outside it.")
        entries = (read_record(path, Entry, FORMAT_VERSION) for path in sorted(self.folder.glob("P[0-9]*.json")))
        self.entries = {entry.pseudonym: entry for entry in entries}
        if (
            any(each.study_id != study.protocol.id for each in self.entries.values())
            or set(study.cases) - self.entries.keys()
        ):
            raise InputError(f"{folder} is not the key of this study.")
        if (
            not self.entries
            and self.folder.exists()
            and any(each.name[0] != "." and each.name not in (LIST, FAILURES) for each in self.folder.iterdir())
        ):
            raise InputError(f"{folder} holds other files. The key needs a folder of its own.")

    def make_private(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if os.name == "posix":
            self.folder.chmod(0o700)

    def store(self, entry: Entry) -> None:
        write_record(self.folder / f"{entry.pseudonym}.json", entry, FORMAT_VERSION)
        self.entries[entry.pseudonym] = entry

    def write_lists(self, failures: dict[Path, str]) -> None:
        """For people to read. Only the patients' own files are read back."""
        rows = (
            [name, patient.id, patient.name, patient.birth_date, entry.shift_days, "; ".join(entry.exports)]
            for name, entry in sorted(self.entries.items())
            for patient in entry.patients or (Patient(),)
        )
        write_table(
            self.folder / LIST, ["pseudonym", "identifier", "name", "birth_date", "shift_days", "exports"], rows
        )
        write_table(self.folder / FAILURES, ["export", "cause"], ([str(path), why] for path, why in failures.items()))
