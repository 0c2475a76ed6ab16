"""The key of a study's pseudonyms: a folder of its own, with a file for each patient."""

import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from RadiomicsHCCLib.cases.case import Case
from RadiomicsHCCLib.cases.key_files import FAILURES, LIST, REMOVED
from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cases.study import ReaderStudy, enrol
from RadiomicsHCCLib.downloads import cache_folder
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.storage import digest, read_json, read_record, write_record, write_text
from RadiomicsHCCLib.tables import write_table

FORMAT_VERSION = 2


@dataclass(frozen=True)
class KeyEntry:
    study_id: str
    pseudonym: str
    secret: str  # from which the new UIDs are made
    patients: tuple[Patient, ...]
    case: Case  # as it was imported, less its tables of slices
    shift_days: int = 0
    exports: dict[str, str] = field(default_factory=dict)  # each path, with what it held once it was imported
    held: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by export, why each series was held back

    @property
    def identifiers(self) -> set[str]:
        """The IDs and export names by which a table may refer to this patient. The paths may be another system's."""
        exports = {re.sub(r"(?i)\.zip$", "", PureWindowsPath(path).name) for path in self.exports}
        return (exports | {patient.id for patient in self.patients}) - {""}


class Key:
    def __init__(self, folder: Path, study: ReaderStudy) -> None:
        self.folder = folder.resolve()
        if self.folder.is_relative_to(study.folder):
            raise InputError("The key must be kept apart from the study. Choose a folder outside it.")
        # The study is read first, since an import that runs meanwhile stores the key first.
        needed = [case for case in study.cases if case in study.included or study.case_folder(case).exists()]
        entries = (read_record(path, KeyEntry, FORMAT_VERSION) for path in sorted(self.folder.glob("P[0-9]*.json")))
        self.entries = {entry.pseudonym: entry for entry in entries}
        if any(each.study_id != study.protocol.id for each in self.entries.values()) or (needed and not self.entries):
            raise InputError(f"{folder} is not the key of this study.")
        if lacking := [case for case in needed if case not in self.entries]:
            raise InputError(f"The key in {folder} lacks {', '.join(lacking)}. Is it an old or a partial copy?")
        if (
            not self.entries
            and self.folder.exists()
            and any(each.name[0] != "." and each.name not in (LIST, FAILURES) for each in self.folder.iterdir())
        ):
            raise InputError(f"{folder} holds other files. The key needs a folder of its own.")

    def enrolled(self, study: ReaderStudy) -> ReaderStudy:
        """Enrol every patient whose import the key records, remember the key's folder, and return the study."""
        with suppress(InputError):  # without a home folder, `--key` still serves
            write_text(_remembered_key_file(study), json.dumps(str(self.folder)))
        unknown = {name for name, entry in self.entries.items() if entry.case.exams} - set(study.protocol.patients)
        return enrol(study, unknown) if unknown else study

    def keep_removed(self, place: str, content: object) -> None:
        """Keep what is about to be taken out of the study, in case that it was harmless."""
        with locked(self.folder / ".removing"):  # an import holds the folder's own lock for hours
            path = self.folder / REMOVED
            kept = [*(read_json(path) if path.exists() else ()), {"from": place, "was": content}]
            write_text(path, json.dumps(kept, indent=1, ensure_ascii=False) + "\n")

    def make_private(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        if os.name == "posix":
            self.folder.chmod(0o700)

    def store(self, entry: KeyEntry) -> None:
        write_record(self.folder / f"{entry.pseudonym}.json", entry, FORMAT_VERSION)
        self.entries[entry.pseudonym] = entry

    def write_lists(self, failures: list[tuple[Path, str]]) -> None:
        """Write the key and the failed imports as CSV files for people. The program never reads them back."""
        rows = (
            [name, patient.id, patient.name, patient.birth_date, entry.shift_days, "; ".join(entry.exports)]
            for name, entry in sorted(self.entries.items())
            for patient in entry.patients or (Patient(),)
        )
        write_table(
            self.folder / LIST, ["pseudonym", "identifier", "name", "birth_date", "shift_days", "exports"], rows
        )
        write_table(self.folder / FAILURES, ["export", "cause"], ([str(path), why] for path, why in failures))


def remembered_key(study: ReaderStudy) -> Key | None:
    """The key that this user last gave for the study on this machine, if it can still be read."""
    with suppress(InputError, OSError, TypeError):
        return Key(Path(read_json(_remembered_key_file(study))), study)
    return None


def _remembered_key_file(study: ReaderStudy) -> Path:
    """Return the file that records the key's folder. It is outside the study, so that readers cannot find the key."""
    return cache_folder() / "keys" / f"{digest(study.protocol.id)[:32]}.json"
