"""What is done for a case before the reader asks."""

import os
import shutil

import SimpleITK as sitk

from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.cases.study import Protocol, create_study
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.registration.result import Quality, Registration, save_registration
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import case_regions, editing, preparing
from RadiomicsHCCLib.workflows.case.preparing import Task
from Testing.small_case import make_small_case


def make_case(folder):
    return make_small_case(folder, ("2024-01-01", "2024-06-01"), ("arterial", "portal"))


def tasks(opened):
    prior, exam = opened.case.by_date
    return [step.task for step in preparing.steps(opened, exam, prior)]


def test_a_failed_registration_is_not_repeated_but_a_changed_phase_needs_a_new_one(tmp_path):
    opened = make_case(tmp_path)
    assert tasks(opened) == [Task.PHASES, Task.PRIOR, Task.LIVER, Task.KERNELS]
    failed = Registration(sitk.TranslationTransform(3), Quality(ok=False))
    for moving in ("image3", "image2"):
        save_registration(failed, opened.registration_folder("image4", moving))
    assert tasks(opened) == [Task.LIVER, Task.KERNELS]
    opened = save(opened, editing.assign_phase(opened, "image4", Phase.PRECONTRAST))
    assert tasks(opened)[:2] == [Task.PHASES, Task.PRIOR]


def test_nothing_is_done_in_a_study_or_a_read_only_folder(tmp_path, monkeypatch):
    opened = make_case(tmp_path / "case")
    study = create_study(tmp_path / "study", Protocol("s", ("ann",), "bob"))
    assert tasks(open_case(shutil.copytree(opened.folder, study.case_folder("P001")))) == []
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    assert tasks(opened) == []


def test_a_prepared_liver_counts_for_nothing_until_it_is_asked_for(tmp_path, monkeypatch):
    opened, runs = make_case(tmp_path), []
    exam = opened.case.exam()
    monkeypatch.setattr(case_regions.weights, "have_weights", lambda: True)
    monkeypatch.setattr(case_regions, "find_liver", lambda image, *_: runs.append(image) or Patch.of(image > 330))
    case_regions.prepare_liver(opened, exam)
    assert case_regions.liver_file(opened, exam) is None and case_regions.liver_state(opened, exam) == []
    assert Task.LIVER not in tasks(opened)
    liver = case_regions.CaseRegions(opened).liver("image4")
    assert len(runs) == 1
    assert (sitk.GetArrayFromImage(liver) == (sitk.GetArrayFromImage(runs[0]) > 330)).all()
