"""Feature values from PyRadiomics, where it is installed."""

import copy
import logging
from typing import Any

import scipy.special
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.settings import (
    Binning,
    BinRule,
    FeatureSettings,
    Filter,
    ImageType,
    PreprocessingMode,
    Texture,
)

try:
    import radiomics
    from pykwalify.core import Core
    from pykwalify.errors import PyKwalifyException
    from radiomics.featureextractor import RadiomicsFeatureExtractor
except ImportError as error:
    raise InputError(
        "PyRadiomics is not installed. Use the built-in engine, or pip install 'radiomics-hcc[pyradiomics]', "
        "which needs a C compiler."
    ) from error

VERSION = f"PyRadiomics {radiomics.__version__}"

# Their messages would repeat, on stderr, what the errors raised here say.
radiomics.setVerbosity(logging.CRITICAL)
logging.getLogger("pykwalify").setLevel(logging.CRITICAL)


def validate(parameters: dict[str, Any]) -> None:
    schema, functions = radiomics.getParameterValidationFiles()
    try:
        Core(source_data=copy.deepcopy(parameters), schema_files=[schema], extensions=[functions]).validate()
    except (PyKwalifyException, ValueError, TypeError) as error:
        cause = " ".join(str(getattr(error, "msg", error)).split())
        raise InputError(f"PyRadiomics does not accept these settings: {cause}") from error


def feature_values(image: sitk.Image, mask: sitk.Image, parameters: dict[str, Any]) -> dict[str, float]:
    validate(parameters)
    if Filter.LBP_3D in parameters.get("imageType", ()) and not hasattr(scipy.special, "sph_harm"):
        raise InputError("PyRadiomics skips LBP3D with scipy 1.17 or later. Use the built-in engine.")
    extractor = RadiomicsFeatureExtractor(copy.deepcopy(parameters))
    extractor.addProvenance(False)
    try:
        return {name: float(value) for name, value in extractor.execute(image, mask, label=1).items()}
    except (ValueError, MemoryError) as error:
        raise InputError(f"PyRadiomics refuses this region: {error}") from error


def to_parameters(settings: FeatureSettings, dimensions: int) -> dict[str, Any]:
    """Express the settings as a PyRadiomics parameter file, for an image that is already oriented as they ask."""
    texture = settings.texture
    foreign = any(
        not FAMILIES[each.family].in_pyradiomics or set(each.features) & set(FAMILIES[each.family].ours)
        for each in settings.selections
    )
    if foreign or texture.each_direction or settings.binning.rule is BinRule.COUNT_WITHIN_3_SD:
        raise InputError(f"PyRadiomics lacks some features of {settings.name}. Use the built-in engine.")
    setting: dict[str, Any] = {
        **_binning(settings.binning),
        "padDistance": settings.margin_voxels,
        "preCrop": settings.crop,
        **_shift(settings.energy_shift),
        "minimumROIDimensions": settings.minimum_dimensions,
        **_texture(texture),
    }
    setting["force2D"] &= dimensions == 3 or settings.frame is not PreprocessingMode.REGION
    if normalization := settings.normalization:
        setting |= {"normalize": True, "normalizeScale": normalization.scale, "removeOutliers": normalization.clip_sd}
    if resampling := settings.resampling:
        setting["resampledPixelSpacing"] = list(resampling.spacing_mm[:dimensions])
        setting["interpolator"] = resampling.interpolator.value
    if limits := settings.resegmentation:
        setting["resegmentRange"] = [limit for limit in (limits.low, limits.high) if limit is not None]
        setting |= {"resegmentMode": limits.unit.value, "resegmentShape": limits.changes_shape}
    return {
        "setting": {key: value for key, value in setting.items() if value is not None},
        "imageType": {image.filter.value: _image_type(image) for image in settings.images},
        "featureClass": {each.family: list(each.features) for each in settings.selections},
    }


def _binning(binning: Binning) -> dict[str, float]:
    return {"binWidth": binning.value} if binning.rule is BinRule.WIDTH else {"binCount": int(binning.value)}


def _shift(energy_shift: float) -> dict[str, int]:
    if energy_shift % 1:
        raise InputError("PyRadiomics needs a whole number for voxelArrayShift. Use the built-in engine.")
    return {"voxelArrayShift": int(energy_shift)}


def _texture(texture: Texture) -> dict[str, Any]:
    return {
        "force2D": texture.across_axis is not None,
        "force2Ddimension": texture.across_axis or 0,
        "distances": list(texture.distances),
        "weightingNorm": texture.merging and texture.merging.value,
        "symmetricalGLCM": texture.symmetric,
        "gldm_a": texture.dependence_tolerance,
    }


def _image_type(image: ImageType) -> dict[str, Any]:
    entries: dict[str, Any] = _binning(image.binning) if image.binning else {}
    if image.texture:
        entries |= _texture(image.texture)
    if image.energy_shift is not None:
        entries |= _shift(image.energy_shift)
    if image.filter is Filter.GRADIENT:
        entries["gradientUseSpacing"] = image.gradient_in_mm
    if circle := image.circle:
        entries |= {"lbp2DRadius": circle.radius_voxels, "lbp2DSamples": circle.samples}
        entries |= {"lbp2DMethod": circle.method.value, "force2Ddimension": circle.across_axis}
    if sphere := image.sphere:
        entries |= {"lbp3DIcosphereRadius": sphere.radius_voxels, "lbp3DIcosphereSubdivision": sphere.subdivisions}
        entries["lbp3DLevels"] = sphere.levels
    if image.filter is Filter.LOG:
        entries["sigma"] = [int(sigma) if sigma.isdigit() else float(sigma) for sigma in image.sigmas_mm]
    if image.filter is Filter.WAVELET:
        entries |= {"wavelet": image.wavelet, "start_level": image.skipped_levels, "level": image.levels}
    return entries
