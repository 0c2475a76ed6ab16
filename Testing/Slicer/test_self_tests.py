"""What a self-test's file says when it fails. test_archive.py runs all three to their end."""

from pathlib import Path, PureWindowsPath

import pytest
import slicer
from PySide6 import QtCore

from RadiomicsHCCLib.errors import InputError
from Testing.host.user import ULTRASOUND
from Testing.small_case import make_small_case


def record(user, module):
    return (user.app.home / "Documents" / f"{module} self-test.txt").read_text()


def test_a_failure_names_its_step_and_its_place(user, monkeypatch):
    user.switchTo(ULTRASOUND)
    user.reloadModule()
    monkeypatch.setattr(user.module.panel.scene, "showOverlay", None)
    settings = {key: QtCore.QSettings().value(key) for key in QtCore.QSettings().allKeys()}
    with pytest.raises(AssertionError, match=r"failed at: Open the simulated RF\. Please send .*self-test\.txt"):
        slicer.selfTests["RadiomicsHCCUltrasound"]()
    text = record(user, "RadiomicsHCCUltrasound")
    for expected in ("Slicer 5.12", "passed  Start the worker", "FAILED  Open the", "in _showOverlay", "not callable"):
        assert expected in text
    assert "self-test passed" not in text
    assert settings == {key: QtCore.QSettings().value(key) for key in QtCore.QSettings().allKeys()}


@pytest.mark.parametrize("when", ["while their case closes", "in the list of cases"])
def test_the_file_names_no_patient(user, tmp_path, monkeypatch, when):
    make_small_case(folder := tmp_path / "cases" / "Secretname", name="Secretname^Sam")
    user.open(folder)

    message = "Secretname^Sam" if when == "while their case closes" else f"{folder} is damaged."

    def fail(*_):
        monkeypatch.undo()
        raise InputError(message)

    monkeypatch.setattr(user.session, "flush" if when == "while their case closes" else "run", fail)
    with pytest.raises(AssertionError) as failure:
        slicer.selfTests["RadiomicsHCC"]()
    text = record(user, "RadiomicsHCC")
    assert "InputError: (withheld)" in text
    assert "Secretname" not in text + str(failure.value)


def test_an_error_of_another_module_is_placed_but_not_quoted(user, monkeypatch):
    user.switchTo(ULTRASOUND)
    message = "Secretname^Sam"

    def other_module():
        raise KeyError(message)

    monkeypatch.setattr(user.session, "run", lambda *_: QtCore.QTimer.singleShot(0, other_module))
    with pytest.raises(AssertionError):
        slicer.selfTests["RadiomicsHCCUltrasound"]()
    text = record(user, "RadiomicsHCCUltrasound")
    assert "in other_module" in text and "Secretname" not in text


def test_a_panel_that_cannot_be_built_leaves_its_cause_but_not_the_users_name(user, monkeypatch):
    message = r"no icon in C:/Users/jdoe/a, c:\users\jdoe\b or 'C:\\Users\\jdoe\\c'"

    def fail(*_):
        raise TypeError(message)

    monkeypatch.setattr("RadiomicsHCCWidgets.reader.readerPanel.Viewer", fail)
    monkeypatch.setattr(Path, "home", lambda: PureWindowsPath("C:/Users/jdoe"))
    for _ in range(2):
        user.reloadModule()
    with pytest.raises(AssertionError, match="Open the module"):
        slicer.selfTests["RadiomicsHCC"]()
    text = record(user, "RadiomicsHCC")
    assert "TypeError: no icon in ~/a" in text and "jdoe" not in text
    user.uncaught.clear()
