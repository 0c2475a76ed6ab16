"""What the modules remember between runs of Slicer."""

from pathlib import Path

import qt

from RadiomicsHCCWidgets.scene import desktop

STUDY_TO_READ = "StudyToRead"  # how HCC Study hands its folder to the HCC Reader


def setting(name: str, default: str) -> str:
    return str(qt.QSettings().value(f"RadiomicsHCC/{name}", default))


def remember(name: str, value: str) -> None:
    qt.QSettings().setValue(f"RadiomicsHCC/{name}", value)


def preparesInBackground() -> bool:
    return setting("Prepare", "yes") == "yes"


def casesFolder() -> Path:
    return Path(setting("CasesFolder", str(desktop.defaultCasesFolder())))


def modelsFolder() -> Path:
    return casesFolder() / "models"
