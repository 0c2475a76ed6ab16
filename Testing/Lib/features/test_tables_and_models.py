"""What reaches a table's row and a model's result."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.features import Engine, measure
from RadiomicsHCCLib.imaging.volumes import read_blank
from RadiomicsHCCLib.models.catalogue import HCC_VS_OTHER, find_models
from RadiomicsHCCLib.models.model import Formula
from RadiomicsHCCLib.models.scoring import score
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.files.feature_tables import feature_rows
from Testing.commands import status_in_this_process
from Testing.Lib.features.oracle import differences, pyradiomics, random_region
from Testing.Lib.models.one_scan import predict
from Testing.shapes import like


@pytest.fixture
def features_command(tmp_path):
    def run(image, mask, *options, parameters=None):
        paths = [str(tmp_path / name) for name in ("image.nrrd", "mask.nrrd", "out.csv", "params.json")]
        sitk.WriteImage(image, paths[0])
        sitk.WriteImage(mask, paths[1])
        if parameters:
            (tmp_path / "params.json").write_text(json.dumps(parameters))
            options += ("--params", paths[3])
        status = status_in_this_process("features", *paths[:2], "-o", paths[2], *options)
        if status == 2:
            return status, []
        with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
            return status, list(csv.DictReader(file))

    return run


def three_segments():
    """One voxel, a sound region, and one with a stray voxel."""
    image, _ = random_region(0, "isotropic")
    labels = np.zeros(image.GetSize()[::-1], np.uint8)
    labels[0, 0, 0], labels[1:11, 1:11, 1:11], labels[12:20, 12:20, 12:20], labels[0, 20, 20] = 1, 2, 3, 3
    return image, like(labels, image)


def test_every_segment_has_a_row_with_its_flags_settings_and_versions(features_command, capsys):
    status, (refused, sound, stray) = features_command(*three_segments(), "--preset", "mazda")
    assert status == 3
    assert refused["diagnostics_flags"].startswith("Refused: The region is too small")
    assert refused["original_firstorder_Mean"] == ""
    assert sound["diagnostics_flags"] == ""
    assert "2 separate pieces" in stray["diagnostics_flags"] and "2 separate pieces" in capsys.readouterr().err
    assert json.loads(sound["diagnostics_settings"])["binning"]["value"] == 64
    assert "numba" in sound["diagnostics_versions"]
    marked = sound["diagnostics_gain_dependent"].split()
    assert "original_firstorder_Mean" in marked and "original_firstorder_Skewness" not in marked


def test_a_label_in_the_parameter_file_is_obeyed(features_command):
    parameters = {"setting": {"label": 2}, "featureClass": {"shape": ["VoxelVolume"]}}
    status, rows = features_command(*three_segments(), parameters=parameters)
    assert (status, [float(row["original_shape_VoxelVolume"]) for row in rows]) == (0, [1000])
    assert "other segments have no row" in rows[0]["diagnostics_flags"]
    assert features_command(*three_segments(), parameters={"setting": {"label": 9}})[0] == 2


@pytest.mark.parametrize("engine", Engine)
def test_the_command_gives_pyradiomics_values_for_a_cropped_mask_file(features_command, engine):
    image, mask = random_region(6)
    mask, parameters = mask[1:, 2:-1, 3:], {"setting": {"resampledPixelSpacing": [2, 2, 2]}}
    expected = pyradiomics(image, mask, parameters)
    _, (row,) = features_command(image, mask, "--engine", engine, parameters=parameters)
    assert differences({name: float(row[name]) for name in expected}, expected) == {}


def test_the_embedded_model_is_the_same_with_either_engine_and_as_it_was_trained(liver_mr):
    image, mask = liver_mr
    trained = {"setting": {"resampledPixelSpacing": [2, 2, 2]}, "featureClass": {"shape": None, "firstorder": None}}
    expected = pyradiomics(sitk.Cast(image, sitk.sitkFloat32), like(sitk.GetArrayFromImage(mask), image), trained)
    model = find_models(HCC_VS_OTHER)[0]
    turned = [sitk.DICOMOrient(each, "RAS") for each in liver_mr]
    assert differences(measure(*turned, model.extraction).values, expected) == {}
    assert differences(measure(image, mask, model.extraction, Engine.PYRADIOMICS).values, expected) == {}
    probability = score(model, expected).probability
    assert probability and predict(model, image, mask).score.probability == pytest.approx(probability, abs=1e-9)


def test_flags_reach_the_models_result():
    image, labels = three_segments()
    assert "2 separate pieces" in " ".join(predict(find_models(HCC_VS_OTHER)[0], image, labels == 3).notes)


def test_a_card_names_the_inputs_that_depend_on_gain():
    model = find_models(HCC_VS_OTHER)[0]
    assert "gain" not in " ".join(model.card())  # its ratios cancel the gain
    raw = replace(model.inputs[0], formula=Formula("mean intensity", {"original_firstorder_Mean": 1.0}))
    assert "another scanner: mean intensity" in " ".join(replace(model, inputs=(raw, *model.inputs[1:])).card())


@pytest.mark.parametrize("parameters", [None, {"featureClass": {"shape": ["VoxelVolume"]}}])
def test_both_layers_of_a_slicer_segmentation_get_their_rows(shared_data, tmp_path, parameters):
    path = shared_data / "segmentations" / "slicer" / "SegmentationOverlapping.seg.nrrd"
    blank = read_blank(path)
    sitk.WriteImage(like(np.random.default_rng(0).normal(50, 20, blank.GetSize()[::-1]), blank), tmp_path / "ct.nrrd")
    (tmp_path / "params.json").write_text(json.dumps(parameters))
    rows = feature_rows(tmp_path / "ct.nrrd", path, tmp_path / "params.json" if parameters else "mazda", Modality.CT)
    assert len({row.segment for row in rows}) == 8
