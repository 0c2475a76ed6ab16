"""Several registrations at once, and the processes that run elastix. The images and their shifts are made up."""

import importlib.metadata
import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import psutil
import pytest
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.cases.open_case import open_case
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration import side_by_side
from RadiomicsHCCLib.registration.elastix import RIGID, ImagePair, running_elastix
from RadiomicsHCCLib.registration.working import coarsen
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.worker.packages import Need, installing, wheels
from RadiomicsHCCLib.workflows.case import aligning
from RadiomicsHCCLib.workflows.case.importing import Overrides, import_images
from Testing.folders import ROOT

SHIFTS_MM = {"fixed": (0, 0, 0), "left": (4, 0, 0), "up": (0, 0, 7)}
SPOT = (40.0, 40.0, 40.0)


def texture(origin=(0, 0, 0), slices=32):
    noise = np.random.default_rng(0).normal(300, 300, (slices, 32, 32))
    image = sitk.GetImageFromArray(ndimage.gaussian_filter(noise, 3).astype(np.float32))
    image.SetSpacing([2.5] * 3)
    image.SetOrigin(origin)
    return image


def registered(cores, monkeypatch, **others):
    monkeypatch.setattr(side_by_side, "usable_threads", lambda: cores)
    images, found, reports = {name: texture(shift) for name, shift in SHIFTS_MM.items()} | others, {}, []
    pairs = [("fixed", name) for name in images if name != "fixed"]
    side_by_side.register_all(
        images, pairs, found.__setitem__, lambda fraction, _: reports.append((fraction, threading.get_ident()))
    )
    assert reports == sorted(reports)
    assert set(reports) >= {(1, threading.get_ident())} and len({thread for _, thread in reports}) == 1
    return {name: each.transform.TransformPoint(SPOT) for (_, name), each in found.items()}


def test_the_number_of_cores_changes_no_result(monkeypatch):
    before = psutil.Process().children()
    alone, together = registered(1, monkeypatch), registered(3, monkeypatch)
    assert alone == together
    for name in ("left", "up"):
        assert alone[name] == pytest.approx(np.add(SPOT, SHIFTS_MM[name]), abs=0.5)
    assert psutil.Process().children() == before


def test_a_case_keeps_what_was_finished_and_never_makes_it_again(tmp_path, monkeypatch):
    files = [tmp_path / f"{name}.nrrd" for name in ("portal", "arterial", "precontrast")]
    for image, path in zip((texture(), texture((4, 0, 0)), texture(slices=4)), files, strict=True):
        sitk.WriteImage(image, path)
    import_images(files, tmp_path / "case", Overrides(modality=Modality.MR))
    opened = open_case(tmp_path / "case")
    exam = opened.case.exam()
    with pytest.raises(InputError, match="10 mm thick"):
        aligning.align_phases(opened, exam)
    assert aligning.aligned_phases(opened, exam) == (1, 2)

    monkeypatch.delattr(aligning, "register_all")
    (done,) = (pair for pair in aligning.phase_pairs(exam) if aligning.stored_registration(opened, *pair))
    assert aligning.register_images(opened, *done).transform.TransformPoint(SPOT) == pytest.approx(
        (44, 40, 40), abs=0.5
    )


def test_a_process_that_dies_is_an_error_and_not_a_failed_registration():
    before = set(psutil.Process().children())
    with running_elastix() as elastix:
        (child,) = set(psutil.Process().children()) - before
        child.kill()
        with pytest.raises(InputError, match="ended unexpectedly"):
            elastix.fit(ImagePair(texture(), texture()), RIGID)


def test_elastix_ends_in_silence_when_its_parent_is_killed():
    script = """
import os
from RadiomicsHCCLib.registration.elastix import running_elastix
with running_elastix():
    os._exit(0)
"""
    # The child shares the pipe for errors, so this returns only when both have ended.
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, stderr=subprocess.PIPE, timeout=120).stderr == b""


def test_elastix_runs_on_only_the_files_that_the_worker_installs(tmp_path, monkeypatch):
    for pin in wheels.requirements(Need.REGISTRATION, wheels.this_system()):
        for file in importlib.metadata.files(pin.partition("==")[0]):
            if installing.is_unpacked(file.as_posix()) and file.locate().is_file():
                (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
                (shutil.copy if os.name == "nt" else os.symlink)(file.locate(), tmp_path / file)
    assert len(list(tmp_path.glob("itk/_*Python.*"))) == 5
    monkeypatch.syspath_prepend(tmp_path)
    with running_elastix() as elastix:
        (found,) = elastix.fit(ImagePair(texture(), texture((2, 0, 0)), texture() > 0), RIGID)
    assert found.TransformPoint(SPOT) == pytest.approx((42, 40, 40), abs=0.5)


@pytest.mark.parametrize("slices", [1, 5, 36, 37, 55])
def test_coarsening_in_slabs_equals_simpleitks_of_the_whole(slices):
    image = texture((1, 2, 3), slices)
    image.SetSpacing([1.2, 2.5, 0.8])
    image.SetDirection([0, 1, 0, 0, 0, 1, 1, 0, 0])
    found, expected = coarsen(image), sitk.BinShrink(image, [2, 1, min(3, slices)])
    assert np.array_equal(sitk.GetArrayViewFromImage(found), sitk.GetArrayViewFromImage(expected))
    assert found.GetOrigin() + found.GetSpacing() == pytest.approx(expected.GetOrigin() + expected.GetSpacing())
