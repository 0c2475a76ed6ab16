"""Making the extension's own packages win over Slicer's. It loads none of them, so that it can run first."""

import os
import sys
from pathlib import Path

from RadiomicsHCCLib.worker.packages import installed_folders

PRIVATE_FOLDER = "RADIOMICS_HCC_PACKAGES"  # the variable by which Slicer's process names it


def put_first() -> None:
    """PythonSlicer puts Slicer's own paths before an inherited PYTHONPATH, so ours must be put first from within.

    Children keep this order: here `sys.executable` is the interpreter behind the launcher.
    """
    # The launcher also sets this, whatever its parent did. With it, pip's ITK would load Slicer's plug-ins and crash.
    os.environ.pop("ITK_AUTOLOAD_PATH", None)
    folders = installed_folders(Path(os.environ[PRIVATE_FOLDER]))
    sys.path[:0] = folders
    os.environ["PYTHONPATH"] = os.pathsep.join([*folders, os.environ["PYTHONPATH"]])
