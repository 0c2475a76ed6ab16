"""What a process runs on, for the self-test's diagnostic file."""

import importlib.metadata
import platform
from contextlib import suppress
from pathlib import Path

import numpy

from RadiomicsHCCLib.progress import Progress, silent

_TELLING = ("numpy", "scipy", "SimpleITK", "pydicom", "highdicom", "pip", "numba", "scikit-learn", "itk-elastix")


def inventory(progress: Progress = silent) -> str:
    versions = [f"Python {platform.python_version()}"]
    for name in _TELLING:
        with suppress(importlib.metadata.PackageNotFoundError):
            versions.append(f"{name} {importlib.metadata.version(name)}")
    return f"{', '.join(versions)}; numpy was loaded from {Path(numpy.__file__).parents[1].name}"
