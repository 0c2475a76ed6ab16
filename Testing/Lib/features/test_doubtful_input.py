"""A doubtful region or setting gives a refusal or a flag, never a quiet number."""

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import DoubtfulRegionWarning, Engine, extract, load_settings, measure
from RadiomicsHCCLib.features.parameter_files import from_parameters
from Testing.Lib.features.oracle import whole
from Testing.shapes import like

DEFAULTS = from_parameters("defaults", {})
NOISE = np.random.default_rng(0).normal(400, 90, (12, 12, 12))
IMAGE, EVERYTHING = whole(NOISE)


@pytest.fixture(params=Engine)
def engine(request):
    if request.param is Engine.PYRADIOMICS:
        pytest.importorskip("radiomics")
    return request.param


def mask_of(*boxes):
    inside = np.zeros(NOISE.shape, bool)
    for box in boxes:
        inside[box] = True
    return like(inside, IMAGE)


def test_a_sound_region_has_no_flag(engine):
    assert measure(IMAGE, EVERYTHING, DEFAULTS, engine).flags == ()


@pytest.mark.parametrize(
    ("voxels", "mask", "flag"),
    [
        (NOISE, mask_of(np.s_[2:5, 2:5, 2:5]), "small: 27 voxels"),
        (NOISE, mask_of(np.s_[:5, :5, :5], np.s_[9, 9, 9]), "2 separate pieces; 1 of its 126 voxels"),
        (NOISE / 1000, EVERYTHING, "One grey level after binning in original"),
        (NOISE * 0 + 7, EVERYTHING, "one intensity"),
        (np.where(NOISE.max() == NOISE, 20_000, NOISE), EVERYTHING, "bins are too narrow"),
        (NOISE, like(1 + (NOISE > 400).astype(np.uint8), IMAGE), "several labels"),
        (NOISE, sitk.ConstantPad(EVERYTHING, (2, 0, 0), (0, 0, 0), 1), "outside the image"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_flags(voxels, mask, flag, engine):
    assert flag in " ".join(measure(like(voxels, IMAGE), mask, DEFAULTS, engine).flags)


@pytest.mark.parametrize(
    ("voxels", "mask", "refusal"),
    [
        (NOISE, mask_of(), "empty"),
        (NOISE, mask_of(np.s_[3, 3, 3]), "too small: it has 1 voxel,"),
        (NOISE, mask_of(np.s_[3, 3, :]), "extends along 1 of the axes"),
        (NOISE, mask_of(np.s_[1, 1, 1], np.s_[5, 7, 9]), "is not defined"),
        (np.where(NOISE.max() == NOISE, np.nan, NOISE), EVERYTHING, "NaN"),
        (NOISE * 1e9, EVERYTHING, "bins, and the limit is 4,096"),
        (np.full(NOISE.shape, np.finfo(np.float32).min), EVERYTHING, "too large for bins 25 wide"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(voxels, mask, refusal):
    with pytest.raises(InputError, match=refusal):
        measure(like(voxels, IMAGE), mask, DEFAULTS)


def test_extract_warns_of_what_it_cannot_return():
    with pytest.warns(DoubtfulRegionWarning, match="small"):
        extract(IMAGE, mask_of(np.s_[2:5, 2:5, 2:5]), DEFAULTS)


def test_a_grid_too_fine_for_memory_is_refused():
    with pytest.raises(InputError, match="larger spacing"):
        measure(IMAGE, EVERYTHING, from_parameters("fine", {"setting": {"resampledPixelSpacing": [0.001] * 3}}))


def test_a_blank_mr_cannot_be_normalized():
    with pytest.raises(InputError, match="cannot be normalized"):
        measure(like(NOISE * 0, IMAGE), EVERYTHING, load_settings("analysis-kit", "mr"))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("imageType: {Gabor: {}}", "Gabor"),
        ("imageType: {Wavelet: {normalize: true}}", "normalize.*--engine pyradiomics"),
        ("imageType: {LBP2D: {lbp2DMethod: ror, lbp2DSamples: 40}}", "lbp2DSamples"),
        ("imageType: {LBP3D: {lbp3DIcosphereSubdivision: 9}}", "lbp3DIcosphereSubdivision"),
        ("setting: {label_channel: 1}", "label_channel.*--engine pyradiomics"),
        ("setting: {binwidth: 10}", "binwidth"),
        ("featureClass: {glcm: [Homogeneity1]}", "withdrawn: Homogeneity1"),
        ("featureClass: {haar: }", "haar"),
        ("setting: {binWidth: wide}", "binWidth"),
        ("setting: {binWidth: 0}", "bin width"),
        ("setting: {binWidth: .nan}", "binWidth"),
        ("setting: {weightingNorm: taxi}", "weightingNorm"),
        ("imageType: {LoG: {}}", "sigma"),
        ("setting: {binWidth: 5, binWidth: 6}", "duplicate"),
        ("setting: [", "YAML"),
        ("", "not a PyRadiomics parameter file"),
    ],
)
def test_a_parameter_file_is_refused_by_the_name_of_its_fault(tmp_path, text, named):
    (path := tmp_path / "params.yaml").write_text(text)
    with pytest.raises(InputError, match=f"params.yaml.*{named}"):
        load_settings(path)


def test_the_other_engine_runs_what_ours_refuses(tmp_path):
    pytest.importorskip("radiomics")
    (path := tmp_path / "params.yaml").write_text(
        "imageType: {Square: {padDistance: 1}}\nfeatureClass: {firstorder: [Maximum]}"
    )
    settings = load_settings(path, engine=Engine.PYRADIOMICS)
    found = measure(IMAGE, EVERYTHING, settings, Engine.PYRADIOMICS).values
    assert found == {"square_firstorder_Maximum": pytest.approx(NOISE.max())}
    with pytest.raises(InputError, match="--engine pyradiomics"):
        measure(IMAGE, EVERYTHING, settings)
