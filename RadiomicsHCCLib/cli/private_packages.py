"""Making the extension's own packages win over Slicer's. It loads none of them, so that it can run first."""

import os
import shutil
import sys
from pathlib import Path


def put_first(folders: list[str]) -> None:
    # PythonSlicer puts Slicer's own paths before an inherited PYTHONPATH, so ours must be put first from within.
    sys.path[:0] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join([*folders, os.environ.get("PYTHONPATH", "")]).strip(os.pathsep)
    # For the same reason, children start with the interpreter behind it (CMake/SlicerBlockInstallPython.cmake).
    sys.executable = shutil.which("python-real", path=Path(sys.executable).parent) or sys.executable
