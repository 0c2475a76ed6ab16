"""Tiny packages in place of the real ones, for tests of installing."""

import zipfile

from RadiomicsHCCLib.worker import packages
from RadiomicsHCCLib.worker.packages import wheels


def write_wheel(folder, name):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        archive.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{name}-1.dist-info/RECORD", "")


def pin(monkeypatch, *lines):
    for module in (packages, wheels):
        monkeypatch.setattr(module, "pins", lambda stage: list(lines))
