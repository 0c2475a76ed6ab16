"""`make test-desktop SLICER=…`: the installed archive in desktop Slicer, by real mouse and keyboard events."""

import os
import shutil
from pathlib import Path

import pytest

from Testing.desktop.application import Application
from Testing.desktop.user import User


@pytest.fixture(scope="session")
def app(tmp_path_factory):
    if not os.environ.get("SLICER"):
        pytest.skip("Set SLICER to the launcher of a desktop Slicer.")
    app = Application(Path(os.environ["SLICER"]), tmp_path_factory.mktemp("desktop"))
    try:
        User(app).install()
        yield app
    finally:
        app.close()
        shutil.rmtree(app.launcher.parent)  # gigabytes


@pytest.fixture
def start(app, request):
    """Each test has a Slicer of its own. Its last screen is kept beside the log."""

    def start(title="HCC Reader", screen=(1920, 1080), **variables):
        app.use_screen(screen)
        app.start(**variables)
        user = User(app)
        user.go_to(title)
        return user

    yield start
    app.screenshot().save(app.folder / f"{request.node.name}.png")


@pytest.fixture
def user(start):
    return start()
