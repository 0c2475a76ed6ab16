import math

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter


def as_mask(voxels, spacing=(0.8, 0.8, 3.0)):
    mask = sitk.GetImageFromArray(voxels.astype(np.uint8))
    mask.SetSpacing(spacing)
    return mask


def size_mm(mask):
    return math.dist(*longest_in_plane_diameter(mask))


def elliptic_cylinder(length_mm, aspect, rng, spacing=(0.8, 0.8, 3.0)):
    _, y, x = np.indices((25, 100, 100))
    x, y = (x - 50 + rng.uniform()) * spacing[0], (y - 50 + rng.uniform()) * spacing[1]
    turn = rng.uniform(0, np.pi)
    along, across = x * np.cos(turn) + y * np.sin(turn), y * np.cos(turn) - x * np.sin(turn)
    return as_mask(np.hypot(along, across / aspect) <= length_mm / 2, spacing)


@pytest.mark.parametrize("length_mm", [10, 20, 50])
@pytest.mark.parametrize("aspect", [1.0, 0.65])
def test_ellipses_measure_their_major_axis(length_mm, aspect):
    rng = np.random.default_rng(0)
    errors_mm = [size_mm(elliptic_cylinder(length_mm, aspect, rng)) - length_mm for _ in range(12)]
    assert abs(np.mean(errors_mm)) < 0.3
    assert np.abs(errors_mm).max() < 0.8


def test_oblong_pixels_are_measured_in_millimetres():
    mask = elliptic_cylinder(30, 0.8, np.random.default_rng(0), spacing=(0.6, 1.0, 4.0))
    assert size_mm(mask) == pytest.approx(30, abs=0.6)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1), (1, 2, 0)])
def test_stays_in_the_acquired_slice_however_the_axes_are_stored(order):
    mask = sitk.PermuteAxes(elliptic_cylinder(20, 0.8, np.random.default_rng(0)), order)
    start, end = longest_in_plane_diameter(mask)
    assert start[2] == pytest.approx(end[2])
    assert math.dist(start, end) == pytest.approx(20, abs=0.6)


def test_does_not_span_separate_nodules():
    _, y, x = np.indices((1, 40, 80))
    mask = as_mask((np.hypot(x - 20.3, y - 20.2) <= 12.5) | (np.hypot(x - 60, y - 20) <= 6))
    assert size_mm(mask) == pytest.approx(25 * 0.8, abs=0.4)


def test_one_voxel_is_one_pixel_wide():
    assert size_mm(as_mask(np.ones((1, 1, 1)))) == pytest.approx(0.8)


def test_an_empty_outline_is_refused():
    with pytest.raises(InputError, match="empty"):
        longest_in_plane_diameter(as_mask(np.zeros((3, 4, 5))))
