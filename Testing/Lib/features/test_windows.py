import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.features import load_settings
from RadiomicsHCCLib.features.builtin_engine import feature_values
from RadiomicsHCCLib.features.parameter_files import from_parameters
from RadiomicsHCCLib.features.windows import Windows
from RadiomicsHCCLib.progress import silent
from Testing.Lib.features.oracle import differences, pyradiomics, random_region
from Testing.shapes import like

TEXTURES = dict.fromkeys(("firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm"))


def window_mask(inside, centre, radius):
    cube = np.zeros_like(inside)
    cube[tuple(slice(max(at - radius, 0), at + radius + 1) for at in centre)] = True
    return cube & inside


def all_values(windows, centres):
    return {
        name: column
        for names, values in windows.features(centres)
        for name, column in zip(names, values.T, strict=True)
    }


def some_centres(windows, count):
    return np.random.default_rng(0).permutation(windows.centres[windows.fullness[windows.prepared.inside] > 0.15])[
        :count
    ]


@pytest.mark.parametrize(
    ("setting", "radius", "pixel_type"),
    [
        ({"binWidth": 25}, 2, np.int16),
        ({"binWidth": 400}, 2, np.int16),
        ({"binWidth": 3, "gldm_a": 2}, 2, np.int16),
        ({"binCount": 6, "weightingNorm": "euclidean"}, 1, np.float32),
        ({"binWidth": 0.7, "distances": [1, 2], "gldm_a": 1}, 1, np.float64),
        ({"binCount": 16, "weightingNorm": "euclidean", "voxelArrayShift": 300}, 3, np.float32),
        ({"binWidth": 40, "symmetricalGLCM": False, "force2D": True}, 2, np.int16),
    ],
)
def test_a_window_equals_pyradiomics_on_that_window_as_a_region(setting, radius, pixel_type):
    image, mask = random_region(1, pixel_type=pixel_type)
    parameters = {"setting": setting, "featureClass": TEXTURES}
    windows = Windows.of(image, mask, from_parameters("test", parameters), radius, threads=2)
    centres, inside = some_centres(windows, 6), sitk.GetArrayFromImage(mask) != 0
    found, first = all_values(windows, centres), np.argwhere(inside).min(axis=0)
    for row, centre in enumerate(centres):
        expected = pyradiomics(image, like(window_mask(inside, centre + first, radius), image), parameters)
        del expected["original_glcm_MCC"]
        assert differences({name: column[row] for name, column in found.items()}, expected, absolute=1e-7) == {}


@pytest.mark.parametrize("preset", ["pyradiomics-1132", "lifex-45"])
def test_a_window_of_the_real_liver_equals_that_region_of_the_same_prepared_image(liver_mr, preset):
    windows = Windows.of(*liver_mr, load_settings(preset, "mr"), 2)
    centres = some_centres(windows, 5)
    found = all_values(windows, centres)
    assert len(found) == {"pyradiomics-1132": 1118, "lifex-45": 45}[preset]
    for row, centre in enumerate(centres):
        region = replace(windows.prepared, inside=window_mask(windows.prepared.inside, centre, 2))
        expected, _ = feature_values(region, windows.settings, silent)
        assert differences({name: column[row] for name, column in found.items()}, expected, absolute=1e-9) == {}


def test_feature_map_gives_pyradiomics_voxel_mode_where_that_does_not_depend_on_the_outer_bins(
    tmp_path, command, refusal
):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    image, mask = random_region(2)
    mask = like(sitk.GetArrayFromImage(sitk.BinaryMorphologicalOpening(mask, [2, 2, 2])), image)
    parameters = {
        "setting": {"binWidth": 25},
        "voxelSetting": {"kernelRadius": 2, "maskedKernel": True},
        "featureClass": {
            "shape": None,
            "firstorder": ["Mean", "Skewness", "Entropy"],
            "glcm": ["Contrast", "JointEntropy", "Correlation"],
            "glrlm": ["ShortRunEmphasis"],
            "glszm": ["ZoneEntropy"],
            "gldm": ["DependenceVariance"],
        },
    }
    for name, volume in (("image", image), ("mask", mask)):
        sitk.WriteImage(volume, tmp_path / f"{name}.nrrd")
    (tmp_path / "p.json").write_text(json.dumps(parameters))
    arguments = [
        "feature-map",
        tmp_path / "image.nrrd",
        tmp_path / "mask.nrrd",
        "--params",
        tmp_path / "p.json",
        "-o",
        tmp_path / "out",
    ]
    command(*arguments, "--radius", "2")
    theirs = RadiomicsFeatureExtractor(parameters).execute(image, mask, voxelBased=True)
    assert len(list((tmp_path / "out").iterdir())) == 9
    for path in (tmp_path / "out").iterdir():
        ours, expected = (
            sitk.GetArrayFromImage(sitk.Resample(each, image, sitk.Transform(), sitk.sitkNearestNeighbor))
            for each in (sitk.ReadImage(path), theirs[path.stem])
        )
        assert ours == pytest.approx(expected, rel=1e-6, abs=1e-6), path.stem
    assert "radius must be from 1" in refusal(*arguments, "--radius", "0")
    assert "has no feature x" in refusal(*arguments, "--radius", "1", "--features", "x")


def test_the_settings_of_pyradiomics_voxel_example_give_its_map(tmp_path, command, refusal):
    extractor = pytest.importorskip("radiomics.featureextractor")
    image, mask = random_region(3)
    for name, volume in (("image", image), ("mask", mask)):
        sitk.WriteImage(volume, tmp_path / f"{name}.nrrd")
    text = (
        "imageType: {Original: {}}\nfeatureClass: {glcm: [JointEntropy]}\n"
        "setting: {binWidth: 25, force2D: true, label: 1}\n"
        "voxelSetting: {kernelRadius: 2, maskedKernel: true, initValue: nan, voxelBatch: 10000}"
    )
    (parameters := tmp_path / "p.yaml").write_text(text)
    arguments = ["feature-map", tmp_path / "image.nrrd", tmp_path / "mask.nrrd", "--params", parameters]
    command(*arguments, "-o", tmp_path / "out")
    ours = sitk.ReadImage(tmp_path / "out" / "original_glcm_JointEntropy.nrrd")
    theirs = extractor.RadiomicsFeatureExtractor(str(parameters)).execute(image, mask, voxelBased=True)
    expected, inside = (
        sitk.GetArrayFromImage(sitk.Resample(each, ours, sitk.Transform(), sitk.sitkNearestNeighbor))
        for each in (theirs["original_glcm_JointEntropy"], mask)
    )
    found = sitk.GetArrayFromImage(ours)
    assert np.isnan(found[inside == 0]).all()
    assert np.isfinite(found[inside != 0]).mean() > 0.99
    assert found[np.isfinite(found)] == pytest.approx(expected[np.isfinite(found)], abs=1e-5)
    for unsupported in (text.replace("Kernel: true", "Kernel: false"), text.replace("Original", "Gabor")):
        parameters.write_text(unsupported)
        message = refusal(*arguments, "-o", tmp_path / "other")
        assert "does not support" in message and "--engine" not in message
