"""The folder in which the Slicer module keeps the cases that it makes."""

import datetime
import uuid
from dataclasses import dataclass
from pathlib import Path

from RadiomicsHCCLib.cases.open_case import load_case
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.terms import CASE_FILE

_LISTED = 30


@dataclass(frozen=True)
class ListedCase:
    folder: Path
    label: str


def new_case_folder(parent: Path) -> Path:
    """Return a path for a new case. Its name says nothing of the patient, because paths end up in logs."""
    return parent / f"case-{datetime.datetime.now():%Y%m%d-%H%M}-{uuid.uuid4().hex[:4]}"


def recent_cases(parent: Path, progress: Progress = silent) -> list[ListedCase]:
    files = sorted(parent.glob(f"*/{CASE_FILE}"), key=lambda file: file.stat().st_mtime, reverse=True)
    return [_listed(file.parent) for file in files[:_LISTED]]


def _listed(folder: Path) -> ListedCase:
    try:
        case = load_case(folder)
    except InputError:  # opening it will say what is wrong
        return ListedCase(folder, folder.name)
    return ListedCase(folder, f"{case.patient_label}: {case.exam().label}")
