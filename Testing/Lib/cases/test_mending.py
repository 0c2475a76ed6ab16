"""A damaged case is mended or refused, and nothing is lost."""

import shutil

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.cases.image_files import possible_fingerprints
from RadiomicsHCCLib.cases.open_case import open_case
from RadiomicsHCCLib.imaging.staging import fingerprint
from Testing.small_case import ball_image

DATES = {"old": "2024-01-01", "new": "2024-04-01", "other": "2024-05-01"}


@pytest.fixture
def bring(tmp_path, command):
    for seed, name in enumerate(DATES):
        (tmp_path / name).mkdir()
        for index, phase in enumerate(("arterial", "portal")):
            sitk.WriteImage(ball_image(seed=10 * seed + index), tmp_path / name / f"{phase}.nrrd")

    def run(name, how=command):
        return how("import", tmp_path / name, "--case", tmp_path / "case", "--date", DATES[name], "--modality", "mr")

    return run


@pytest.fixture
def case(bring, tmp_path, command):
    bring("old")
    bring("new")
    command("read", tmp_path / "case", "--diameter=38,50,40,62,50,40", "--accept-outline")
    command("read", tmp_path / "case", "--exam", "exam1", "--observation", "1", "--size", "12")
    return tmp_path / "case"


@pytest.fixture
def report(command):
    def run(case):
        command("report", case, "-o", case.parent / "report.txt")
        return (case.parent / "report.txt").read_text("utf-8")

    return run


def test_a_lost_record_is_rebuilt_from_the_exports_in_any_order(case, bring, report, command, refusal):
    before = report(case)
    assert "12.0 to 24.0 mm" in before
    (case / "case.json").unlink()
    assert "Import the same exports" in refusal("report", case)
    assert "not among its own" in bring("other", refusal)
    assert "Found 2 of the case's own images again" in bring("new")
    assert "refers to exam1" in refusal("report", case)
    bring("other")
    bring("old")
    assert [exam.id for exam in open_case(case).case.by_date] == ["exam1", "exam2", "exam3"]
    command("report", case, "--exam", "exam2", "-o", case.parent / "report.txt")
    assert (case.parent / "report.txt").read_text("utf-8") == before


def test_a_read_whose_image_is_lost_with_the_record_is_kept_and_not_given_another(case, bring, report, refusal):
    before, record = report(case), (case / "case.json").read_bytes()
    (case / "case.json").unlink()
    (case / "images/exam2/image4.nrrd").unlink()
    bring("old")
    bring("new")
    assert "Restore case.json from a copy" in refusal("report", case)
    (case / "case.json").write_bytes(record)
    bring("new")
    assert report(case) == before


def test_a_record_that_was_cut_short_says_how_to_mend_it(case, bring, refusal):
    (case / "case.json").write_bytes((case / "case.json").read_bytes()[:200])
    assert "move it out of the folder" in bring("old", refusal)


def test_importing_again_puts_a_missing_image_back(case, bring, report, command, refusal):
    before = report(case)
    (case / "images/exam2/image3.nrrd").unlink()
    assert "image3 are missing" in command("read", case)
    (case / "images/exam2/image4.nrrd").unlink()
    assert "Import its export" in refusal("report", case)
    assert "Put back 2" in bring("new")
    assert report(case) == before


@pytest.mark.parametrize("name", ["exam1/image1", "exam2/image4"])
def test_another_patients_image_is_refused_and_then_set_aside(case, bring, tmp_path, name, report, refusal):
    before = report(case)
    shutil.copy2(tmp_path / "other/portal.nrrd", case / f"images/{name}.nrrd")
    for step in ("read", "report"):
        assert "may be another patient's" in refusal(step, case)
    (outline,) = case.glob("reads/*/*/outlines/*")
    features = "features", case / f"images/{name}.nrrd", outline, "--preset", "mazda", "-o", tmp_path / "f.csv"
    assert "may be another patient's" in refusal(*features)
    bring("old")
    bring("new")
    assert report(case) == before
    (kept,) = (case / "set-aside").iterdir()
    assert kept.read_bytes() == (tmp_path / "other/portal.nrrd").read_bytes()


def test_a_copied_case_is_checked_again_and_opens(case, tmp_path, report):
    assert report(shutil.copytree(case, tmp_path / "copy" / "case")) == report(case)


@pytest.mark.parametrize("spacing_mm", [1.5625, 0.8125, 0.7])
def test_an_oblique_image_keeps_its_fingerprint_through_its_file(tmp_path, spacing_mm):
    for angles in np.random.default_rng(0).normal(0, 0.1, (20, 3)):
        image = sitk.Image([4] * 3, sitk.sitkInt16)
        image.SetSpacing([spacing_mm] * 3)
        image.SetDirection(sitk.Euler3DTransform((0, 0, 0), *angles).GetMatrix())
        sitk.WriteImage(image, tmp_path / "image.nrrd")
        assert fingerprint(image) in possible_fingerprints(tmp_path / "image.nrrd")
