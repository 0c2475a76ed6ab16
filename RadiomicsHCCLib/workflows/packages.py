"""The packages that Slicer does not bundle. They go into a folder of the extension's own, never into Slicer's."""

import importlib.metadata
import json
import platform
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, silent

# Arrays and images pass between Slicer's process and the worker, so both keep Slicer's versions of these.
_KEEP_AS_BUNDLED = ("numpy", "scipy", "SimpleITK")
# The last numba with a wheel for it needs an older numpy than Slicer's, which the worker then gets for itself.
_INTEL_MAC = sys.platform == "darwin" and platform.machine() == "x86_64"


class Need(Enum):
    REPORT = "jinja2", ">=3.1", "The HTML report needs Jinja2 (under 1 MB)."
    FEATURES = (
        "numba",
        "==0.62.1" if _INTEL_MAC else ">=0.62",
        "Radiomics needs numba, PyWavelets and ruamel.yaml (about 70 MB).",
        ("PyWavelets", "ruamel.yaml"),
    )
    RF_FILES = "h5py", ">=3.11", "MATLAB and Clarius files need h5py and lzallright (about 5 MB).", ("lzallright",)
    WORKBOOKS = "openpyxl", ">=3.1", "Excel files need openpyxl (under 1 MB)."
    STUDIES = (
        "scikit-learn",
        ">=1.6",
        "Training and statistics need scikit-learn, statsmodels, pandas and matplotlib (about 60 MB).",
        ("statsmodels", "pandas", "matplotlib"),
    )
    REGISTRATION = "itk-elastix", ">=0.21", "Registration needs ITK and elastix (about 250 MB; 1.5 GB on disk)."

    def __init__(self, distribution: str, versions: str, explanation: str, companions: tuple[str, ...] = ()) -> None:
        self.companions = companions
        self.distribution, self.requirement, self.explanation = distribution, distribution + versions, explanation


def installed_folders(private: Path) -> list[str]:
    return [str(folder) for need in Need if (folder := private / need.distribution).is_dir()]


def missing(needs: Iterable[Need], private: Path) -> list[Need]:
    path = [*installed_folders(private), *sys.path]
    return [
        need
        for need in needs
        if not all(
            any(importlib.metadata.distributions(name=name, path=path))
            for name in (need.distribution, *need.companions)
        )
    ]


def install(needs: Sequence[Need], private: Path, progress: Progress = silent) -> None:
    """Each need appears whole, by a rename, or not at all."""
    private.mkdir(parents=True, exist_ok=True)
    for leftover in private.glob(".installing-*"):
        shutil.rmtree(leftover, ignore_errors=True)
    for index, need in enumerate(needs):
        with tempfile.TemporaryDirectory(prefix=".installing-", dir=private, ignore_cleanup_errors=True) as name:
            scratch = Path(name)
            progress(index / len(needs), f"Downloading {need.distribution}")
            wanted = _resolve(need, scratch)
            progress((index + 0.6) / len(needs), f"Installing {need.distribution}")
            _pip(need, "--no-deps", "--target", str(scratch / "packages"), *wanted)
            (scratch / "packages").rename(private / need.distribution)


def _resolve(need: Need, scratch: Path) -> list[str]:
    """What this Python lacks. With --target alone, pip would fetch second copies of all that Slicer bundles."""
    constraints, report = scratch / "constraints.txt", scratch / "report.json"
    kept = [name for name in _KEEP_AS_BUNDLED if not (name == "numpy" and _INTEL_MAC and need is Need.FEATURES)]
    constraints.write_text("\n".join(f"{name}=={importlib.metadata.version(name)}" for name in kept))
    _pip(
        need, "--dry-run", "--constraint", str(constraints), "--report", str(report), need.requirement, *need.companions
    )
    found = [item["metadata"] for item in json.loads(report.read_bytes())["install"]]
    return [f"{each['name']}=={each['version']}" for each in found]


def _pip(need: Need, *arguments: str) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-input", "--quiet", "--prefer-binary", *arguments],
        capture_output=True,
        text=True,
        errors="replace",
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    if done.returncode:
        said = "\n".join(done.stderr.strip().splitlines()[-6:])
        raise InputError(f"{need.distribution} could not be installed. {need.explanation} pip said:\n{said}")
