"""The features of one region."""

import math

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import FeatureSettings


def extract(image: sitk.Image, mask: sitk.Image, settings: FeatureSettings) -> dict[str, float]:
    """The region is every voxel of `mask` that is not zero. The mask may lie on any grid."""
    from RadiomicsHCCLib.features import pyradiomics_engine

    mask = sitk.Resample(mask != 0, image, sitk.Transform(), sitk.sitkNearestNeighbor)
    if not sitk.GetArrayViewFromImage(mask).any():
        raise InputError("The outline covers no voxel of the image.")
    if settings.standardize_storage:
        image, mask = sitk.DICOMOrient(sitk.Cast(image, sitk.sitkFloat32)), sitk.DICOMOrient(mask)
    values = pyradiomics_engine.extract(image, mask, settings.parameters)
    if undefined := [name for name, value in values.items() if not math.isfinite(value)]:
        raise InputError(f"{undefined[0]} is not defined for this region. Is it too small, or of one grey level?")
    return values
