"""Writes that leave the old file or the new one, and never a part."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from RadiomicsHCCLib.errors import InputError

_PAUSES_S = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` only once it is whole and on disk."""
    # The name keeps its ending, from which SimpleITK picks the format, and which it knows only in lower case.
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name.lower()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        yield scratch
        with scratch.open("r+b") as written:
            os.fsync(written.fileno())
        move(scratch, path)
    except OSError as error:
        cure = " Is it read-only, or open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"{path} could not be written: {error.strerror or error}.{cure}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def move(source: Path, target: Path) -> None:
    """Rename a file, retrying briefly: Windows refuses while a virus scanner or another reader has either one open."""
    for pause_s in _PAUSES_S:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause_s)
    source.replace(target)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))  # a listed file's name may hold bytes that are no UTF-8
