"""One writer at a time in a folder."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from RadiomicsHCCLib.errors import InputError

LOCK_FILE = ".lock"
_WAIT_S = 2


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    # SQLite is the standard library's only portable file lock, and the system frees it when a process is killed.
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context(closing(sqlite3.connect(folder / LOCK_FILE, timeout=_WAIT_S)))
            lock.execute("PRAGMA journal_mode=OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except (OSError, sqlite3.Error) as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY":
                raise InputError(f"{folder} is being written by another program. Try again when it is done.") from error
            raise InputError(f"{folder} could not be written. Is it read-only, or the disk full?") from error
        yield
