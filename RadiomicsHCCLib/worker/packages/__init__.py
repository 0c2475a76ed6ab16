"""What Slicer does not bundle, and where it goes: into a folder of the extension's own, never into Slicer's.

This file loads only the standard library, since it runs before those folders are put on the path.
"""

import hashlib
from enum import Enum
from pathlib import Path


class Need(Enum):
    ANALYSIS = "analysis"
    REGISTRATION = "registration"
    LIVER = "liver"  # the network's weights, which are kept for the user and not for one Slicer


STAGES = (Need.ANALYSIS, Need.REGISTRATION)


def pins(stage: Need) -> list[str]:
    """Return a stage's requirements. Versions are exact, so that all users compute with what was tested."""
    lines = Path(__file__).with_name(f"{stage.value}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def stage_folder(stage: Need, private: Path) -> Path:
    """Return a stage's folder. It is named by its pins, so that a new release never runs on the old packages."""
    return private / f"{stage.value}-{hashlib.sha256(str(pins(stage)).encode()).hexdigest()[:6]}"


def installed_folders(private: Path) -> list[str]:
    return [str(folder) for stage in STAGES if (folder := stage_folder(stage, private)).is_dir()]
