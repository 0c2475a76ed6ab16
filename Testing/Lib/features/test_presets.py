"""Under a preset, how a lesion was stored must not move its features."""

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import PRESETS, Engine, FeatureSettings, load_settings, measure
from RadiomicsHCCLib.features.body import find_body
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.features.masked_image import masked_image
from RadiomicsHCCLib.storage import from_json, to_json
from Testing.Lib.features.ibsi import phantom
from Testing.Lib.features.oracle import differences, random_region
from Testing.shapes import ball, like

COUNTS = {"pyradiomics-1132": 1132, "analysis-kit": 88, "mazda": 91, "lifex-45": 45}


@pytest.fixture(scope="module", params=["real MR", "real CT", "oblique", "edge"])
def lesion(request):
    """An image, a mask and the modality."""
    if request.param == "real MR":
        image, mask = request.getfixturevalue("liver_mr")
        return image[:300, 60:, 20:], mask, "mr"
    if request.param == "real CT":
        image, mask = phantom(request.getfixturevalue("shared_data") / "ibsi", "ct_phantom")
        return image, mask * ball(image, mask.TransformIndexToPhysicalPoint((100, 100, 30)), 40), "ct"
    return *random_region(1, request.param, np.int16), "mr"


def with_air(image, modality, sigma=3):
    """Unevenly on all six sides, and with noise."""
    before, after = (7, 12, 3), (20, 5, 2)
    padded = sitk.ConstantPad(image, before, after)
    noise = np.random.default_rng(0).rayleigh(sigma, padded.GetSize()[::-1]) - 1010 * (modality == "ct")
    voxels = noise.astype(sitk.GetArrayViewFromImage(image).dtype)
    voxels[3:-2, 12:-5, 7:-20] = sitk.GetArrayViewFromImage(image)
    return like(voxels, padded)


def cropped(mask):
    spans = [slice(int(at.min()), int(at.max()) + 1) for at in np.nonzero(sitk.GetArrayViewFromImage(mask))]
    return mask[tuple(spans[::-1])]


@pytest.mark.parametrize("preset", COUNTS)
def test_orientation_cropping_air_and_gain_move_no_feature(lesion, preset):
    image, mask, modality = lesion
    settings = load_settings(preset, modality)
    if settings.normalization and image.GetWidth() < 100:
        image = with_air(image, modality)  # The synthetic images have none, by which to tell a dark voxel from air.
    expected = measure(image, mask, settings).values
    assert len(expected) == COUNTS[preset]
    changes = {
        "RAS": (sitk.DICOMOrient(image, "RAS"), sitk.DICOMOrient(mask, "RAS")),
        "axes swapped": (sitk.DICOMOrient(image, "IRP"), mask),
        "cropped mask": (image, cropped(mask)),
        "air": (with_air(image, modality), mask),
    }
    for name, changed in changes.items():
        assert differences(measure(*changed, settings).values, expected) == {}, name
    if modality == "mr":
        brighter = like(sitk.GetArrayFromImage(image) * np.float32(2.7), image)
        moved = set(differences(measure(brighter, mask, settings).values, expected, relative=0.01))
        assert moved == {name for name in expected if depends_on_gain(settings, {name: 1})}
        assert len(moved) == {"mazda": 7, "lifex-45": 7}.get(preset, 0)


def test_ct_keeps_its_hounsfield_units():
    image, mask = random_region(2)
    mean = sitk.GetArrayViewFromImage(image)[sitk.GetArrayViewFromImage(mask) > 0].mean()
    found = measure(image, mask, load_settings("pyradiomics-1132", "CT")).values
    assert found["original_firstorder_Mean"] == pytest.approx(mean, rel=0.02)


def test_a_ball_keeps_its_size_and_a_ramp_its_value_on_the_new_grid():
    image = sitk.GetImageFromArray(np.indices((40, 90, 90))[2] * 7.0)
    image.SetSpacing((0.7, 0.7, 1.6))
    found = measure(image, ball(image, (31.5, 31.5, 32), 40), load_settings("analysis-kit", "ct")).values
    assert found["original_shape_VoxelVolume"] == pytest.approx(np.pi / 6 * 40**3, rel=0.02)
    assert found["original_firstorder_Mean"] == pytest.approx(315, rel=0.005)


@pytest.mark.parametrize(
    "bright", [np.s_[12:13, 12:13, 12:13], np.s_[40:56, 40:56, 40:56]], ids=["hot voxel", "marker"]
)
def test_something_bright_is_not_taken_for_the_body(bright):
    voxels = np.random.default_rng(0).rayleigh(5, (60, 60, 60))
    voxels[2:38, 2:38, 2:38] = 300
    voxels[bright] = 5000
    image = sitk.GetImageFromArray(voxels)
    body = find_body(masked_image(image, ball(image, (25, 25, 25), 10), load_settings("mazda")))
    assert [side.start for side in body.box] == [2, 2, 2]
    assert 300 <= body.spread.mean < 650


@pytest.mark.parametrize("preset", ["analysis-kit", "lifex-45"])
@pytest.mark.parametrize("first_slice", [20, 32], ids=["inside", "at the edge"])
def test_loud_noise_in_added_air_moves_no_feature(liver_mr, preset, first_slice):
    image, mask = (each[:300, 60:, first_slice:] for each in (liver_mr[0], sitk.Resample(liver_mr[1], liver_mr[0])))
    settings = load_settings(preset, "mr")
    noisy, plain = (measure(each, mask, settings).values for each in (with_air(image, "mr", 15), image))
    assert differences(noisy, plain, relative=0.01) == {}


def test_a_finer_mask_gives_the_same_however_it_is_stored():
    image, _ = random_region(1, "oblique", np.int16)
    centre = image.TransformContinuousIndexToPhysicalPoint([length / 2 for length in image.GetSize()])
    fine, settings = ball(sitk.Expand(image, (2, 2, 2)), centre, 14), load_settings("analysis-kit", "mr")
    expected = measure(image, fine, settings).values
    for stored in (sitk.DICOMOrient(fine, "RAS"), cropped(fine)):
        assert differences(measure(image, stored, settings).values, expected) == {}


def volume_ratios(diameter_mm):
    random = np.random.default_rng(0)
    image = sitk.GetImageFromArray(random.normal(200, 20, (16, 40, 40)))
    image.SetSpacing((0.78, 0.78, 2.4))
    settings, name = load_settings("analysis-kit", "mr"), "original_shape_VoxelVolume"
    ratios = []
    for centre in random.uniform(13, 18, (15, 3)).tolist():
        mask = ball(image, centre, diameter_mm)
        drawn_mm3 = sitk.GetArrayViewFromImage(mask).sum() * 0.78 * 0.78 * 2.4
        result = measure(image, mask, settings.only([name]))
        ratios.append(result.values[name] / drawn_mm3)
        assert (abs(ratios[-1] - 1) > 0.1) == any("changed the region's volume" in flag for flag in result.flags)
    return np.array(ratios)


@pytest.mark.parametrize("diameter_mm", [10, 12])
def test_small_lesions_keep_their_volume_on_the_new_grid(diameter_mm):
    ratios = volume_ratios(diameter_mm)
    assert ratios.mean() == pytest.approx(1, abs=0.03)
    assert ratios == pytest.approx(1, abs=0.06)


def test_a_region_of_a_few_new_voxels_is_flagged_when_its_volume_changes():
    assert abs(volume_ratios(4) - 1).max() > 0.1


@pytest.mark.parametrize("preset", ["pyradiomics-1132", "lifex-45"])
def test_a_flat_region_is_flagged_although_resampling_gives_it_texture(preset):
    image, mask = random_region(2)
    flat = like(np.where(sitk.GetArrayViewFromImage(mask), 200.0, sitk.GetArrayViewFromImage(image)), image)
    assert any("one intensity" in flag for flag in measure(flat, mask, load_settings(preset, "mr")).flags)


@pytest.mark.parametrize("preset", ["pyradiomics-1132", "analysis-kit"])
def test_an_unknown_modality_is_asked_for(preset):
    with pytest.raises(InputError, match="--modality"):
        load_settings(preset)


def test_pyradiomics_gives_the_same_from_the_presets_prepared_image():
    pytest.importorskip("radiomics")
    region, settings = random_region(3, "oblique", np.int16), load_settings("pyradiomics-1132", "mr")
    ours, theirs = (measure(*region, settings, engine) for engine in Engine)
    assert list(ours.values) == list(theirs.values) and ours.flags == theirs.flags
    assert differences(ours.values, theirs.values) == {}
    with pytest.raises(InputError, match="PyRadiomics lacks"):
        measure(*region, load_settings("mazda"), Engine.PYRADIOMICS)


@pytest.mark.parametrize("preset", PRESETS)
def test_settings_survive_a_model_file(preset):
    settings = load_settings(preset, "mr")
    assert from_json(FeatureSettings, to_json(settings)) == settings


@pytest.mark.parametrize("preset", COUNTS)
def test_one_slice_stays_one_slice(preset):
    assert len(measure(*random_region(0, "one slice"), load_settings(preset, "mr")).values) == COUNTS[preset]


def test_gain_leaves_whole_numbers_on_an_edge_in_their_bin():
    voxels, settings = np.random.default_rng(0).integers(300, 429, (8, 12, 12)), load_settings("lifex-45")
    image = sitk.GetImageFromArray(voxels.astype(np.int16))
    image.SetSpacing((1.2, 1.2, 3))  # so nothing is interpolated, and every even number is an edge
    brighter = like((voxels * 1.37).astype(np.float32), image)
    moved = differences(*(measure(each, image > 0, settings).values for each in (brighter, image)))
    assert all("firstorder" in name for name in moved)


def test_neither_offset_nor_z_scoring_moves_a_normalized_feature(lesion):
    image, mask, _ = lesion
    voxels, settings = sitk.GetArrayFromImage(image), load_settings("pyradiomics-1132", "mr")
    expected = measure(image, mask, settings).values
    changes = {
        "raised": voxels.astype(np.int16) + 1000,
        "lowered": voxels.astype(np.int16) - 30000,
        "z-scored": (voxels - voxels.mean()) / voxels.std(),
    }
    for name, changed in changes.items():
        assert differences(measure(like(changed, image), mask, settings).values, expected, relative=1e-4) == {}, name


def test_an_offset_below_zero_moves_no_texture_of_a_preset_that_does_not_normalize(shared_data):
    image, mask = (sitk.ReadImage(shared_data / "pyradiomics" / f"breast1_{kind}.nrrd") for kind in ("image", "label"))
    voxels, settings = sitk.GetArrayFromImage(image).astype(float), load_settings("lifex-45")
    lowered = like(voxels - 700, image)
    moved = differences(*(measure(each, mask, settings).values for each in (lowered, image)), relative=1e-4)
    assert all("firstorder" in name for name in moved)


def test_settings_that_an_old_model_recorded_give_its_values():
    voxels = np.zeros((30, 30, 30))
    voxels[5:25, 5:15, 5:25], voxels[5:25, 15:25, 5:25] = 100, 300
    voxels[10:20, 19:21, 10:20] = 10  # a dark sheet, which with its neighbours was no part of the body
    recorded = to_json(load_settings("analysis-kit", "mr").only(["original_firstorder_Mean"]))
    recorded |= {"normalization": {"population": "body", "scale": 100.0, "clip_sd": None}, "resampling": None}
    image = sitk.GetImageFromArray(voxels)
    found = measure(image, ball(image, (15, 9, 15), 6), from_json(FeatureSettings, recorded)).values
    body = np.repeat([100, 300], [18 * 9 * 18, 18 * 9 * 18 - 12 * 4 * 12])
    assert found["original_firstorder_Mean"] == pytest.approx(100 * (100 - body.mean()) / body.std(ddof=1))
