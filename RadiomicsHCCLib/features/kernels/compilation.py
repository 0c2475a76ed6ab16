"""Compiling kernels at their first use, and keeping the machine code for later processes."""

import hashlib
import logging
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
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


def kernel(function: Function, allocates: bool = False) -> Function:
    """Compile a function with numba. Division by zero gives NaN or infinity, which extraction refuses.

    Unless it `allocates`, it is spared reference counts by numba's private option `_nrt`.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _cache_folder()
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # with nowhere to write, each process compiles for itself
        return cast(Function, numba.njit(function, **options))
    finally:
        config.CACHE_DIR = usual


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
