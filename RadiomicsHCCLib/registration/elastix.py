"""The two elastix runs. This is the only module that imports `itk`, which must stay out of Slicer's process."""

from dataclasses import dataclass
from typing import Any

import itk
import numpy as np
import SimpleITK as sitk

Parameters = dict[str, Any]

COMMON: Parameters = {
    "Registration": "MultiResolutionRegistration",
    "FixedImagePyramid": "FixedSmoothingImagePyramid",
    "MovingImagePyramid": "MovingSmoothingImagePyramid",
    "Interpolator": "LinearInterpolator",
    "Metric": "AdvancedMattesMutualInformation",
    "NumberOfHistogramBins": 24,
    "Optimizer": "AdaptiveStochasticGradientDescent",
    "AutomaticParameterEstimation": "true",
    "ASGDParameterEstimationMethod": "DisplacementDistribution",
    "ImageSampler": "RandomSparseMask",
    "NewSamplesEveryIteration": "true",
    "NumberOfSpatialSamples": 2048,
    "RequiredRatioOfValidSamples": 0.05,
    "RandomSeed": 1,
    "ErodeMask": "false",
    "WriteResultImage": "false",
}

RIGID: Parameters = COMMON | {
    "Transform": "EulerTransform",
    "AutomaticScalesEstimation": "true",
    "AutomaticTransformInitialization": "false",
    "NumberOfResolutions": 2,
    "ImagePyramidSchedule": [4, 4, 4, 2, 2, 2],
    "MaximumNumberOfIterations": 100,
}

BSPLINE: Parameters = COMMON | {
    "Transform": "RecursiveBSplineTransform",
    "FinalGridSpacingInPhysicalUnits": 32,
    "NumberOfResolutions": 3,
    "GridSpacingSchedule": [2, 2, 1],
    "ImagePyramidSchedule": [4, 4, 4, 2, 2, 2, 1, 1, 1],
    "MaximumNumberOfIterations": [100, 100, 300],
}


class ElastixError(Exception):
    """Elastix gave up, as it does when the images drift apart."""


@dataclass(frozen=True)
class Pair:
    fixed: sitk.Image
    moving: sitk.Image
    fixed_mask: sitk.Image
    moving_mask: sitk.Image


def fit_rigid(pair: Pair) -> sitk.Euler3DTransform:
    found = _run(pair, RIGID)
    transform = sitk.Euler3DTransform()
    transform.SetCenter(_numbers(found, "CenterOfRotationPoint"))
    transform.SetParameters(_numbers(found, "TransformParameters"))
    return transform


def fit_bspline(pair: Pair) -> sitk.BSplineTransform:
    found = _run(pair, BSPLINE)
    transform = sitk.BSplineTransform(3)
    grid = ("GridSize", "GridOrigin", "GridSpacing", "GridDirection")
    transform.SetFixedParameters([number for name in grid for number in _numbers(found, name)])
    transform.SetParameters(_numbers(found, "TransformParameters"))
    return transform


def _run(pair: Pair, parameters: Parameters) -> Any:
    settings = itk.ParameterObject.New()
    settings.AddParameterMap({name: [str(item) for item in np.atleast_1d(value)] for name, value in parameters.items()})
    method = itk.ElastixRegistrationMethod[itk.Image[itk.F, 3], itk.Image[itk.F, 3]].New()
    method.SetFixedImage(to_itk(pair.fixed))
    method.SetMovingImage(to_itk(pair.moving))
    method.SetFixedMask(to_itk(pair.fixed_mask))
    method.SetMovingMask(to_itk(pair.moving_mask))
    method.SetParameterObject(settings)
    method.SetLogToConsole(False)
    # Threads add up their shares in an order that depends on their number, and so would the result.
    method.SetNumberOfThreads(1)
    try:
        method.Update()
    except RuntimeError as error:
        raise ElastixError(str(error)) from error
    return method.GetTransformParameterObject().GetParameterMap(0)


def to_itk(image: sitk.Image) -> Any:
    converted = itk.image_from_array(sitk.GetArrayFromImage(image))
    converted.SetOrigin(image.GetOrigin())
    converted.SetSpacing(image.GetSpacing())
    converted.SetDirection(itk.matrix_from_array(np.reshape(image.GetDirection(), (3, 3))))
    return converted


def _numbers(parameter_map: Any, name: str) -> list[float]:
    return [float(text) for text in parameter_map[name]]
