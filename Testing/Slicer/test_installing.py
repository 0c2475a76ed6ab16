"""The question before a download, and what follows each answer. test_archive.py installs for real."""

import os
import socket
from functools import partial

import pytest
import slicer

from RadiomicsHCCLib.worker import packages
from RadiomicsHCCLib.worker.packages import Need
from Testing.Slicer import worker_jobs


@pytest.fixture
def private(user, small, monkeypatch, tmp_path):
    """With nothing installed, on the Report tab."""
    monkeypatch.setattr(slicer.app, "extensionsInstallPath", str(tmp_path / "Extensions-0"))
    small()
    user.tab("Report")
    return tmp_path / "RadiomicsHCC-packages-0"


def ask_for_the_page(user, tmp_path):
    user.answerDialog(tmp_path / "report.html")
    user.click("saveHtmlButton")
    assert "a download of about 160 MB" in user.message


def folders_in(private):
    return [path for path in private.glob("*") if path.is_dir()]


def test_nothing_is_installed_without_consent(user, private, tmp_path):
    ask_for_the_page(user, tmp_path)
    user.click("noButton")
    assert not private.exists() and not (tmp_path / "report.html").exists()


def test_a_folder_without_the_wheels_is_named_and_leaves_nothing(user, private, tmp_path):
    ask_for_the_page(user, tmp_path)
    (tmp_path / "stick").mkdir()
    user.answerDialog(tmp_path / "stick")
    user.click("otherButton")
    assert "stick lacks some of what `radiomics-hcc download-packages" in user.message
    assert folders_in(private) == [] and not (tmp_path / "report.html").exists()


def test_a_cancelled_download_leaves_nothing_and_is_asked_for_again(user, private, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent_index:
        for name in [each for each in os.environ if each.startswith("PIP_") or each.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{silent_index.getsockname()[1]}/simple")
        user.session.jobs.stopWorker()
        ask_for_the_page(user, tmp_path)
        user.click("yesButton", wait=False)
        silent_index.setblocking(False)
        requests = []

        def pip_is_waiting():
            try:
                requests.append(silent_index.accept()[0])
            except BlockingIOError:
                return False
            return True

        user.wait(pip_is_waiting)
        assert folders_in(private)
        user.click("cancelButton")
        requests[0].close()
    assert folders_in(private) == []
    ask_for_the_page(user, tmp_path)


def test_a_running_worker_finds_what_another_module_has_installed_before_slicers_own(user, private):
    folder = packages.stage_folder(Need.REGISTRATION, private)
    (folder / "PIL").mkdir(parents=True)
    (folder / "PIL" / "__init__.py").touch()
    found = []
    user.session.run(partial(worker_jobs.where_it_and_its_child_find, "PIL"), found.extend)
    user.wait()
    assert found == [str(folder / "PIL" / "__init__.py")] * 2
