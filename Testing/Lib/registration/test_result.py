import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration.deformation import resample
from RadiomicsHCCLib.registration.result import Quality, Registration, load_registration, save_registration
from Testing.folders import ROOT

POINTS = [(10.0, 20.0, 30.0), (55.0, 41.0, 72.0), (80.0, 15.0, 50.0)]


@pytest.fixture
def registration():
    bspline = sitk.BSplineTransformInitializer(sitk.Image([100] * 3, sitk.sitkUInt8), [4] * 3)
    bspline.SetParameters(np.random.default_rng(0).uniform(-6, 6, bspline.GetNumberOfParameters()).tolist())
    rigid = sitk.Euler3DTransform((50, 50, 50), 0.05, -0.03, 0.1, (12, -30, 250))
    return Registration(sitk.CompositeTransform([rigid, bspline]), Quality(True, (), 0.8, 0.0, 0.9))


@pytest.fixture
def folder(registration, tmp_path):
    save_registration(registration, tmp_path / "prior")
    return tmp_path / "prior"


def mapped(registration):
    return np.array([registration.transform.TransformPoint(point) for point in POINTS])


def run_python(script, *arguments):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=ROOT).stdout


def test_a_saved_registration_comes_back_the_same(registration, folder):
    loaded = load_registration(folder)
    assert sorted(path.name for path in folder.iterdir()) == ["quality.json", "transform.h5"]
    assert loaded.quality == registration.quality
    assert np.array_equal(mapped(loaded), mapped(registration))


def test_the_first_format_of_the_quality_file_stays_readable(folder):
    (folder / "quality.json").write_text(
        '{"format_version": 1, "ok": false, "problems": ["No."], "similarity": 0.1, "folding": 0.01, "overlap": 1}'
    )
    assert load_registration(folder).quality == Quality(False, ("No.",), similarity=0.1, folding=0.01, overlap=1.0)


def test_slicer_maps_points_the_same(registration, folder):
    # In a process of its own, since Slicer's libraries and itk cannot share one.
    script = """
import json, sys, slicer
node, storage = slicer.vtkMRMLTransformNode(), slicer.vtkMRMLTransformStorageNode()
storage.SetFileName(sys.argv[1])
assert storage.ReadData(node)
print(json.dumps([node.GetTransformFromParent().TransformPoint(point) for point in json.loads(sys.argv[2])]))
"""
    lps_to_ras = np.array([-1, -1, 1])
    output = run_python(script, folder / "transform.h5", json.dumps((POINTS * lps_to_ras).tolist()))
    assert json.loads(output.splitlines()[-1]) * lps_to_ras == pytest.approx(mapped(registration), abs=1e-3)


def test_a_stored_result_is_used_without_itk(folder):
    script = """
import pathlib, sys
sys.modules["itk"] = None
from RadiomicsHCCLib.registration import match, register, result
print(result.load_registration(pathlib.Path(sys.argv[1])).quality.ok)
"""
    assert run_python(script, folder).strip() == "True"


def test_a_damaged_or_missing_transform_is_named(folder):
    path = folder / "transform.h5"
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"transform\.h5 is damaged"):
        load_registration(folder)
    path.unlink()
    with pytest.raises(InputError, match=r"transform\.h5 is missing"):
        load_registration(folder)


def test_an_interrupted_save_leaves_no_old_verdict_beside_a_new_transform(registration, folder):
    with pytest.raises(ValueError, match="JSON"):
        save_registration(Registration(registration.transform, Quality(False, similarity=np.nan)), folder)
    with pytest.raises(InputError, match=r"quality\.json"):
        load_registration(folder)


def test_resampling_fills_what_was_not_scanned_with_the_darkest_value():
    moving = sitk.Image([10] * 3, sitk.sitkInt16) - 1000
    moving[7, 5, 5] = 80
    shift = sitk.TranslationTransform(3, (4, 0, 0))
    resampled = resample(moving, sitk.Image([10] * 3, sitk.sitkUInt8), shift)
    assert (resampled[3, 5, 5], resampled[9, 5, 5]) == (80, -1000)


def test_a_resampled_image_lies_where_the_transform_puts_it(registration):
    fixed = sitk.Image([30] * 3, sitk.sitkUInt8)
    fixed.SetSpacing([2.5] * 3)
    fixed.SetOrigin((10, 10, 85))
    fixed.SetDirection(np.diag([1.0, 1.0, -1.0]).ravel().tolist())
    places = sitk.PhysicalPointSource(sitk.sitkVectorFloat32, [20] * 3, (-50, -100, 200), [12] * 3)
    for axis in range(3):
        coordinate = sitk.VectorIndexSelectionCast(places, axis)
        exact = sitk.Resample(coordinate, fixed, registration.transform, sitk.sitkLinear, np.nan)
        assert np.abs(sitk.GetArrayFromImage(resample(coordinate, fixed, registration.transform) - exact)).max() < 0.2


def test_threads_can_save_and_load_registrations_at_once(registration, tmp_path):
    def saved_and_loaded(name):
        save_registration(registration, tmp_path / str(name))
        return load_registration(tmp_path / str(name)).transform.GetParameters()

    with ThreadPoolExecutor(4) as threads:
        assert set(threads.map(saved_and_loaded, range(24))) == {registration.transform.GetParameters()}
