import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk
from scipy import ndimage, stats

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.phantom import speckle
from RadiomicsHCCLib.tables import read_table
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition, Rf
from RadiomicsHCCLib.ultrasound.parameter_maps import Length, MapSettings, Reference, parameter_maps
from RadiomicsHCCLib.ultrasound.readers import RfSource
from RadiomicsHCCLib.ultrasound.scan_conversion import Geometry, outline_through
from RadiomicsHCCLib.workflows.samples.study_demo import run_study_demo
from RadiomicsHCCLib.workflows.ultrasound.scans import RfJob, write_results
from Testing.Lib.ultrasound.rf_files import STATED, echoes, write


def scan(lines, **more):
    return Rf(lines[None], Acquisition(**STATED, **more))


def mean_of(name, rf, reference=None, settings=None):
    maps = parameter_maps(rf, settings or MapSettings(), reference)
    return np.nanmean(maps.values[name][0][:, maps.measured])


def across_a_lesion(name, amplitude, seed=0):
    """A map's means at the top, middle and bottom of a lesion that attenuates as its liver does, 0.5 dB/cm/MHz."""
    strength = np.ones((112, 2304))
    strength[6:106, 900:1500] = amplitude
    rf = speckle.simulate(np.full(strength.shape, 0.5), speckle.CURVED_PROBE, np.random.default_rng(seed), strength)
    values = parameter_maps(rf, MapSettings()).values[name][0][16:96]
    return [values[:, depths].mean() for depths in (slice(820, 980), slice(1000, 1400), slice(1420, 1580))]


@pytest.mark.parametrize("amplitude", [0.1, 0.5, 3])
def test_attenuation_does_not_depend_on_echogenicity(amplitude):
    found = across_a_lesion("attenuation", amplitude)
    assert found == pytest.approx([0.5] * 3, abs=0.1)
    assert found == pytest.approx(across_a_lesion("attenuation", 1), abs=0.03)


def test_a_regions_attenuation_is_its_own_and_not_its_surroundings():
    inside, small = np.zeros((2, 112, 2304), bool)
    inside[30:80, 900:1500], small[50:56, 1000:1200] = True, True
    found = [
        parameter_maps(
            speckle.simulate(np.where(inside, 1.0, 0.3), speckle.CURVED_PROBE, rng, np.where(inside, 0.4, 1)),
            MapSettings(),
        ).attenuation
        for rng in np.random.default_rng(0).spawn(4)
    ]
    means, errors = np.transpose([each.within(inside[None]) for each in found])
    assert means.mean() == pytest.approx(1.0, abs=0.08)
    assert all(abs(means - 1.0) < 3 * errors) and all(errors < 0.15)
    assert found[0].within(small[None]) is None


@pytest.mark.parametrize("truth", [0.3, 1.0])
def test_attenuation_is_the_truth_whatever_gain_was_applied(truth):
    lines = echoes(truth) * 10 ** (0.3 * 0.0385 * np.arange(2048) / 20)
    assert mean_of("attenuation", scan(lines)) == pytest.approx(truth, abs=0.05)
    assert mean_of("attenuation", scan(lines), Reference(scan(echoes(0.5, seed=1)), 0.5)) == pytest.approx(
        truth, abs=0.05
    )


def test_attenuation_is_withheld_where_noise_would_lower_it():
    lines = echoes(0.7, lines=128)
    lines += np.random.default_rng(1).normal(size=lines.shape) * lines[:, :200].std() / 30
    values = parameter_maps(scan(lines), MapSettings()).values["attenuation"][0]
    assert np.isnan(values[:, 1500:]).all()
    assert np.nanmean(values) == pytest.approx(0.7, abs=0.07)


def test_saved_results_give_a_regions_attenuation_and_no_attenuation_features(tmp_path):
    strength = np.ones((112, 2304))
    strength[:, 1100:1700] = 0.4
    rf = speckle.simulate(np.full(strength.shape, 0.5), speckle.CURVED_PROBE, np.random.default_rng(0), strength)
    speckle.save(rf, tmp_path / "rf.npz")
    job = RfJob(RfSource(tmp_path / "rf.npz"), points=((-20, 40), (0, 26), (20, 40), (0, 54)))
    (said,) = [note for note in write_results(job, tmp_path / "out") if "dB/cm/MHz" in note]
    assert float(said.removeprefix("Region: Attenuation ").split()[0]) == pytest.approx(0.5, abs=0.1)
    assert (tmp_path / "out" / "attenuation.nrrd").is_file()
    assert pd.read_csv(tmp_path / "out" / "features.csv").filter(like="attenuation").empty


@pytest.mark.parametrize("truth", [0.3, 0.5, 0.7, 1.0])
def test_dea_in_uniform_tissue_is_the_loss_of_energy_over_path_and_frequency(truth):
    assert mean_of("dea", scan(echoes(truth))) == pytest.approx(truth, rel=0.15)
    simulated = speckle.simulate(np.full((64, 2048), truth), speckle.CURVED_PROBE, np.random.default_rng(0))
    in_mm = MapSettings(Length.parse("3mm"), Length.parse("6mm"), Length.parse("10mm"))
    assert mean_of("dea", simulated, settings=in_mm) == pytest.approx(truth, rel=0.15)


def test_a_recorded_gain_is_undone_and_a_phantom_removes_an_unrecorded_one():
    gain = 10 ** (0.3 * 0.0385 * np.arange(2048) / 20)  # 0.3 dB/mm
    lines = echoes(0.7) * gain
    assert mean_of("dea", scan(lines)) < 0.4
    assert mean_of("dea", scan(lines, gain=((0, 0), (100, 30)))) == pytest.approx(0.7, rel=0.15)
    phantom = Reference(scan(echoes(0.5, seed=1) * gain), 0.5)
    assert mean_of("dea", scan(lines), phantom) == pytest.approx(0.7, rel=0.15)
    assert mean_of("ond", scan(3 * echoes(0.5) * gain), phantom) == pytest.approx(9, rel=0.1)
    with pytest.raises(InputError, match="same depth"):
        mean_of("dea", scan(lines[:, :1000]), phantom)


@pytest.mark.parametrize(("shape", "omega"), [(0.6, 4.0), (1, 100.0), (3, 25.0)])
def test_ond_is_nakagamis_omega(shape, omega):
    envelopes = stats.nakagami.rvs(shape, scale=omega**0.5, size=(128, 32), random_state=0).repeat(64, axis=1)
    assert mean_of("ond", scan(envelopes * np.cos(0.4 * np.pi * np.arange(2048)))) == pytest.approx(omega, rel=0.06)


def test_sdsd_rises_where_the_spectrum_changes_and_ignores_a_change_of_level():
    deep, wide = np.arange(2048) >= 1024, echoes(bandwidth_mhz=1.2)

    def at_the_change(lines):
        values = parameter_maps(scan(lines), MapSettings()).values["sdsd"][0]
        return values[:, 1000:1048].mean() / values[:, 300:700].mean()

    assert at_the_change(np.where(deep, echoes(bandwidth_mhz=0.5), wide)) > 3
    assert at_the_change(np.where(deep, 0.3 * wide, wide)) == pytest.approx(1, abs=0.25)


def test_a_curved_probes_picture_and_region_are_where_geometry_puts_them():
    geometry, values = Geometry.of(scan(np.zeros((101, 2048)), probe_radius_mm=40.0)), np.zeros((101, 2048))
    values[89:92, 1290:1311] = 1  # 0.3 rad from the middle, and 50.05 mm deep
    x, y = 90.05 * np.sin(0.3), 90.05 * np.cos(0.3) - 40
    picture = geometry.picture(values, 0)
    centre = ndimage.center_of_mass(sitk.GetArrayFromImage(picture))[::-1]
    assert picture.TransformContinuousIndexToPhysicalPoint(centre)[:2] == pytest.approx((x, y), abs=0.1)
    inside = geometry.region(outline_through([(10, 35), (10, 55), (0, 45), (20, 45)]))
    cells_mm2 = (40 + geometry.depths_mm) * (0.3 / 40) * 0.0385
    assert inside.sum(axis=0) @ cells_mm2 == pytest.approx(np.pi * 100, rel=0.01)
    assert ndimage.center_of_mass(inside)[0] == pytest.approx(50 + np.arctan2(10, 85) / 0.0075, abs=0.5)
    with pytest.raises(InputError, match="outside the scanned area"):
        geometry.region(outline_through([(60, 35), (60, 55), (50, 45), (70, 45)]))


def test_the_mouse_liver_looks_like_its_b_mode_and_has_finite_features(shared_data, tmp_path, command):
    folder = shared_data / "ultrasound" / "mouse_liver"
    command("rf", folder / "MouseLiverRF.mha", "--mask", folder / "MouseLiverRF-label.mha", "-o", tmp_path)
    ours, given = (
        sitk.GetArrayFromImage(sitk.ReadImage(each)) for each in (tmp_path / "bmode.nrrd", folder / "MouseLiverB.mha")
    )
    coarse = [
        ndimage.zoom(
            ndimage.uniform_filter(each[0].astype(float), np.array(each.shape[1:]) // 32),
            32 / np.array(each.shape[1:]),
            order=1,
        )
        for each in (ours, given.transpose(0, 2, 1))
    ]
    assert np.corrcoef(*map(np.ravel, coarse))[0, 1] > 0.7
    features = pd.read_csv(tmp_path / "features.csv").filter(regex="^(dea|sdsd|ond|greyscale)_")
    assert features.filter(regex="^dea_").shape[1] == 350 and features.shape[1] == 1400
    assert np.isfinite(features.to_numpy()).all()


@pytest.mark.slow
def test_the_demo_finds_the_planted_attenuation_and_its_model_scores_a_scan(tmp_path, command, refusal):
    metrics = run_study_demo(tmp_path, "mvi-ultrasound", 16, repeats=1).metrics
    aucs = {name: each["auc"] for name, each in metrics["analyses"][0]["models"].items()}
    assert {"GM", "DM", "DOM", "DOSM"} <= aucs.keys() and aucs["DM"] > 0.75
    row = read_table(tmp_path / "cohort" / "labels.csv", ["Image"]).rows[0]
    options = [f"--points={row.text('Points')}", "--model", tmp_path / "model.json", "-o", tmp_path / "rf"]
    command("predict", tmp_path / "model.json", tmp_path / "cohort" / "features.csv", "-o", tmp_path / "scores.csv")
    score = pd.read_csv(tmp_path / "scores.csv")["score"][0]
    assert f"{score:.0%}" in command("rf", tmp_path / "cohort" / row.text("Image"), *options)
    unmarked = write("a.npy", echoes()[None], tmp_path)
    stated = ["--sampling-mhz", "20", "--line-spacing-mm", "0.45", "--probe-radius-mm", "50"]
    assert "simulated RF" in refusal("rf", unmarked, *stated, *options)
