"""What the benchmarks share."""

import compileall
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

import RadiomicsHCCLib
from Testing.folders import DATA, NO_DATA, ROOT


@dataclass(frozen=True)
class Used:
    elapsed_s: float
    megabytes: float  # the most that the process and its children held at once
    cpu_s: float


def data_folder() -> Path:
    if not DATA.is_dir():
        raise SystemExit(NO_DATA)
    return DATA


def peak_megabytes(of: int = resource.RUSAGE_SELF) -> float:
    return resource.getrusage(of).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def run_parts(*parts: Callable[[Path], None]) -> None:
    """Those that the command line names, or all. Each gets a scratch folder."""
    named = {part.__name__: part for part in parts}
    if unknown := set(sys.argv[1:]) - named.keys():
        raise SystemExit(f"There is no part {', '.join(unknown)}; choose from {', '.join(named)}.")
    for name in sys.argv[1:] or named:
        with tempfile.TemporaryDirectory() as scratch:
            named[name](Path(scratch))


def run_measured(*arguments: object, module: str = "RadiomicsHCCLib") -> Used:
    return python_measured("-m", module, *arguments)


def python_measured(*arguments: object, folder: Path | None = None) -> Used:
    """Run Python with these arguments, in `folder` if one is given."""
    compileall.compile_dir(Path(RadiomicsHCCLib.__file__).parent, quiet=1)  # as pip does when it installs
    command, peak = [sys.executable, *map(str, arguments)], 0
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), *filter(None, [os.getenv("PYTHONPATH")])])}
    with tempfile.TemporaryFile() as errors:
        started, before = time.perf_counter(), os.times()
        process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=errors)
        for tick in count():
            with suppress(psutil.NoSuchProcess):
                if tick % 20 == 0:  # listing them is slow, and would take a core from what is being timed
                    family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            with suppress(psutil.TimeoutExpired):
                status = process.wait(0.03)
                break
        elapsed_s, after = time.perf_counter() - started, os.times()
        errors.seek(0)
        assert status == 0, f"{command} failed: {errors.read().decode(errors='replace')[-2000:]}"
    return Used(elapsed_s, peak / 1e6, sum(after[2:4]) - sum(before[2:4]))
