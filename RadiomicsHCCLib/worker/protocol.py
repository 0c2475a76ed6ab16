"""Messages between the Slicer module and its worker: one pickle a line, over the worker's own stdin and stdout."""

import base64
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import IO, Any

YIELDING = "--yielding"  # the argument by which a worker is told to lower its priority

# Slicer's launcher and start-up code may print lines of their own.
_MARK = b"RadiomicsHCC:"


@dataclass(frozen=True)
class Started:
    pid: int  # the parent holds only the launcher's


@dataclass(frozen=True)
class Progressed:
    fraction: float
    message: str


@dataclass(frozen=True)
class Finished:
    result: Any = None
    error: Exception | None = None


def send(stream: IO[bytes], message: object) -> None:
    stream.write(b"\n" + _MARK + base64.b64encode(pickle.dumps(message)) + b"\n")
    stream.flush()


def payloads(lines: Iterable[bytes]) -> Iterator[bytes]:
    """Yield each pickled message. A line that a dying process cut short is dropped."""
    for line in lines:
        if line.startswith(_MARK) and line.endswith(b"\n"):
            yield base64.b64decode(line.removeprefix(_MARK))
