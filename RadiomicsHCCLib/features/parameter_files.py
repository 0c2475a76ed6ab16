"""PyRadiomics parameter files. Every entry is either taken or refused by name."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import words
from RadiomicsHCCLib.features.settings import (
    Binning,
    BinRule,
    CirclePattern,
    Engine,
    FeatureSettings,
    Filter,
    ImageType,
    Interpolator,
    Normalization,
    PatternMethod,
    Population,
    RangeUnit,
    Resampling,
    Resegmentation,
    Selection,
    SpherePattern,
    Texture,
    Weighting,
)
from RadiomicsHCCLib.storage import from_json

_FOR_FILTERS = words(
    "sigma wavelet start_level level gradientUseSpacing lbp2DRadius lbp2DSamples lbp2DMethod lbp3DLevels "
    "lbp3DIcosphereRadius lbp3DIcosphereSubdivision"
)
_FOR_FEATURES = words("force2D force2Ddimension distances weightingNorm symmetricalGLCM gldm_a voxelArrayShift")
# PyRadiomics accepts these names and gives no column for them, since each is constant or repeats another feature.
_WITHDRAWN = {
    "glcm": words("Dissimilarity Homogeneity1 Homogeneity2 SumVariance"),
    "gldm": words("GrayLevelNonUniformityNormalized DependencePercentage"),
}


@dataclass(frozen=True)
class VoxelSettings:
    """How a parameter file wants its maps: the windows' radius in voxels, and the value outside the mask."""

    radius: int | None = None
    outside: float = 0.0


class _Section:
    """A section of a parameter file. It hands out its entries, so that those never asked for can be refused."""

    def __init__(self, name: str, entries: Any) -> None:
        if not isinstance(entries, dict | None):
            raise InputError(f"{name} must hold names with their values.")
        self.name, self.entries = name, dict(entries or {})

    def take(self, key: str, kind: Any, default: Any = None) -> Any:
        value = self.entries.pop(key, None)
        if any(isinstance(item, float) and not math.isfinite(item) for item in _listed(value)):
            raise InputError(f"{key} must be finite.")
        return default if value is None else from_json(kind, value, key)

    def refuse_the_rest(self) -> None:
        if self.entries:
            raise _unsupported(f"{', '.join(map(str, self.entries))} (in {self.name})")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


class _UnsupportedError(InputError):
    """An entry that PyRadiomics may know, and the built-in engine does not."""


def _unsupported(what: str) -> InputError:
    return _UnsupportedError(f"the built-in engine does not support {what}. Correct or remove that")


def read_parameter_file(path: Path, engine: Engine | None) -> FeatureSettings:
    """Read a parameter file. `engine` is None where the user cannot choose one, so that no message advises that."""
    content = _content(path)
    with _naming(path, engine):
        return (_for_pyradiomics if engine == Engine.PYRADIOMICS else from_parameters)(path.name, content)


def read_voxel_settings(path: Path) -> VoxelSettings:
    """Read a parameter file's section `voxelSetting`, which applies only to feature maps."""
    content = _content(path)
    with _naming(path, None):
        section = _Section("voxelSetting", content.get("voxelSetting"))
        section.take("voxelBatch", int)
        if not section.take("maskedKernel", bool, True):
            raise _unsupported("maskedKernel: false, since its windows are clipped to the mask")
        # YAML reads a bare nan as text, which PyRadiomics then converts.
        outside = section.entries.pop("initValue", None) or 0
        try:
            settings = VoxelSettings(section.take("kernelRadius", int), float(outside))
        except (TypeError, ValueError) as error:
            raise InputError(f"initValue must be a number or nan, not {outside}.") from error
        section.refuse_the_rest()
        return settings


def _content(path: Path) -> dict[str, Any]:
    from ruamel.yaml import YAML, YAMLError

    try:
        content = YAML(typ="safe", pure=True).load(path)
    except (YAMLError, OSError, ValueError) as error:
        raise InputError(f"{path} could not be read as YAML or JSON: {' '.join(str(error).split())}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} is not a PyRadiomics parameter file: it has no setting, imageType or featureClass.")
    return content


@contextmanager
def _naming(path: Path, engine: Engine | None) -> Iterator[None]:
    try:
        yield
    except _UnsupportedError as error:
        raise InputError(f"{path}: {error}{', or use --engine pyradiomics' if engine else ''}.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _for_pyradiomics(name: str, content: dict[str, Any]) -> FeatureSettings:
    from RadiomicsHCCLib.features.pyradiomics_engine import validate

    validate(content)
    return interpreted(
        FeatureSettings(name, (), label=content.get("setting", {}).get("label"), pyradiomics_file=content)
    )


def interpreted(settings: FeatureSettings) -> FeatureSettings:
    """Read the file that these settings hold for PyRadiomics, if the built-in engine can run it.

    Tables and models of an earlier release hold such a file wherever that release lacked one of its filters.
    """
    if settings.pyradiomics_file is None:
        return settings
    try:
        return replace(from_parameters(settings.name, settings.pyradiomics_file), label=settings.label)
    except InputError:
        return settings


def from_parameters(name: str, content: dict[str, Any]) -> FeatureSettings:
    file = _Section("the file", content)
    setting = _Section("setting", file.take("setting", Any))
    images = _Section("imageType", file.take("imageType", Any) or {"Original": None})
    inherited = {key: setting.entries.get(key) for key in _FOR_FEATURES}
    inherited |= {key: setting.entries.pop(key, None) for key in _FOR_FILTERS}
    texture = _texture(setting)
    defaults = [name for name, family in FAMILIES.items() if family.in_pyradiomics]
    families = _Section("featureClass", file.take("featureClass", Any) or dict.fromkeys(defaults))
    if texture.across_axis is None and "shape" in families.entries:  # The image is 3D, so PyRadiomics skips shape2D.
        families.entries.pop("shape2D", None)
    file.take("voxelSetting", Any)  # It bears only on maps, for which `read_voxel_settings` reads it.
    file.refuse_the_rest()
    # These cannot change a value: a mask is always put on the image's grid, and tables always record their settings.
    for key, kind in (("correctMask", bool), ("geometryTolerance", float), ("additionalInfo", bool)):
        setting.take(key, kind)
    settings = FeatureSettings(
        name,
        tuple(_selection(family, features) for family, features in families.entries.items()),
        normalization=_normalization(setting),
        resampling=_resampling(setting),
        margin_voxels=setting.take("padDistance", int, 5),
        crop=setting.take("preCrop", bool, False),
        resegmentation=_resegmentation(setting),
        binning=_binning(setting, Binning()),
        texture=texture,
        energy_shift=setting.take("voxelArrayShift", float, 0.0),
        label=setting.take("label", int),
        minimum_dimensions=setting.take("minimumROIDimensions", int, 2),
        minimum_voxels=setting.take("minimumROISize", int, 1) + 1,  # PyRadiomics refuses that size itself too
    )
    setting.refuse_the_rest()
    kinds = (_image_type(kind, own, inherited, settings) for kind, own in images.entries.items())
    return replace(settings, images=tuple(kinds))


def _selection(name: str, features: Any) -> Selection:
    if name not in FAMILIES:
        raise _unsupported(f"the feature class {name}")
    family = FAMILIES[name]
    listed = from_json(tuple[str, ...], features or [], name) or family.defaults
    chosen = tuple(feature for feature in listed if feature not in _WITHDRAWN.get(name, ()))
    for feature in chosen:
        if feature not in family.features or feature in family.ours:
            raise _unsupported(f"the feature {feature} of {name}")
    if not chosen:
        raise InputError(f"{name} lists only features that PyRadiomics has withdrawn: {', '.join(listed)}.")
    return Selection(name, chosen)


def _binning(section: _Section, general: Binning) -> Binning:
    if general.rule is BinRule.COUNT and section.entries.get("binCount", 0) is None:
        raise _unsupported("a binCount of null for one image type")
    width, count = section.take("binWidth", float), section.take("binCount", int)
    # As in PyRadiomics, a count wins over a width, wherever each is given.
    if count is not None:
        return Binning(BinRule.COUNT, float(count))
    return general if width is None or general.rule is BinRule.COUNT else Binning(BinRule.WIDTH, width)


def _image_type(name: str, entries: Any, inherited: dict[str, Any], general: FeatureSettings) -> ImageType:
    if name not in list(Filter):
        raise _unsupported(f"the image type {name}")
    own = _Section(name, entries)
    own.entries = inherited | own.entries
    axis = own.entries["force2Ddimension"] or 0
    binning, texture, shift = _binning(own, general.binning), _texture(own), own.take("voxelArrayShift", float, 0.0)
    in_mm = own.take("gradientUseSpacing", bool, True)
    circle = CirclePattern(
        own.take("lbp2DRadius", float, 1.0),
        own.take("lbp2DSamples", int, 8),
        own.take("lbp2DMethod", PatternMethod, PatternMethod.UNIFORM),
        axis,
    )
    sphere = SpherePattern(
        own.take("lbp3DIcosphereRadius", float, 1.0),
        own.take("lbp3DIcosphereSubdivision", int, 1),
        own.take("lbp3DLevels", int, 2),
    )
    image = ImageType(
        Filter(name),
        tuple(map(str, own.take("sigma", tuple[Any, ...], ()))),
        own.take("wavelet", str, "coif1"),
        own.take("start_level", int, 0),
        own.take("level", int, 1),
        None if binning == general.binning else binning,
        None if texture == general.texture else texture,
        None if shift == general.energy_shift else shift,
        in_mm or name != Filter.GRADIENT,
        circle if name == Filter.LBP_2D else None,
        sphere if name == Filter.LBP_3D else None,
    )
    own.refuse_the_rest()
    return image


def _normalization(setting: _Section) -> Normalization | None:
    scale, clip_sd = setting.take("normalizeScale", float, 1.0), setting.take("removeOutliers", float)
    return Normalization(Population.IMAGE, scale, clip_sd) if setting.take("normalize", bool) else None


def _resampling(setting: _Section) -> Resampling | None:
    spacing = setting.take("resampledPixelSpacing", tuple[float, ...])
    named = setting.entries.pop("interpolator", Interpolator.BSPLINE)
    if named is None:  # which turns resampling off in PyRadiomics
        return None
    interpolator = next((each for each in Interpolator if named in (each, getattr(sitk, each))), None)
    if interpolator is None:
        raise _unsupported(f"the interpolator {named}")
    if spacing is None:
        return None
    if len(spacing) not in (2, 3):
        raise InputError("resampledPixelSpacing needs a value for each axis of the image.")
    return Resampling((spacing[0], spacing[1], spacing[2] if len(spacing) == 3 else 0.0), interpolator)


def _resegmentation(setting: _Section) -> Resegmentation | None:
    limits = setting.take("resegmentRange", tuple[float, ...])
    unit = setting.take("resegmentMode", RangeUnit, RangeUnit.INTENSITY)
    changes_shape = setting.take("resegmentShape", bool, False)
    if limits is None:
        return None
    if len(limits) not in (1, 2):
        raise InputError("resegmentRange needs one or two values.")
    return Resegmentation(unit, min(limits), max(limits) if len(limits) == 2 else None, changes_shape)


def _texture(setting: _Section) -> Texture:
    axis = setting.take("force2Ddimension", int, 0)
    return Texture(
        across_axis=axis if setting.take("force2D", bool) else None,
        distances=setting.take("distances", tuple[int, ...], (1,)),
        merging=setting.take("weightingNorm", Weighting),
        symmetric=setting.take("symmetricalGLCM", bool, True),
        dependence_tolerance=setting.take("gldm_a", int, 0),
    )
