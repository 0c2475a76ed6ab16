"""Asking for files and folders. A cancelled dialog gives nothing."""

from pathlib import Path
from typing import Any

import qt


def _path(chosen: str) -> Path | None:
    return Path(chosen) if chosen else None


def folder(parent: Any, caption: str) -> Path | None:
    return _path(qt.QFileDialog.getExistingDirectory(parent, caption))


def fileToOpen(parent: Any, caption: str, kinds: str) -> Path | None:
    return _path(qt.QFileDialog.getOpenFileName(parent, caption, "", kinds))


def filesToOpen(parent: Any, caption: str, kinds: str) -> list[Path]:
    return [Path(chosen) for chosen in qt.QFileDialog.getOpenFileNames(parent, caption, "", kinds)]


def fileToSave(parent: Any, caption: str, suggested: Path, kinds: str) -> Path | None:
    return _path(qt.QFileDialog.getSaveFileName(parent, caption, str(suggested), kinds))
