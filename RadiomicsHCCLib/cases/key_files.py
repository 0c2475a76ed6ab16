"""The files of a study's key, by which its folder is recognised."""

import re
from contextlib import suppress
from pathlib import Path

from RadiomicsHCCLib.cases.lock import LOCK_FILE
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_json

LIST, FAILURES, REMOVED = "key.csv", "not-imported.csv", "removed.json"
KEY_FILE = re.compile(rf"P\d.*\.json|{LIST}|{FAILURES}|{REMOVED}|{LOCK_FILE}", re.IGNORECASE)


def is_key(folder: Path) -> bool:
    """Whether a folder is a study's key. It goes by content, since reports may be named by pseudonym too."""
    for path in folder.glob("P[0-9]*.json"):
        with suppress(InputError, AttributeError):
            if {"study_id", "pseudonym", "secret"} <= read_json(path).keys():
                return True
    return False
