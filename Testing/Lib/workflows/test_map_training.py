"""From tiny pairs of exams to a map's model. The slow tests do the same on whole phantoms, with real registration."""

import datetime
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.cases.study import Exclusion, Protocol, create_study
from RadiomicsHCCLib.criteria.answers import Status
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.geometry import mask_points
from RadiomicsHCCLib.models import heat
from RadiomicsHCCLib.registration.result import Quality, Registration, save_registration
from RadiomicsHCCLib.terms import Agent, Modality
from RadiomicsHCCLib.workflows.case import case_regions, editing, outlining
from RadiomicsHCCLib.workflows.case.case_regions import CaseRegions, CaseRoi
from RadiomicsHCCLib.workflows.case.importing import Overrides, import_images
from RadiomicsHCCLib.workflows.cohort import prediagnostic
from Testing.commands import status_in_this_process

SHAPE, VOXEL_MM = (36, 40, 48), 2.0
HIDDEN_AT = (30.0, 40.0, 36.0)
SHIFT_MM = np.array([12.0, -8.0, 4.0])  # of the patient, from the earlier exam to the later
LESION_NOISE = 9
PARAMETERS = "setting: {binWidth: 5}\nimageType: {Original: {}}\nfeatureClass: {firstorder: [Mean, Variance]}\n"


def ball(centre, radius_mm=9):
    return np.linalg.norm(np.moveaxis(np.indices(SHAPE)[::-1], 0, -1) * VOXEL_MM - centre, axis=-1) <= radius_mm


def image(voxels, origin=(0, 0, 0)):
    made = sitk.GetImageFromArray(voxels.astype(np.int16))
    made.SetSpacing([VOXEL_MM] * 3)
    made.SetOrigin(tuple(map(float, origin)))
    return made


def store_registration(opened, shift_mm):
    earlier, later = (exam.reference_image.id for exam in opened.case.by_date)
    registration = Registration(sitk.TranslationTransform(3, (-shift_mm).tolist()), Quality(True))
    save_registration(registration, opened.registration_folder(later, earlier))


def make_pair(folder, seed, hidden_at=HIDDEN_AT, noise=2):
    """The earlier exam is mottled where the later one has a proven HCC."""
    rng, spot = np.random.default_rng(seed), ball(hidden_at)
    anatomy = 400 + 60 * ndimage.gaussian_filter(rng.normal(size=SHAPE), 1.5)
    before = anatomy + rng.normal(size=SHAPE) * np.where(spot, LESION_NOISE, noise)
    for month, each in ((1, image(before)), (6, image(anatomy + 150 * spot, SHIFT_MM))):
        with tempfile.TemporaryDirectory() as export:
            sitk.WriteImage(each, Path(export) / "arterial.nrrd")
            stated = Overrides(datetime.date(2024, month, 1), Modality.MR, Patient(f"S{seed}", f"Small^{seed}"))
            import_images([Path(export)], folder, stated)
    unread = opened = open_case(folder)
    earlier, later = opened.case.by_date
    for exam in (earlier, later):
        opened = editing.correct_exam(opened, exam.id, agent=Agent.EXTRACELLULAR)
    liver = image(np.pad(np.ones(np.subtract(SHAPE, 4)), 2)) > 0
    opened = case_regions.store_liver(opened, earlier.reference_image.id, liver)
    opened, number = editing.add_observation(opened, later.id)
    outline = outlining.store_outline(opened, number, later.reference_image.id, image(spot, SHIFT_MM) > 0)
    opened = outlining.accept_outline(outlining.attach(opened, number, outline), number, later.id)
    opened = editing.answer(opened, number, later.id, status=Status.PROVEN_MALIGNANT, pathology_is_hcc=True)
    store_registration(opened, SHIFT_MM)
    return save(unread, opened)


def test_a_lesion_is_propagated_back_only_by_a_registration_that_fits(tmp_path):
    opened = make_pair(tmp_path / "case", 0)
    earlier, later = opened.case.by_date
    lesion = CaseRoi(later.reference_image.id, image(ball(HIDDEN_AT), SHIFT_MM) > 0)
    found = prediagnostic.propagate_back(CaseRegions(opened), lesion, earlier)
    assert found.image_id == earlier.reference_image.id
    assert mask_points(found.mask).mean(axis=0) == pytest.approx(HIDDEN_AT, abs=0.5)
    assert len(mask_points(found.mask)) == pytest.approx(ball(HIDDEN_AT).sum(), rel=0.05)
    store_registration(opened, -SHIFT_MM)
    with pytest.raises(InputError, match="anatomy around this lesion"):
        prediagnostic.propagate_back(CaseRegions(opened), lesion, earlier)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Seven patients in a study, which excludes the last one's lesion."""
    folder = tmp_path_factory.mktemp("maps")
    protocol = Protocol("maps", ("reader1",), "adjudicator", exclusions=(Exclusion("P007", "motion", 1),))
    cases = create_study(folder / "study", protocol).folder / "cases"
    cases.mkdir(exist_ok=True)
    for seed in range(1, 8):
        make_pair(folder / "case", seed).folder.rename(cases / f"P{seed:03d}")
    (folder / "two.yaml").write_text(PARAMETERS)
    options = ["--params", folder / "two.yaml", "--phases", "arterial", "--jobs", "1", "-o", folder / "out"]
    assert status_in_this_process("train-map", cases, *options) == 0
    return folder / "out"


def test_train_map_finds_the_lesions_of_unseen_patients_and_leaves_out_an_excluded_one(trained):
    search = json.loads((trained / "metrics.json").read_bytes())["search"]
    assert (search["livers"], search["lesions"], search["in_top_three"]) == (6, 6, 1)
    assert set(pd.read_csv(trained / "predictions.csv")["case"]) == {f"P{seed:03d}" for seed in range(1, 7)}


def test_a_models_map_puts_a_new_patients_hidden_lesion_first(trained, tmp_path, command, refusal):
    elsewhere, model = (64.0, 30.0, 28.0), trained / "model.json"
    case = make_pair(tmp_path / "case", 8, elsewhere).folder
    found = json.loads(command("map", case, "--exam", "exam1", "--model", model, "--jobs", "1", "--json"))
    first = found["spots"][0]
    assert np.linalg.norm(np.subtract(first["centre"], elsewhere)) < 9 and first["score"] > found["threshold"]
    assert "trained on a map's windows" in refusal("predict", model, case)


def test_a_lesion_at_the_capsule_is_found_and_a_noisier_liver_is_scored_against_itself(trained, tmp_path, command):
    at_capsule, model, output = (12.0, 40.0, 36.0), trained / "model.json", tmp_path / "map.nrrd"
    case = make_pair(tmp_path / "case", 9, at_capsule, noise=4).folder
    found = json.loads(command("map", case, "--exam", "exam1", "--model", model, "--jobs", 1, "--json", "-o", output))
    first, scores = found["spots"][0], sitk.GetArrayFromImage(sitk.ReadImage(output))
    assert np.linalg.norm(np.subtract(first["centre"], at_capsule)) < 9 and found["covered"] > 0.9
    assert first["score"] > found["threshold"] > 0.01 > np.median(scores[scores > 0])


def test_a_model_of_0_2_0_stays_off_the_capsule_and_keeps_the_scale_of_its_threshold(trained, tmp_path, command):
    content = json.loads((trained / "model.json").read_bytes()) | {"format_version": 1}
    del content["search"]["whole_liver"]
    (old := tmp_path / "old.json").write_text(json.dumps(content))

    def typical_score(noise):
        case, output = make_pair(tmp_path / f"case{noise}", 9, noise=noise).folder, tmp_path / f"{noise}.nrrd"
        found = json.loads(command("map", case, "--exam", "exam1", "--model", old, "--jobs", 1, "--json", "-o", output))
        # A rim of 5 mm is a third of this liver, and a window reaches 4 mm back into it.
        assert found["covered"] < 0.9
        scores = sitk.GetArrayFromImage(sitk.ReadImage(output))
        return np.median(scores[scores > 0])

    assert typical_score(4) > 2 * typical_score(2)


@pytest.mark.parametrize(("noise", "is_blind"), [(2, False), (LESION_NOISE, True)])
def test_a_map_says_so_when_the_whole_liver_looks_like_a_lesion(trained, tmp_path, command, noise, is_blind):
    case = make_pair(tmp_path / "case", 9, noise=noise).folder
    printed = command("map", case, "--exam", "exam1", "--model", trained / "model.json", "--jobs", 1)
    assert ("a lack of spots means nothing" in printed) == is_blind
    assert "highest spots are listed" not in printed


def test_a_map_says_so_when_more_spots_may_reach_the_threshold_than_it_lists(trained, tmp_path, command, monkeypatch):
    monkeypatch.setattr(heat, "MOST_SPOTS", 1)
    case = make_pair(tmp_path / "case", 9).folder
    assert "highest spots are" in command(
        "map", case, "--exam", "exam1", "--model", trained / "model.json", "--jobs", 1
    )
