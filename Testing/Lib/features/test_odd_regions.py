"""Regions and windows that reach the kernels' rarer branches."""

from dataclasses import replace

import numpy as np
import pytest

from RadiomicsHCCLib.features import builtin_engine, measure
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.parameter_files import from_parameters
from RadiomicsHCCLib.features.settings import Selection
from RadiomicsHCCLib.features.windows import Windows
from Testing.Lib.features.oracle import assert_same_as_pyradiomics, builtin, random_region, whole
from Testing.Lib.features.test_windows import TEXTURES, all_values
from Testing.shapes import like

WITHOUT_MCC = TEXTURES | {"glcm": [name for name in FAMILIES["glcm"].defaults if name != "MCC"]}


@pytest.mark.parametrize("shape", [(2, 2, 2), (40, 30, 1), (1, 3, 300), (9, 40, 3)])
@pytest.mark.parametrize("share_of_ones", [0.02, 0.5])
def test_narrow_boxes_and_long_runs(shape, share_of_ones):
    voxels = (np.random.default_rng(0).random(shape) < share_of_ones).astype(float)
    voxels.flat[:2] = 1, 0
    assert_same_as_pyradiomics(*whole(voxels), {"setting": {"binWidth": 1}, "featureClass": TEXTURES})


@pytest.mark.parametrize(("levels", "families"), [(1500, WITHOUT_MCC), (900, {"glcm": ["MCC"]})])
@pytest.mark.parametrize("setting", [{}, {"weightingNorm": "manhattan"}])
def test_very_many_grey_levels(levels, families, setting):
    rng = np.random.default_rng(0)
    voxels = rng.choice(rng.integers(0, levels, 40), (5, 6, 7)).astype(float)
    assert_same_as_pyradiomics(*whole(voxels), {"setting": {"binWidth": 1, **setting}, "featureClass": families})


def test_a_winding_zone_is_one_zone():
    voxels = np.zeros((1, 41, 41))
    voxels[0, :, ::2] = voxels[0, 0, 1::4] = voxels[0, -1, 3::4] = 1  # 21 columns, joined at alternate ends
    found = builtin(*whole(voxels), {"setting": {"binWidth": 1}, "featureClass": {"glszm": ["LargeAreaEmphasis"]}})
    assert found["original_glszm_LargeAreaEmphasis"] == pytest.approx(((21 * 41 + 20) ** 2 + 20 * 40**2) / 21)


def test_a_feature_alone_has_the_value_that_it_has_among_all():
    families = [*TEXTURES, "histogram"]
    selections = tuple(Selection(name, FAMILIES[name].features) for name in families)
    image, mask = whole(np.random.default_rng(0).normal(400, 90, (4, 5, 6)))
    settings = replace(from_parameters("test", {}), selections=selections)
    windows = Windows.of(image, mask, settings, 1)
    of_region, of_windows = measure(image, mask, settings).values, all_values(windows, windows.centres[:3])
    for name, value in of_region.items():
        assert measure(image, mask, settings.only([name])).values == {name: value}
    for name, column in of_windows.items():
        ((_, alone),) = windows.features(windows.centres[:3], [name])
        assert alone[:, 0].tolist() == column.tolist(), name


def test_a_window_does_not_depend_on_the_others_in_its_batch():
    image, _ = random_region(0)
    inside = np.random.default_rng(0).random(image.GetSize()[::-1]) < np.linspace(0.01, 1, image.GetWidth()) ** 2
    windows = Windows.of(image, like(inside, image), from_parameters("test", {"featureClass": TEXTURES}), 2)
    centres = np.random.default_rng(0).permutation(np.argwhere(np.ones(windows.prepared.inside.shape)))[:70]
    ((_, together),) = windows.features(centres)
    assert np.isnan(together).all(axis=1).any()  # Some are empty.
    for centre, expected in zip(centres, together, strict=True):
        ((_, alone),) = windows.features(centre[None])
        np.testing.assert_array_equal(alone[0], expected)


def test_a_large_region_has_the_same_values_on_any_number_of_threads(monkeypatch):
    image, mask = whole(np.random.default_rng(0).normal(400, 40, (30, 60, 60)))
    parameters, found = {"imageType": {"Original": {}, "Square": {}}}, []
    for threads in (1, 5):
        monkeypatch.setattr(builtin_engine, "usable_threads", lambda threads=threads: threads)
        found.append(list(builtin(image, mask, parameters).items()))
    assert found[0] == found[1]
