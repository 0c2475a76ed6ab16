"""PyRadiomics run directly, and the images that the tests share."""

import copy
import logging
from itertools import zip_longest
from unittest import mock

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage, special
from scipy.spatial.transform import Rotation

from RadiomicsHCCLib.features import measure
from RadiomicsHCCLib.features.parameter_files import from_parameters
from Testing.shapes import like


def _sph_harm(order, degree, azimuth, polar):
    """What scipy offered until 1.16. Without it PyRadiomics skips LBP3D."""
    return special.sph_harm_y(degree, order, np.abs(polar), azimuth)


def pyradiomics(image, mask, parameters):
    radiomics = pytest.importorskip("radiomics")
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    radiomics.setVerbosity(logging.CRITICAL)
    extractor = RadiomicsFeatureExtractor(copy.deepcopy(parameters))
    extractor.addProvenance(False)
    with mock.patch.object(special, "sph_harm", _sph_harm, create=True):
        return {name: float(value) for name, value in extractor.execute(image, mask).items()}


def builtin(image, mask, parameters):
    return measure(image, mask, from_parameters("test", parameters)).values


def differences(found, expected, relative=1e-6, absolute=1e-12):
    """The absolute part is for values that are 0 but for rounding."""
    return {
        name: (found[name], value)
        for name, value in expected.items()
        if not abs(found[name] - value) <= max(relative * abs(value), absolute)
    }


def assert_same_as_pyradiomics(image, mask, parameters):
    found, expected = builtin(image, mask, parameters), pyradiomics(image, mask, parameters)
    assert list(found) == list(expected), next(pair for pair in zip_longest(found, expected) if pair[0] != pair[1])
    assert not (wrong := differences(found, expected)), (len(wrong), list(wrong.items())[:4])


def whole(voxels):
    """An image, and a mask of all of it."""
    image = sitk.GetImageFromArray(voxels)
    return image, like(np.ones(voxels.shape, bool), image)


def random_region(seed, kind="anisotropic", pixel_type=np.float64):
    """A ragged blob in a noisy texture."""
    rng = np.random.default_rng(seed)
    shape = rng.integers(22, 30, 3)
    texture = ndimage.gaussian_filter(rng.standard_normal(shape), 1.2)
    image = sitk.GetImageFromArray((400 + 90 * texture / texture.std() + rng.normal(0, 15, shape)).astype(pixel_type))
    image.SetSpacing((1.0, 1.0, 1.0) if kind == "isotropic" else rng.uniform((0.7, 1.1, 2.2), (1.0, 1.5, 3.1)).tolist())
    image.SetOrigin(rng.uniform(-200, 200, 3).tolist())
    if kind == "oblique":
        image.SetDirection(Rotation.from_rotvec(rng.uniform(-0.4, 0.4, 3)).as_matrix().ravel().tolist())
    centre = np.array([2, shape[1] - 3, 2]) if kind == "edge" else shape // 2
    distance = np.linalg.norm((np.indices(shape).T - centre) / (0.8, 1, 1.2), axis=-1).T
    inside = distance + rng.normal(0, 0.7, shape) < 7
    if kind == "one slice":
        inside[np.arange(shape[0]) != centre[0]] = False
    return image, like(inside, image)
