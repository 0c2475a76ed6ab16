"""Compiling kernels at their first use, and keeping the machine code for later processes."""

import hashlib
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.misc.appdirs import user_cache_dir

from RadiomicsHCCLib.progress import Progress, silent

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling the feature engine, which is done once and takes up to a minute"


@cache
def _cache_folder() -> str:
    """Named by the families' source: numba does not notice a change in a kernel that another file's kernel calls."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))
    root = getattr(numba.config, "CACHE_DIR", "") or user_cache_dir("RadiomicsHCC", appauthor=False)
    return str(Path(root) / f"kernels-{digest.hexdigest()[:16]}")


def kernel(function: Function, allocates: bool = False) -> Function:
    """Division by zero gives NaN or infinity, as in numpy; extraction refuses such values.

    One that allocates nothing is spared numba's reference counts, which would take most of a small window's time.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": allocates}
    compiled = numba.njit(function, **options)
    config: Any = numba.config
    folder, usual = _cache_folder(), config.CACHE_DIR
    config.CACHE_DIR = folder
    try:
        with suppress(RuntimeError):  # with nowhere to write, each process compiles for itself
            compiled.enable_caching()
    finally:
        config.CACHE_DIR = usual
    return cast(Function, compiled)


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self.progress, self.logged = progress, False

    def on_start(self, event: event.Event) -> None:
        self.progress(0, COMPILING)
        if self.progress is silent and not self.logged:
            logging.getLogger(__name__).warning(COMPILING)
            self.logged = True

    def on_end(self, event: event.Event) -> None:
        """Only a start is news."""


@contextmanager
def announcing_compilation(progress: Progress) -> Iterator[None]:
    with event.install_listener("numba:compile", _Announcer(progress)):
        yield
