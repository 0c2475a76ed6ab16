"""The image types beyond LoG and wavelets, against PyRadiomics itself."""

import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import Engine, FeatureSettings, measure
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.features.parameter_files import from_parameters
from RadiomicsHCCLib.features.windows import Windows
from RadiomicsHCCLib.models.origin import measure_alike
from RadiomicsHCCLib.models.printed_names import PrintedNames
from RadiomicsHCCLib.storage import from_json, to_json
from RadiomicsHCCLib.studies.methods import extraction_parts
from Testing.Lib.features.oracle import assert_same_as_pyradiomics, builtin, differences, pyradiomics, random_region
from Testing.shapes import ball, like

IN_2D = {name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")} | {
    "LBP2D": {"binWidth": 1}
}
IMAGES = IN_2D | {"LBP3D": {"binWidth": 0.25}}
FEATURES = {"firstorder": None, "glrlm": None}
EVERY_FILTER = {"imageType": IMAGES, "featureClass": FEATURES}
OWN_SETTINGS = {
    "setting": {"weightingNorm": "manhattan", "voxelArrayShift": 300, "lbp2DSamples": 12},
    "imageType": {
        "LBP2D": {"lbp2DMethod": "ror", "lbp2DRadius": 2.5, "force2D": True, "force2Ddimension": 1},
        "Original": {},
        "Wavelet": {"force2D": True, "voxelArrayShift": 0},
        "Gradient": {"gradientUseSpacing": False, "distances": [2], "weightingNorm": None},
    },
    "featureClass": FEATURES | {"shape2D": None, "shape": None, "glcm": ["Contrast", "Dissimilarity", "Homogeneity1"]},
}


@pytest.fixture(scope="module", params=["mr", "ct"])
def lesion(request, shared_data):
    """A real image, cut to a few slices for the oracle's sake, with a ball in the liver."""
    if request.param == "mr":
        image = request.getfixturevalue("liver_mr")[0]
        centre = (-81.6, 26.0, -32.3)
    else:
        image, labels = (sitk.ReadImage(shared_data / f"liver_ct_lits/000_{n}.nii.gz") for n in ("image", "labels"))
        middle = np.argwhere(sitk.GetArrayViewFromImage(labels) == 1).mean(axis=0)
        centre = image.TransformContinuousIndexToPhysicalPoint(middle[::-1].tolist())
    x, y, z = image.TransformPhysicalPointToIndex(centre)
    image = image[x - 60 : x + 70, y - 70 : y + 60, z - 7 : z + 7]
    return image, ball(image, centre, 16)


@pytest.mark.parametrize(
    "setting",
    [
        {},
        {"preCrop": True, "padDistance": 0},
        {"resampledPixelSpacing": [2, 2, 2]},
        {"normalize": True, "normalizeScale": 100},
        {"normalize": True, "removeOutliers": 3, "resampledPixelSpacing": [1.5, 1.5, 1.5], "binCount": 32},
        {"resegmentRange": [-1, 2], "resegmentMode": "sigma", "preCrop": True, "force2D": True, "force2Ddimension": 2},
    ],
    ids=str,
)
def test_real_images(lesion, setting):
    assert_same_as_pyradiomics(*lesion, EVERY_FILTER | {"setting": setting})


@pytest.mark.parametrize(("kind", "pixel_type"), [("oblique", np.float32), ("edge", np.int16), ("one slice", float)])
def test_random_regions(kind, pixel_type):
    assert_same_as_pyradiomics(*random_region(1, kind, pixel_type), EVERY_FILTER)


@pytest.mark.parametrize(
    "images",
    [
        {"LBP2D": {"lbp2DMethod": "var", "binCount": 16}},
        {"LBP2D": {"lbp2DMethod": "default", "force2Ddimension": 2}},
        {"LBP3D": {"lbp3DLevels": 3, "lbp3DIcosphereRadius": 1.5, "lbp3DIcosphereSubdivision": 0, "binCount": 20}},
    ],
    ids=str,
)
def test_patterns(images):
    assert_same_as_pyradiomics(*random_region(2, pixel_type=np.int16), {"imageType": images, "featureClass": FEATURES})


def test_a_picture():
    image, mask = (each[:, :, each.GetDepth() // 2] for each in random_region(3, "one slice"))
    assert_same_as_pyradiomics(image, mask, {"imageType": IN_2D, "featureClass": FEATURES})
    with pytest.raises(InputError, match="LBP3D needs a 3D image"):
        builtin(image, mask, EVERY_FILTER)


def test_an_image_type_has_its_own_settings_in_both_engines_and_once_stored():
    image, mask = random_region(4, pixel_type=np.int16)
    assert_same_as_pyradiomics(image, mask, OWN_SETTINGS)
    settings = from_json(FeatureSettings, json.loads(json.dumps(to_json(from_parameters("own", OWN_SETTINGS)))))
    assert measure(image, mask, settings, Engine.PYRADIOMICS).values == pyradiomics(image, mask, OWN_SETTINGS)
    with pytest.raises(InputError, match="maps"):
        Windows.of(image, mask, settings, 1)


def test_the_other_engine_does_not_skip_lbp_3d_in_silence():
    with pytest.raises(InputError, match="skips LBP3D"):
        measure(*random_region(4), from_parameters("lbp", EVERY_FILTER), Engine.PYRADIOMICS)


def test_maps_are_pyradiomics_voxel_mode():
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    image, mask = random_region(5, pixel_type=np.int16)
    parameters = {"imageType": IN_2D, "featureClass": {"firstorder": ["Mean", "Variance"]}}
    windows = Windows.of(image, mask, from_parameters("maps", parameters), 1)
    theirs = RadiomicsFeatureExtractor(parameters).execute(image, mask, voxelBased=True)
    found = {
        name: row for names, rows in windows.features(windows.centres) for name, row in zip(names, rows.T, strict=True)
    }
    assert len(found) == 12
    inside = sitk.GetArrayFromImage(mask) != 0
    for name, values in found.items():
        expected = sitk.GetArrayFromImage(sitk.Resample(theirs[name], mask, interpolator=sitk.sitkNearestNeighbor))[
            inside
        ]
        assert values == pytest.approx(expected, rel=1e-6, abs=1e-9), name


def test_the_features_that_move_with_the_gain_are_those_named():
    image, mask = random_region(6)
    parameters = {"setting": {"binCount": 16}, "imageType": IMAGES, "featureClass": FEATURES}
    settings, expected = from_parameters("gain", parameters), builtin(image, mask, parameters)
    moved = set(differences(builtin(image * 4, mask, parameters), expected))
    assert moved == {name for name in expected if depends_on_gain(settings, {name: 1})}


def test_a_model_computes_only_the_image_types_that_it_uses():
    settings, columns = from_parameters("few", EVERY_FILTER), ["square_firstorder_Mean", "lbp-2D_firstorder_Mean"]
    assert list(measure(*random_region(7), settings.only(columns)).values) == columns


def test_a_file_that_was_stored_for_pyradiomics_alone_keeps_its_meaning():
    stored = FeatureSettings("old", (), pyradiomics_file=EVERY_FILTER)
    assert measure_alike(stored, from_parameters("new", EVERY_FILTER))
    assert not measure_alike(stored, replace(from_parameters("new", EVERY_FILTER), crop=True))
    image, mask = random_region(7)
    assert differences(measure(image, mask, stored).values, pyradiomics(image, mask, EVERY_FILTER)) == {}


@pytest.mark.parametrize(
    ("printed", "column"),
    [
        ("square root first order Mean", "squareroot_firstorder_Mean"),
        ("square RootMeanSquared", "square_firstorder_RootMeanSquared"),
        ("lbp.3D.k_glrlm_RunEntropy", "lbp-3D-k_glrlm_RunEntropy"),
        ("Gradient GLRLM SRE", "gradient_glrlm_ShortRunEmphasis"),
    ],
)
def test_names_as_papers_print_them(printed, column):
    assert PrintedNames(from_parameters("paper", EVERY_FILTER)).columns(printed) == [column]


def test_the_methods_name_each_filter():
    text = extraction_parts(from_parameters("paper", EVERY_FILTER))["filters"]
    assert all(name in text for name in IMAGES) and "wavelet" not in text


@pytest.mark.parametrize(
    ("images", "voxels", "cause"),
    [
        ({"Logarithm": {}}, lambda voxels: 0 * voxels, "no scale"),
        ({"LBP3D": {}}, lambda voxels: 0 * voxels + 5, "not defined at 512 voxels"),
        ({"LBP2D": {"lbp2DMethod": "default", "lbp2DSamples": 20}}, lambda voxels: voxels, "pixel type, int16"),
    ],
)
def test_what_has_no_value_is_refused(images, voxels, cause):
    image, mask = random_region(8, pixel_type=np.int16)
    inside = np.zeros(image.GetSize()[::-1], bool)
    inside[4:12, 4:12, 4:12] = True
    with pytest.raises(InputError, match=cause):
        builtin(like(voxels(sitk.GetArrayFromImage(image)), image), like(inside, mask), {"imageType": images})
