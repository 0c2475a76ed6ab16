"""The first look at an export, and the work that is done unasked."""

import os
import shutil
from functools import partial

import pytest
from PySide6.QtCore import Qt

from RadiomicsHCCLib.cases.open_case import open_case
from RadiomicsHCCLib.worker import needs, packages
from RadiomicsHCCLib.worker.packages import installing
from RadiomicsHCCLib.workflows.case import importing, preparing
from RadiomicsHCCLib.workflows.case.preparing import Step, Task
from Testing.host.user import User
from Testing.Lib.imaging.exports import noise, series, write
from Testing.Slicer import worker_jobs
from Testing.Slicer.test_safety import is_running
from Testing.small_case import BALL, make_small_case

DATES = ("2024-01-01", "2024-06-01")
MIDDLE = (50.0, 50.0, 40.0)


@pytest.fixture
def user(tmp_path):
    user = User(tmp_path / "cases", prepares=True)
    yield user
    user.leave()


@pytest.fixture
def held(user, small, tmp_path, monkeypatch):
    """Opens a case whose one step shifts the arterial phase by 6 mm once `go` exists. Returns its process."""

    def steps(opened, exam, prior):
        arterial, portal = (image.id for image in exam.images)
        work = partial(worker_jobs.register_when_told, tmp_path, opened.registration_folder(portal, arterial))
        return (
            [Step(Task.PHASES, (opened.folder,), frozenset({exam.id}), work)] if opened.folder.name == "small" else []
        )

    monkeypatch.setattr(preparing, "steps", steps)
    small(phases=("arterial", "portal"))
    user.wait(lambda: starts(tmp_path))
    return starts(tmp_path)[0]


def starts(folder):
    return [int(path.suffix[1:]) for path in folder.glob("started.*")]


def finish(user):
    user.wait(lambda: user.session.step is None and not user.session.jobs.busy)


def arterial_shift_mm(user):
    return user.world("arterial", MIDDLE)[2] - MIDDLE[2]


def test_pictures_without_phases_stand_in_for_the_views_until_the_import_ends(user, phantom_export, monkeypatch):
    monkeypatch.setattr(importing, "import_images", worker_jobs.never_import)
    user.answerDialog(phantom_export)
    user.click("folderButton", wait=False)
    user.wait(lambda: user.named("firstLookPicture").isVisible())
    assert "A first look" in user.reads("firstLookLabel")
    assert not user.session.isOpen and not user.app.layouts.viewport().visible
    user.click("cancelButton")
    assert not user.sees("firstLookPicture") and user.app.layouts.viewport().visible
    assert user.named("firstLookLabel").text() == ""


def test_the_reader_works_meanwhile_and_the_result_waits_for_the_pointer_to_leave(user, held, tmp_path):
    assert user.reads("preparationLabel") == "Aligning the phases…"
    assert not user.sees("cancelButton")
    if hasattr(os, "getpriority"):
        assert os.getpriority(os.PRIO_PROCESS, held) > os.getpriority(os.PRIO_PROCESS, 0)
    user.click("newButton")
    user.drawCaliper("portal", *BALL)
    assert user.session.sighting.outline is not None
    user.click("cirrhosis_yes")
    before, undoing = open_case(tmp_path / "small"), user.named("undoButton").toolTip()
    user.scrollTo("portal", (50.0, 50.0, 60.0))
    views = user.view("portal").parentWidget()
    views.setAttribute(Qt.WA_UnderMouse, True)

    (tmp_path / "go").touch()
    finish(user)
    assert starts(tmp_path) == [held]
    assert arterial_shift_mm(user) == 0
    assert user.reads("preparationLabel") == "Lines up when you point away."

    views.setAttribute(Qt.WA_UnderMouse, False)
    user.wait(lambda: not user.reads("preparationLabel"))
    assert arterial_shift_mm(user) == pytest.approx(-6)
    assert user.view("portal").node.GetSliceOffset() == pytest.approx(60)
    assert (open_case(tmp_path / "small"), user.named("undoButton").toolTip()) == (before, undoing)
    assert user.message == ""


def test_a_job_that_needs_the_step_joins_it(user, held, tmp_path):
    user.click("alignButton", wait=False)
    user.wait(lambda: user.named("progressRow").isVisible())
    (tmp_path / "go").touch()
    finish(user)
    assert is_running(held) and starts(tmp_path) == [held]
    assert arterial_shift_mm(user) == pytest.approx(-6)


def test_another_long_job_goes_first_and_the_step_starts_again(user, held, tmp_path, monkeypatch):
    monkeypatch.setitem(needs._BUILDS_ON, worker_jobs.process_id, {Task.LIVER})
    found = []
    user.session.run(partial(worker_jobs.process_id), found.append)
    user.wait(lambda: len(starts(tmp_path)) == 2)
    assert not is_running(held) and set(starts(tmp_path)) == {held, *found}


@pytest.mark.parametrize("ending", ["another case", "switching it off", "reloading the module"])
def test_the_work_stops(user, held, tmp_path, ending):
    if ending == "another case":
        make_small_case(tmp_path / "other", phases=("arterial", "portal"))
        user.open(tmp_path / "other")
    elif ending == "switching it off":
        user.click("prepareCheck")
    else:
        user.reloadModule()
    assert not is_running(held)
    assert user.session.step is None


def test_a_failure_is_told_quietly_and_not_tried_again(user, held, tmp_path):
    (tmp_path / "small" / "registrations").touch()
    (tmp_path / "go").touch()
    finish(user)
    assert user.reads("preparationLabel") == "Not all could be prepared."
    assert user.message == ""
    user.open(tmp_path / "small")
    assert user.session.step is None


def test_nothing_is_started_or_asked_without_its_packages(user, small):
    from RadiomicsHCCWidgets.scene import desktop

    for folder in packages.installed_folders(desktop.privatePackagesFolder()):
        shutil.rmtree(folder)
    small(dates=DATES)
    assert user.session.step is None
    assert (user.message, user.reads("preparationLabel")) == ("", "")


def outline_meanwhile(user):
    user.click("newButton", wait=False)
    user.drawCaliper("portal", *BALL, wait=False)
    user.wait(lambda: user.session.sighting.outline)


def test_an_outline_does_not_wait_for_a_download(user, small, monkeypatch):
    monkeypatch.setattr(installing, "missing", lambda wanted, private: list(wanted))
    monkeypatch.setattr(installing, "install", worker_jobs.never_import)
    small(phases=("arterial", "portal"))
    user.click("alignButton")
    user.click("yesButton", wait=False)
    outline_meanwhile(user)


def test_the_reader_goes_on_while_a_later_exam_is_added_and_stays_where_they_were(user, small, tmp_path, monkeypatch):
    user.click("prepareCheck")
    small(phases=("arterial", "portal"), dates=("2020-01-01",))
    write(tmp_path / "later", series(noise(1), name="portal", PatientID="S1", PatientName="Small^Case"))
    monkeypatch.setattr(importing, "import_images", partial(worker_jobs.import_when_told, tmp_path / "go"))
    user.click("addCheck")
    user.answerDialog(tmp_path / "later")
    user.click("folderButton", wait=False)
    user.wait(lambda: user.named("firstLookPicture").isVisible())
    outline_meanwhile(user)
    assert not user.named("firstLookPicture").isVisible()

    (tmp_path / "go").touch()
    user.wait()
    assert user.message.startswith("The images were added.")
    assert user.session.opened == open_case(tmp_path / "small") and len(user.session.opened.case.exams) == 2
    assert (user.session.exam.date.year, user.session.number) == (2020, 1)
    assert user.sees("usualButton") and not user.named("addCheck").isChecked()


def test_a_cancelled_exam_leaves_no_images_in_the_case(user, small, tmp_path, monkeypatch):
    user.click("prepareCheck")
    folder = small(phases=("portal",))
    before = set(folder.rglob("*"))
    monkeypatch.setattr(importing, "import_images", worker_jobs.stage_and_hang)
    user.click("addCheck")
    user.answerDialog([tmp_path / "another patient.zip"])
    user.click("filesButton", wait=False)
    user.wait(lambda: list(folder.rglob("staged.nrrd")))
    user.click("cancelButton")
    assert set(folder.rglob("*")) == before
