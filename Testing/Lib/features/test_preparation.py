"""The steps before the kernels, each against the library whose values it must give."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.features import spline
from RadiomicsHCCLib.features.kernels.pieces import piece_sizes
from RadiomicsHCCLib.features.laplacian import laplacian_of_gaussian
from RadiomicsHCCLib.features.masked_image import masked_image
from RadiomicsHCCLib.features.parameter_files import from_parameters
from Testing.shapes import like


@pytest.mark.parametrize("share", [0.02, 0.08, 0.12, 0.3, 1])
@pytest.mark.parametrize("shape", [(1, 30, 40), (14, 1, 9), (25, 30, 1), (20, 21, 22)])
def test_pieces_are_scipys(shape, share):
    inside = np.random.default_rng(0).random(shape) < share
    labels, _ = ndimage.label(inside, np.ones((3, 3, 3)))
    assert piece_sizes(inside).tolist() == np.bincount(labels.ravel())[1:].tolist()


@pytest.mark.parametrize("length", [2, 3, 7, 150])
def test_the_spline_is_scipys(length):
    voxels = np.random.default_rng(0).normal(0, 100, (length, 5, 4))
    positions = [np.linspace(-1.3, each + 0.4, 2 * each + 1) for each in voxels.shape]
    expected = ndimage.map_coordinates(voxels, np.meshgrid(*positions, indexing="ij"), mode="mirror")
    assert spline.interpolate(voxels, positions) == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("sigma_mm", [0.4, 1, 6])
def test_the_laplacian_is_itks_although_far_voxels_are_left_out(sigma_mm):
    voxels = np.random.default_rng(0).integers(-1000, 3000, (12, 90, 100)).astype(np.int16)
    image, box = sitk.GetImageFromArray(voxels), np.s_[0:5, 40:50, 85:100]
    image.SetSpacing((0.7, 0.9, 3))
    expected = sitk.GetArrayFromImage(sitk.LaplacianRecursiveGaussian(image, sigma_mm, True))[box]
    found = laplacian_of_gaussian(voxels, np.array([3, 0.9, 0.7]), sigma_mm, box)
    assert np.mean(found == expected) > 0.99 and found == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("pixel_type", [np.int8, np.int32, np.float32])
def test_a_region_is_its_label_or_else_all_that_is_not_0(pixel_type):
    image, labels = sitk.GetImageFromArray(np.arange(1000.0).reshape(10, 10, 10)), np.zeros((10, 10, 10), pixel_type)
    labels[1:3, 2:4, 3:5], labels[5:8, 5:7, 6:9] = -1, 2
    for setting, inside, box in (
        ({}, labels != 0, np.s_[1:8, 2:7, 3:9]),
        ({"label": 2}, labels == 2, np.s_[5:8, 5:7, 6:9]),
    ):
        masked = masked_image(image, like(labels, image), from_parameters("labels", {"setting": setting}))
        assert masked.box == box and np.array_equal(sitk.GetArrayViewFromImage(masked.mask), inside)
