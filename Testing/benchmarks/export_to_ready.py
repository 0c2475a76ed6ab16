"""Wall time from a real two-date CT's export to its aligned and mapped case, against release 0.2.0 in the same run.

Release 0.2.0 is taken from git's history. The two take turns, twice, and each one's faster round counts, so that
compiling and downloading do not.
"""

import io
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np

from Testing.benchmarks.measuring import data_folder
from Testing.folders import ROOT

RELEASE = "d746025"
TARGET = 3.0
ROUNDS = 2


def unpack_release(folder: Path) -> Path:
    git = subprocess.run(["git", "archive", "--format=zip", RELEASE, "RadiomicsHCCLib"], cwd=ROOT, capture_output=True)
    if git.returncode:
        raise SystemExit(f"This benchmark needs a clone whose history has {RELEASE}. {git.stderr.decode()}")
    zipfile.ZipFile(io.BytesIO(git.stdout)).extractall(folder)
    return folder


def export_to_ready(tree: Path, case: Path) -> dict[str, np.ndarray]:
    """Return the wall and the CPU seconds of each command, and of all together, with the library in `tree`."""
    commands = {
        "import": [data_folder() / "liver_ct_tace" / "two_dates.zip", "--case", case],
        "read": [case, "--align-phases", "--register"],
        "map": [case, "--yes"],
    }
    environment, seconds = os.environ | {"PYTHONPATH": str(tree), "PYTHONDONTWRITEBYTECODE": ""}, {}
    for name, arguments in commands.items():
        command, started = [sys.executable, "-m", "RadiomicsHCCLib", name, *map(str, arguments)], clocks()
        done = subprocess.run(command, cwd=tree, env=environment, capture_output=True, encoding="utf-8")
        seconds[name] = clocks() - started
        if done.returncode:
            raise SystemExit(f"{name} failed in {tree}: {done.stderr}")
    # Neither may be quick by leaving work out.
    assert len(list(case.glob("registrations/*/quality.json"))) >= 3 and list(case.glob("livers/*"))
    return seconds | {"together": np.sum([*seconds.values()], axis=0)}


def clocks() -> np.ndarray:
    times = os.times()
    return np.array([time.perf_counter(), times.children_user + times.children_system])


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        trees = unpack_release(Path(scratch, "release")), ROOT
        rounds = [
            [export_to_ready(tree, Path(scratch, f"case{turn}-{at}")) for at, tree in enumerate(trees)]
            for turn in range(ROUNDS)
        ]
    old, new = (min(own, key=lambda seconds: seconds["together"][0]) for own in zip(*rounds, strict=True))
    for name in new:
        (old_s, old_cpu_s), (now_s, cpu_s) = old[name], new[name]
        print(f"{name}: {old_s:.1f} s in 0.2.0 and {now_s:.1f} s now, {old_s / now_s:.1f} times as fast", end="")
        print(f" ({old_cpu_s:.1f} and {cpu_s:.1f} CPU seconds)")
    print(f"The target for the three together is {TARGET:g} times, here on {os.cpu_count()} cores.")
    return 0 if old["together"][0] >= TARGET * new["together"][0] else 1


if __name__ == "__main__":
    sys.exit(main())
