"""The user's cache folder, and fetching wheels with pip under the user's own settings. Nothing is built or run."""

import os
import re
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress


def cache_folder() -> Path:
    """The one folder for what can be fetched or made again. `RADIOMICS_HCC_CACHE` overrides the usual place."""
    if chosen := os.environ.get("RADIOMICS_HCC_CACHE"):
        return Path(chosen).expanduser()
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / "RadiomicsHCC"
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Caches" / "RadiomicsHCC"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "RadiomicsHCC"


def download(wanted: Sequence[str], folder: Path, options: Sequence[str], progress: Progress) -> None:
    command = [sys.executable, "-X", "utf8", "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--no-input"]
    command += ["--no-cache-dir", "--disable-pip-version-check", "--retries=2", f"--dest={folder.absolute()}"]
    said: deque[str] = deque(maxlen=3)
    begun, name = 0, ""
    with subprocess.Popen(
        [*command, *options, *wanted],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"TMPDIR": str(folder.absolute())},  # so that a cancelled download leaves nothing elsewhere
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    ) as pip:
        for line in pip.stdout or ():
            if line.startswith(("Collecting ", "Processing ")) and begun < len(wanted):
                name, begun = wanted[begun].partition("=")[0], begun + 1
                progress((begun - 1) / len(wanted), f"Getting {name}")
            elif counts := re.match(r"Progress (\d+) of ([1-9]\d*)", line):
                done, size = (int(count) / 1e6 for count in counts.groups())
                progress((begun - 1 + done / size) / len(wanted), f"Getting {name} ({size:.0f} MB)")
            else:
                said.append(line.strip())
    if pip.returncode:
        raise InputError("pip could not download what is needed. It said: " + " ".join(said))
