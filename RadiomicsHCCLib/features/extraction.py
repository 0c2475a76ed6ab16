"""The features of one region."""

import importlib.metadata
import math
import warnings
from dataclasses import dataclass, replace

import numpy as np
import scipy
import SimpleITK as sitk

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import doubts
from RadiomicsHCCLib.features.masked_image import MaskedImage, masked_image
from RadiomicsHCCLib.features.parameter_files import interpreted
from RadiomicsHCCLib.features.preparation import Prepared, prepare
from RadiomicsHCCLib.features.settings import Engine, FeatureSettings, PreprocessingMode
from RadiomicsHCCLib.progress import Progress, silent

_FILTER_PACKAGES = ("PyWavelets", "scikit-image", "trimesh")


@dataclass(frozen=True)
class Measurement:
    values: dict[str, float]  # all finite
    flags: tuple[str, ...]  # a sentence for each reason to doubt them


def extract(
    image: sitk.Image, mask: sitk.Image, settings: FeatureSettings, engine: Engine = Engine.BUILTIN
) -> dict[str, float]:
    """Return the features of one region by name. It is `measure`, with each flag as a `DoubtfulRegionWarning`."""
    measurement = measure(image, mask, settings, engine)
    for flag in measurement.flags:
        warnings.warn(flag, doubts.DoubtfulRegionWarning, stacklevel=2)
    return measurement.values


def measure(
    image: sitk.Image,
    mask: sitk.Image,
    settings: FeatureSettings,
    engine: Engine = Engine.BUILTIN,
    progress: Progress = silent,
) -> Measurement:
    """Return the features of one region, with the reasons to doubt them.

    The region is all of `mask` that is not 0, unless the settings name a label. The mask may lie on any grid.
    `settings` come from `load_settings`. Raises InputError if a feature is not defined for the region.
    """
    settings = interpreted(settings)
    masked = masked_image(image, mask, settings)
    if Engine(engine) is Engine.PYRADIOMICS:
        values, flags = _with_pyradiomics(masked, settings)
    elif settings.pyradiomics_file is not None:
        raise InputError(f"The settings {settings.name} were loaded for PyRadiomics. Use --engine pyradiomics.")
    else:
        from RadiomicsHCCLib.features.builtin_engine import feature_values

        values, flags = {}, []
        for part in settings.parts():
            prepared = prepare(masked, part)
            found, levels_spanned = feature_values(prepared, part, progress)
            values |= found
            flags += doubts.region_flags(prepared) + doubts.level_flags(levels_spanned)
    if undefined := [name for name, value in values.items() if not math.isfinite(value)]:
        raise InputError(f"{undefined[0]} is not defined for this region: it is too small, too thin or too uniform.")
    return Measurement(values, tuple(dict.fromkeys((*masked.flags, *flags))))


def versions(engine: Engine) -> str:
    """Name the version of every package that the feature values depend on."""
    if engine == Engine.PYRADIOMICS:
        from RadiomicsHCCLib.features.pyradiomics_engine import VERSION

        computed_by = VERSION
    else:
        computed_by = f"numba {importlib.metadata.version('numba')}"
    filters = "; ".join(f"{name} {importlib.metadata.version(name)}" for name in _FILTER_PACKAGES)
    return (
        f"RadiomicsHCC {__version__}; {computed_by}; {filters}; "
        f"SimpleITK {sitk.__version__}; numpy {np.__version__}; scipy {scipy.__version__}"
    )


def _with_pyradiomics(masked: MaskedImage, settings: FeatureSettings) -> tuple[dict[str, float], list[str]]:
    from RadiomicsHCCLib.features import pyradiomics_engine

    image, mask, parameters = masked.image, masked.mask, settings.pyradiomics_file
    if parameters is None:
        flags = [flag for part in settings.parts() for flag in _flags_before_pyradiomics(prepare(masked, part), part)]
        if settings.frame is PreprocessingMode.REGION:  # which PyRadiomics cannot make
            prepared = prepare(masked, settings.parts()[0])
            image, mask = prepared.image, prepared.mask
            settings = replace(settings, normalization=None, resampling=None, crop=False)
        elif settings.frame is PreprocessingMode.LPS:
            image = sitk.Cast(image, sitk.sitkFloat32)
        parameters = pyradiomics_engine.to_parameters(settings, 2 if masked.is_picture else 3)
    else:
        flags = ["These settings need PyRadiomics, so the region's size and grey levels were not checked."]
    if parameters.get("setting", {}).get("resampledPixelSpacing"):
        mask = masked.anchor
    if masked.is_picture:
        image, mask = (each[:, :, each.GetDepth() // 2] for each in (image, mask))
    return pyradiomics_engine.feature_values(image, mask, parameters), flags


def _flags_before_pyradiomics(prepared: Prepared, settings: FeatureSettings) -> list[str]:
    """Give the built-in engine's flags, and refuse more bins than PyRadiomics has memory for."""
    from RadiomicsHCCLib.features.binning import binned_images

    images = binned_images(prepared, settings) if settings.is_binned else ()
    levels_spanned = {name: int(np.ptp(levels)) + 1 for name, _, levels in images}
    return doubts.region_flags(prepared) + doubts.level_flags(levels_spanned)
