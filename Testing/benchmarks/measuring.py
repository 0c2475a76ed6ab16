"""What the benchmarks share."""

import compileall
import os
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import psutil

import RadiomicsHCCLib


@dataclass(frozen=True)
class Used:
    elapsed_s: float
    megabytes: float  # the most that the process and its children held at once


def data_folder() -> Path:
    return Path(os.environ["RADIOMICS_HCC_TEST_DATA"])


def run_measured(*arguments: object, module: str = "RadiomicsHCCLib") -> Used:
    compileall.compile_dir(Path(RadiomicsHCCLib.__file__).parent, quiet=1)  # as pip does when it installs
    started, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, "-m", module, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    for tick in count():
        with suppress(psutil.NoSuchProcess):
            if tick % 10 == 0:  # listing them is slow, and would take a core from what is being timed
                family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_info().rss for each in family))
        with suppress(psutil.TimeoutExpired):
            status = process.wait(0.1)
            break
    assert status == 0, arguments
    return Used(time.perf_counter() - started, peak / 1e6)
