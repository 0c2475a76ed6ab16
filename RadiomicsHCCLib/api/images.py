"""Outlines, registration and features of single images. Points are LPS millimetres, as SimpleITK gives them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import TypeAlias

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib import features
from RadiomicsHCCLib.api import AnyPath, as_path, optional_modality, public, several, whole_number
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration import register as registering
from RadiomicsHCCLib.registration.result import Registration
from RadiomicsHCCLib.segmentation import lesion, liver
from RadiomicsHCCLib.segmentation.liver import weights
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.files import image_files, mask_files

AnyImage: TypeAlias = sitk.Image | AnyPath
"""A SimpleITK image, an image file, or a folder or zip with one DICOM series."""
load_settings = public(features.load_settings)


@public
def outline_lesion(
    image: AnyImage, start: Sequence[float], end: Sequence[float], edge_points: Iterable[Sequence[float]] = ()
) -> sitk.Image:
    """Outline a lesion in 3D from one line across it, and return a mask of 0 and 1 on the image's grid.

    `start` and `end` are opposite edges of the lesion on one slice, along its longest diameter, in LPS millimetres.
    To correct the outline, give `edge_points` on the true edge, in any plane. A second line is its two ends.
    """
    points = [_point(each, "edge_points") for each in edge_points]
    ends = _point(start, "start"), _point(end, "end")
    if isinstance(image, sitk.Image):
        return lesion.outline_lesion(image, *ends, points)
    return image_files.outline_in_file(_path(image, "image"), *ends, points).image()


@public
def outline_liver(image: AnyImage, modality: str | None = None, *, download: bool = False) -> sitk.Image:
    """Outline the liver, and return a mask of 0 and 1 on the image's grid.

    `modality` is "ct" or "mr"; DICOM says it by itself. `download` allows fetching the network's weights, once.
    """
    volume, known = _read(image, modality)
    if known is None:
        raise InputError('The image does not say whether it is CT or MRI. Give `modality` as "ct" or "mr".')
    if not download and not weights.have_weights():
        raise InputError(f"Outlining the liver needs {weights.WEIGHTS}. Allow that download with `download=True`.")
    return liver.outline_liver(volume, known, liver.fetch_weights())


@public
def register(fixed: AnyImage, moving: AnyImage, mask: AnyImage | None = None) -> Registration:
    """Align `moving`, such as an earlier exam, with `fixed`. `mask` is optional: the liver on the fixed image.

    The result's `transform` takes a point of the fixed image to the same anatomy on the moving one. Use it only if
    `quality.ok` is true; `quality.problems` says why it is not.
    """
    target = _read(fixed, parameter="fixed")[0]
    within = (
        mask if mask is None or isinstance(mask, sitk.Image) else image_files.read_liver(_path(mask, "mask"), target)
    )
    return registering.register(target, _read(moving, parameter="moving")[0], within)


@public
def extract(
    image: AnyImage,
    mask: AnyImage,
    settings: features.FeatureSettings | AnyPath = "pyradiomics-1132",
    *,
    modality: str | None = None,
    label: int | None = None,
) -> dict[str, float]:
    """Return the radiomic features of one region, by their PyRadiomics names. Each doubt about them is a warning.

    `mask` may also be a DICOM SEG or RTSTRUCT file. `label` chooses one of its segments.
    `settings` is a preset's name, a PyRadiomics parameter file, or what `load_settings` returned.
    `modality` is "ct" or "mr", for a preset that treats them differently; DICOM says it by itself.
    """
    volume, known = _read(image, modality)
    if not isinstance(settings, features.FeatureSettings):
        settings = features.load_settings(preset_or_path(settings), known)
    if label is not None:
        settings = replace(settings, label=whole_number(label, "label", highest=2**32 - 1))
    if isinstance(mask, sitk.Image):
        voxels = sitk.GetArrayViewFromImage(mask)
        if settings.label is None and (count := len(np.unique(voxels[voxels != 0]))) > 1:
            raise InputError(f"`mask` has {count} labels, and this takes one. Choose it with `label`.")
        return features.extract(volume, mask, settings)
    segment = mask_files.one_segment(_path(mask, "mask"), volume, settings)
    return features.extract(volume, segment, replace(settings, label=None))


def preset_or_path(settings: object) -> str | Path:
    if isinstance(settings, str) and settings in features.PRESETS:
        return settings
    return as_path(settings, "settings", "a preset's name or a parameter file")


def _path(image: object, parameter: str) -> Path:
    return as_path(image, parameter, "a SimpleITK image or a path")


def _read(image: AnyImage, modality: str | None = None, parameter: str = "image") -> tuple[sitk.Image, Modality | None]:
    stated = optional_modality(modality)
    if isinstance(image, sitk.Image):
        return image, stated
    return image_files.read_with_modality(_path(image, parameter), stated)


def _point(values: Sequence[float], parameter: str) -> Point:
    values = several(values)
    if len(values) != 3 or not all(isinstance(each, Real) for each in values):
        raise InputError(f"`{parameter}` must be three numbers: x, y and z in LPS millimetres.")
    return float(values[0]), float(values[1]), float(values[2])
