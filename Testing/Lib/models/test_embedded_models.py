import math

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.intake import read_image
from RadiomicsHCCLib.models.catalogue import embedded_models
from RadiomicsHCCLib.models.outline_changes import small_changes
from RadiomicsHCCLib.models.scoring import score
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from scripts import train_embedded_models as training
from Testing.benchmarks.embedded_models import outline_effects
from Testing.Lib.models.one_scan import predict
from Testing.shapes import ball

PORTAL, DELAYED = embedded_models()


@pytest.fixture(scope="module")
def tumors(shared_data):
    return training.read_tumors(shared_data / "tables" / "hcc_vs_cholangiocarcinoma" / "radiomiques_global.xlsx")


@pytest.fixture(scope="module")
def real_lesion(shared_data):
    image = read_image(shared_data / "liver_mr_hcc" / "dicom")[0][80:190, 210:320, 22:60]
    return image, outline_lesion(image, (-101.0, 26.0, -32.3), (-62.2, 26.0, -32.3))


def test_tumors_that_share_images_are_one_patient(tumors):
    patient = tumors.groupby(["classe_name", "patient_num"])["patient"].first()
    assert patient["Mixtes", 1] == patient["CHC", 210]
    assert (len(patient), patient.nunique()) == (147, 146)


@pytest.mark.parametrize(("code", "model"), [("PORT", PORTAL), ("TARD", DELAYED)])
def test_shipped_file_predicts_as_a_fresh_fit_does(tumors, code, model):
    rows = tumors[tumors["temps_inj"] == code]
    x = training.inputs(rows, training.INTENSITY)
    expected = training.fit(x, rows["hcc"].to_numpy()).predict_proba(x)[:, 1]
    assert [score(model, row).probability for row in rows.to_dict("records")] == pytest.approx(expected, abs=1e-6)


def test_validation_finds_nothing_in_shuffled_labels(tumors, monkeypatch):
    monkeypatch.setattr(training, "REPEATS", 2)
    rows = tumors[tumors["temps_inj"] == "PORT"]
    auc = training.cross_validated_auc(rows.assign(hcc=np.random.default_rng(0).permutation(rows["hcc"])))
    assert auc.low < 0.5 < auc.high


def test_only_phases_whose_interval_excludes_chance_have_a_model(tumors):
    assert all(model.validation.auc.low > 0.5 for model in embedded_models())
    assert training.cross_validated_auc(tumors[tumors["temps_inj"] == "ART"]).low < 0.5


def test_our_outline_of_real_tumours_scores_as_the_published_one_does(shared_data):
    for moves in outline_effects(shared_data, shifts=(200,), scans="00[0-5]").values():
        assert len(moves) >= 8
        assert abs(moves.mean()) <= 0.03
        assert np.abs(moves).mean() <= 0.07


def test_card_states_the_limits():
    card = " ".join(PORTAL.card())
    for expected in (
        "59% of them HCC",
        "no benign lesion",
        "no shape",
        "chosen after seeing",
        "never been validated",
    ):
        assert expected in card


def test_gain_and_storage_orientation_leave_the_probability_alone(real_lesion):
    image, mask = real_lesion
    result = predict(DELAYED, image, mask)
    changed = predict(DELAYED, sitk.DICOMOrient(sitk.Cast(image, sitk.sitkFloat32) * 7.3, "RSA"), mask)
    assert changed.score.probability == pytest.approx(result.score.probability, abs=1e-4)
    low, high = result.outline_range
    assert low <= result.score.probability <= high
    log_odds = DELAYED.steps[0].operation.intercept + sum(driver.log_odds for driver in result.score.drivers)
    assert result.score.probability == pytest.approx(1 / (1 + math.exp(-log_odds)))


def test_probability_is_withheld_for_a_lesion_far_smaller_than_any_in_training(real_lesion):
    result = predict(DELAYED, real_lesion[0], ball(real_lesion[0], (-81.6, 26.0, -32.3), 6.5))
    assert (result.score.probability, result.outline_range, result.score.drivers) == (None, None, ())
    assert "withheld" in result.headline
    assert any("Outside the training range" in line and "mm" in line for line in result.details())


def test_an_undefined_input_withholds_the_probability(tumors):
    row = tumors[tumors["temps_inj"] == "PORT"].iloc[0].to_dict()
    assert score(PORTAL, row | {"original_firstorder_Median": 0.0}).probability is None


def test_small_changes_move_the_surface_by_a_millimetre():
    image = sitk.Image([120] * 3, sitk.sitkUInt8)
    image.SetSpacing([0.5] * 3)
    volumes = [sitk.GetArrayViewFromImage(each).sum() / 8 for each in small_changes(ball(image, (30, 30, 30), 30))]
    assert np.cbrt(np.array(volumes) * 3 / (4 * np.pi)) == pytest.approx([16, 14, 15, 15, 15], abs=0.3)
