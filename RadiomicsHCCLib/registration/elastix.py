"""The settings of the elastix runs, and the processes that make them."""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration import elastix_process

Parameters = dict[str, Any]

COMMON: Parameters = {
    "Registration": "MultiResolutionRegistration",
    "FixedImagePyramid": "FixedRecursiveImagePyramid",
    "MovingImagePyramid": "MovingRecursiveImagePyramid",
    "Interpolator": "LinearInterpolator",
    "ResampleInterpolator": "FinalLinearInterpolator",
    "Metric": "AdvancedMattesMutualInformation",
    "NumberOfHistogramBins": 24,
    "Optimizer": "AdaptiveStochasticGradientDescent",
    "AutomaticParameterEstimation": "true",
    "ASGDParameterEstimationMethod": "DisplacementDistribution",
    "NumberOfSamplesForExactGradient": 20000,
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
    # The search has come close already, and a step of a whole coarse voxel can jump to the wrong edge.
    "MaximumStepLength": 1,
}

LOOSE: Parameters = COMMON | {
    "Transform": "RecursiveBSplineTransform",
    "FinalGridSpacingInPhysicalUnits": 20,
    "NumberOfResolutions": 3,
    "GridSpacingSchedule": [4, 2, 1],
    "ImagePyramidSchedule": [4, 4, 4, 2, 2, 2, 1, 1, 1],
    "MaximumNumberOfIterations": [60, 120, 160],
}
"""Free to follow anything, which shows where the tissue misleads."""

STIFF: Parameters = LOOSE | {
    "Registration": "MultiMetricMultiResolutionRegistration",
    "Metric": ["AdvancedMattesMutualInformation", "TransformBendingEnergyPenalty"],
    "Metric0Weight": 1,
    "Metric1Weight": 500,
    # The penalty costs more for each sample than the images do, and needs fewer.
    "ImageSampler": ["RandomSparseMask", "RandomSparseMask"],
    "ImageSampler1NumberOfSpatialSamples": 512,
    "MaximumNumberOfIterations": [80, 80, 200],
}
"""It stays smooth where the liver has no texture to hold it."""

SUPPLE: Parameters = STIFF | {"Metric1Weight": 50}
"""For scans between which the organs have changed their shape. On others it would only follow the noise."""


class ElastixError(Exception):
    """Elastix gave up, as it does when the images drift apart."""


@dataclass(frozen=True)
class ImagePair:
    """Upright fixed and any moving image of 32-bit floats, with masks of bytes."""

    fixed: sitk.Image
    moving: sitk.Image
    fixed_mask: sitk.Image | None = None
    moving_mask: sitk.Image | None = None


class Elastix:
    """Processes that run elastix, which would hold Python's lock for the whole of a fit. Threads can share them."""

    def __init__(self) -> None:
        self.idle: SimpleQueue[Any] = SimpleQueue()

    def fit(self, pair: ImagePair, *stages: Parameters) -> list[sitk.Transform]:
        """Run rigid or B-spline stages. Each one's transform is applied after that of the stage before."""
        roles = ("FixedImage", "MovingImage", "FixedMask", "MovingMask")
        volumes = {
            role: (sitk.GetArrayFromImage(image), image.GetOrigin(), image.GetSpacing(), image.GetDirection())
            for role, image in zip(roles, vars(pair).values(), strict=True)
            if image is not None
        }
        maps = [{name: [str(item) for item in np.atleast_1d(value)] for name, value in each.items()} for each in stages]
        process = self.idle.get()
        try:
            pickle.dump((volumes, maps), process.stdin, pickle.HIGHEST_PROTOCOL)
            process.stdin.flush()
            reply = pickle.load(process.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError) as error:
            raise InputError("The process that runs elastix ended unexpectedly. Did it run out of memory?") from error
        finally:
            self.idle.put(process)
        if isinstance(reply, str):
            raise ElastixError(reply)
        return [_to_transform(found) for found in reply]


@contextmanager
def running_elastix(count: int = 1) -> Iterator[Elastix]:
    """Start `count` processes, which load elastix while the caller prepares its images, and end them afterwards."""
    if find_spec("itk") is None:
        raise ModuleNotFoundError("Registration needs the package itk-elastix.", name="itk")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
    elastix, processes = Elastix(), []
    try:
        for _ in range(count):
            process = subprocess.Popen(
                [sys.executable, "-P", elastix_process.__file__],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
            processes.append(process)
            elastix.idle.put(process)
        yield elastix
    finally:
        for process in processes:
            process.kill()
        for process in processes:
            with suppress(OSError), process:  # Leaving closes its pipes and waits for it.
                pass


def _to_transform(found: elastix_process.ParameterMap) -> sitk.Transform:
    def numbers(*names: str) -> list[float]:
        return [float(text) for name in names for text in found[name]]

    transform: sitk.Transform
    if found["Transform"][0] == "EulerTransform":
        transform = sitk.Euler3DTransform(numbers("CenterOfRotationPoint"))
    else:
        transform = sitk.BSplineTransform(3)
        transform.SetFixedParameters(numbers("GridSize", "GridOrigin", "GridSpacing", "GridDirection"))
    transform.SetParameters(numbers("TransformParameters"))
    return transform
