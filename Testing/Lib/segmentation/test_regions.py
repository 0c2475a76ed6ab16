import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import read_segments
from RadiomicsHCCLib.segmentation.regions import (
    largest_slices,
    parenchyma,
    parenchyma_2d,
    parenchyma_3d,
    peritumoral_rim,
)
from RadiomicsHCCLib.segmentation.regions_controls import normal_controls
from Testing.Lib.imaging.masks.mask_builders import OBLIQUE, array, ball, blank, centroid, positions, volume_mm3
from Testing.shapes import like

LESION_CENTRE = (25, -20, 1.5)


class Abdomen:
    """A round liver, 60 mm in radius, with a lesion, a bright and a dark vessel 8 mm wide, noise and coil shading."""

    def __init__(self, grid):
        self.at = positions(grid)
        x, y, z = np.moveaxis(self.at, -1, 0)
        self.liver, self.lesion = ball(grid, (0, 0, 0), 60), ball(grid, LESION_CENTRE, 10)
        bright, dark = np.hypot(x + 15, y - 20) < 4, np.hypot(y + 10, z - 25) < 4
        self.vessels = bright | dark
        signal = (20 + 80 * array(self.liver) + 50.0 * bright - 50.0 * dark) * (1 + y / 300)
        self.image = like(signal + np.random.default_rng(0).normal(0, 6, signal.shape), grid)

    def assert_clear(self, region, from_lesion_mm=5):
        points = self.at[array(region) == 1]
        assert np.linalg.norm(points, axis=1).max() < 60 - 5 + 0.5
        assert np.linalg.norm(points - LESION_CENTRE, axis=1).min() > 10 + from_lesion_mm - 0.5


GRID = blank((86, 86, 44), (1.5, 1.5, 3.0))


@pytest.fixture(scope="module", params=[GRID, blank((64, 86, 52), (2.0, 1.5, 2.5), direction=OBLIQUE)])
def abdomen(request):
    return Abdomen(request.param)


@pytest.fixture(scope="module")
def axial():
    return Abdomen(GRID)


def block(grid, *box):
    voxels = np.zeros(array(grid).shape, bool)
    voxels[box] = True
    return like(voxels, grid)


def test_largest_slice_and_its_two_neighbours(axial):
    heights = axial.at[..., 2]
    expected = array(axial.lesion) * (np.abs(heights - LESION_CENTRE[2]) < 3.1)
    assert np.array_equal(array(largest_slices(axial.lesion)), expected)
    assert set(heights[array(largest_slices(axial.lesion, neighbours=0)) == 1]) == {LESION_CENTRE[2]}


def test_a_lesion_on_the_first_slice_has_one_neighbour():
    lesion = block(GRID, slice(0, 1), slice(0, 9), slice(0, 9)) | block(GRID, slice(1, 5), slice(0, 3), slice(0, 3))
    assert array(largest_slices(lesion)).sum(axis=(1, 2))[:3].tolist() == [81, 9, 0]


def test_rim_is_measured_from_the_faces_of_thick_slices():
    grid = blank((40, 40, 20), (1.0, 1.0, 6.0))
    rim = array(peritumoral_rim(block(grid, slice(8, 11), slice(15, 25), slice(15, 25)), grid + 1, 5))
    assert np.flatnonzero(rim[9, 20]).tolist() == [10, 11, 12, 13, 14, 25, 26, 27, 28, 29]
    assert np.flatnonzero(rim[:, 20, 20]).tolist() == [7, 11]


def test_rim_is_a_shell_clipped_to_the_liver_and_leaves_out_necrosis_and_other_lesions():
    grid = blank((80, 80, 80), (0.5, 0.5, 0.5), direction=OBLIQUE)
    lesion, other = ball(grid, (0, 0, 0), 10) - ball(grid, (0, 0, 0), 4), ball(grid, (-13, 0, 0), 2)
    liver = like(positions(grid)[..., 0] < 0, grid)
    rim = peritumoral_rim(lesion, liver, 5, [other])
    assert volume_mm3(rim) == pytest.approx(2 / 3 * np.pi * (15**3 - 10**3) - 4 / 3 * np.pi * 2**3, rel=0.05)
    assert not array(rim & (other | 1 - liver | ball(grid, (0, 0, 0), 10))).any()


def test_parenchyma_avoids_capsule_vessels_and_lesion_but_keeps_the_rest(abdomen):
    region = parenchyma(abdomen.image, abdomen.liver, [abdomen.lesion])
    abdomen.assert_clear(region)
    assert not array(region)[abdomen.vessels].any()
    assert volume_mm3(region) > 0.85 * 4 / 3 * np.pi * 55**3


def test_2d_region_is_one_whole_slice_at_the_chosen_level(axial):
    region = parenchyma_2d(axial.image, axial.liver, [axial.lesion], level=(0, 0, -29))
    assert set(axial.at[array(region) == 1][:, 2]) == {-28.5}
    assert volume_mm3(region) / 3 == pytest.approx(np.pi * (55**2 - 28.5**2 - 6**2), rel=0.06)


def test_3d_region_is_40_cm3_in_the_right_posterior_liver(abdomen):
    region = parenchyma_3d(abdomen.image, abdomen.liver, [abdomen.lesion])
    abdomen.assert_clear(region)
    assert not array(region)[abdomen.vessels].any()
    assert volume_mm3(region) == pytest.approx(40_000, abs=4)
    left, back, _ = centroid(region)
    assert left < 0 < back


def test_controls_are_apart_from_each_other_and_have_the_lesions_shape(abdomen):
    controls = normal_controls(abdomen.image, abdomen.liver, [abdomen.lesion], abdomen.lesion, count=4)
    shape = np.argwhere(array(abdomen.lesion))
    assert sum(map(array, controls)).max() == 1
    for control in controls:
        abdomen.assert_clear(control, from_lesion_mm=10)
        assert len(np.unique(np.argwhere(array(control)) - shape, axis=0)) == 1
        assert abdomen.vessels[array(control) == 1].mean() <= 0.05


def test_controls_follow_the_seed_and_match_another_patients_lesion(axial):
    other = ball(blank((40, 40, 12), (0.7, 0.7, 2.4), (300, 0, 0), OBLIQUE), (300, 0, 0), 9)
    first, again, second = (normal_controls(axial.image, axial.liver, [], other, seed=seed)[0] for seed in (1, 1, 2))
    assert np.array_equal(array(first), array(again))
    assert not np.array_equal(array(first), array(second))
    assert volume_mm3(first) == pytest.approx(volume_mm3(other), abs=4)
    assert np.linalg.norm(axial.at[array(first) == 1] - centroid(first), axis=1).max() < 9 + 2


@pytest.mark.parametrize(
    "region",
    [
        lambda image, liver, lesion: largest_slices(lesion),
        lambda image, liver, lesion: peritumoral_rim(lesion, liver),
        lambda image, liver, lesion: parenchyma_2d(image, liver, [lesion]),
        lambda image, liver, lesion: parenchyma_3d(image, liver, [lesion]),
        lambda image, liver, lesion: normal_controls(image, liver, [lesion], lesion)[0],
    ],
    ids=["slices", "rim", "2d", "3d", "control"],
)
def test_the_order_of_storage_changes_nothing(axial, region):
    images = axial.image, axial.liver, axial.lesion
    turned = region(*(sitk.DICOMOrient(image, "IRP") for image in images))
    assert np.array_equal(array(sitk.DICOMOrient(turned, "LPS")), array(region(*images)))


@pytest.mark.parametrize(
    ("region", "cause"),
    [
        (lambda a: largest_slices(GRID), "lesion is empty"),
        (lambda a: peritumoral_rim(a.lesion, ball(GRID, (-40, 0, 0), 9)), "No liver lies within 5 mm"),
        (lambda a: peritumoral_rim(a.lesion, a.liver, 0.5), "thinner than half a voxel"),
        (lambda a: parenchyma(a.image, a.liver, [a.liver]), "No parenchyma"),
        (lambda a: parenchyma(a.image[1:], a.liver), "same voxels"),
        (lambda a: parenchyma_2d(a.image, a.liver, level=(0, 0, 400)), "0.0 cm²"),
        (lambda a: parenchyma_3d(a.image, ball(GRID, (0, 0, 0), 30)), "40 cm³ are needed"),
        (lambda a: normal_controls(a.image, a.liver, [a.lesion], ball(GRID, (0, 0, 0), 45)), "0 of 1"),
        (lambda a: normal_controls(a.image, a.lesion, [], a.liver), "0 of 1"),
    ],
)
def test_a_region_that_does_not_fit_is_refused(axial, region, cause):
    with pytest.raises(InputError, match=cause):
        region(axial)


def test_on_a_real_t2_scan_the_region_loses_the_bright_vessels_and_stays_in_the_liver(shared_data):
    image = sitk.ReadImage(shared_data / "liver_mr_chaos" / "image_1.nii.gz")
    liver = read_segments(shared_data / "liver_mr_chaos" / "label_1.nii.gz", image)[0].mask
    inside, region = array(liver) == 1, array(parenchyma_3d(image, liver)) == 1
    assert inside[region].all()
    assert array(image)[region].std() < 0.6 * array(image)[inside].std()
