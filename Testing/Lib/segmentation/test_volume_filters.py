"""The quick forms of ordinary filters, against scipy's and SimpleITK's."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.blurring import blurred
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.segmentation.focal.field import resampled
from RadiomicsHCCLib.segmentation.liver import preprocessing, winograd
from RadiomicsHCCLib.segmentation.threads import Threads

VOXELS = np.random.default_rng(0).normal(size=(5, 37, 50)).astype(np.float32)


@pytest.mark.parametrize("mode", ["constant", "reflect"])
@pytest.mark.parametrize("sigma", [0.5, 8.0, (0.0, 0.1, 1.3)])
def test_blurred_is_the_gaussian_filter(sigma, mode):
    expected = ndimage.gaussian_filter(VOXELS, sigma, mode=mode, truncate=3)
    np.testing.assert_allclose(blurred(VOXELS, sigma, mode), expected, atol=1e-6)
    np.testing.assert_array_equal(blurred(VOXELS, sigma, mode, precision=np.float64), expected)


def test_a_phase_is_sampled_where_its_b_spline_leads():
    scan = Grid.centred((80, 80, 80), (1.5,) * 3)
    ramp = scan.image(scan.points().sum(axis=-1).astype(np.float32))  # Its values are millimetres.
    spline = sitk.BSplineTransformInitializer(ramp, [4, 4, 4])
    spline.SetParameters(np.random.default_rng(0).normal(0, 4, spline.GetNumberOfParameters()).tolist())
    oblique = Grid((21, 26, 31), (-5, -25, -20), (1.5,) * 3, sitk.Euler3DTransform((0, 0, 0), 0, 0.2, 0.4).GetMatrix())
    expected = [sum(spline.TransformPoint(each)) for each in oblique.points().reshape(-1, 3).tolist()]
    np.testing.assert_allclose(resampled(ramp, oblique, spline).ravel(), expected, atol=0.05)


def test_the_median_is_that_of_27_voxels():
    found = sitk.GetArrayFromImage(preprocessing._median(sitk.GetImageFromArray(VOXELS)))
    np.testing.assert_array_equal(found, ndimage.median_filter(VOXELS, 3, mode="nearest"))


def test_winograd_gives_the_direct_correlation():
    kernel = np.random.default_rng(1).normal(size=(3, 3, 1, 5, 1)).astype(np.float32)
    plane = winograd.transform_plane([np.moveaxis(VOXELS[:2], 0, -1), np.moveaxis(VOXELS[2:], 0, -1)])
    found = winograd.correlate([plane], winograd.transform_kernel(kernel), VOXELS.shape[1:])[..., 0]
    expected = sum(ndimage.correlate(each, kernel[:, :, 0, at, 0], mode="constant") for at, each in enumerate(VOXELS))
    assert np.abs(found - expected).max() < 1e-4 * expected.std()


def test_threads_keep_the_order_and_stay_only_a_few_rows_ahead():
    rows = zip(range(100))
    with Threads() as threads:
        results = threads.starmap(str, rows)
        assert [next(results), next(results)] == ["0", "1"]
    assert next(rows)[0] < 10
