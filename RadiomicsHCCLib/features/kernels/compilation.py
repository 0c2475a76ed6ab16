"""Compiling kernels at their first use, and keeping the machine code for later processes."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.extending import register_jitable

from RadiomicsHCCLib.downloads import cache_folder
from RadiomicsHCCLib.progress import Progress, silent

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling the feature engine, which is done once and takes up to a minute"


@cache
def _cache_folder() -> str:
    """The folder is named by a digest of the source, since numba misses a change in a file that a kernel calls into."""
    sources = (path for name in ("families", "kernels") for path in (Path(__file__).parents[1] / name).glob("*.py"))
    digest = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(sources))))
    return str(Path(os.environ.get("NUMBA_CACHE_DIR") or cache_folder()) / f"kernels-{digest.hexdigest()[:16]}")


class _LeanCache(caching.FunctionCache):
    """Loads code that allocates nothing without setting up the compiler, which would add 0.2 s to every process."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():  # as in numba's own method, which refreshes the context first
            return self._load_overload(sig, target_context)


def kernel(function: Function, allocates: bool = False) -> Function:
    """Compile a function with numba. Division by zero gives NaN or infinity, which extraction refuses.

    Unless it `allocates`, it is spared reference counts by numba's private option `_nrt`.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": allocates}
    dispatcher: Any = numba.njit(function, **options)
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _cache_folder()
    with suppress(RuntimeError):  # With nowhere to write, each process compiles for itself.
        dispatcher._cache = (caching.FunctionCache if allocates else _LeanCache)(function)
    config.CACHE_DIR = usual
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It needs no wrapper for Python and no cache, which saves time."""
    return register_jitable(error_model="numpy", _nrt=False)(function)


class _Announcer(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self.progress, self.logged = progress, False

    def on_start(self, event: event.Event) -> None:
        self.progress(0, COMPILING)
        if self.progress is silent and not self.logged:
            logging.getLogger(__name__).warning(COMPILING)
            self.logged = True

    def on_end(self, event: event.Event) -> None:
        """The end of a compilation needs no message."""


def announcing_compilation(progress: Progress) -> AbstractContextManager[Any]:
    return event.install_listener("numba:compile", _Announcer(progress))
