"""Jobs for testing the worker itself."""

import importlib.util
import os
import subprocess
import sys
import time


def process_id(progress):
    return os.getpid()


def wait_for(path, progress):
    progress(0.4, "Waiting")
    while not path.exists():
        time.sleep(0.02)
    return "late"


def where_it_and_its_child_find(name, progress):
    code = f"import importlib.util; print(importlib.util.find_spec('{name}').origin)"
    return importlib.util.find_spec(name).origin, subprocess.check_output(
        [sys.executable, "-c", code], text=True
    ).strip()


def variable(name, progress):
    return os.environ.get(name)


def never_import(sources, folder, overrides, progress):
    wait_for(folder / "never", progress)


def stage_and_hang(sources, folder, overrides, progress):
    from RadiomicsHCCLib.workflows.case import importing

    def read_sources(sources, staging, *_):
        staging.mkdir()
        (staging / "staged.nrrd").touch()
        wait_for(folder / "never", progress)

    importing.read_sources = read_sources
    importing.import_images(sources, folder, overrides, progress)


def import_when_told(go, sources, folder, overrides, progress):
    from RadiomicsHCCLib.workflows.case.importing import import_images

    wait_for(go, progress)
    return import_images(sources, folder, overrides, progress)


def register_when_told(signals, folder, progress):
    import SimpleITK as sitk

    from RadiomicsHCCLib.registration.result import Quality, Registration, save_registration

    (signals / f"started.{os.getpid()}").touch()
    wait_for(signals / "go", progress)
    save_registration(Registration(sitk.TranslationTransform(3, (0.0, 0.0, 6.0)), Quality(ok=True)), folder)
