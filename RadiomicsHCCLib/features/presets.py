"""The published studies' settings. Those for CT and MR give the same values however an image was stored."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import words
from RadiomicsHCCLib.features.parameter_files import read_parameter_file
from RadiomicsHCCLib.features.settings import (
    Binning,
    BinRule,
    Engine,
    FeatureSettings,
    Filter,
    ImageType,
    Normalization,
    Population,
    PreprocessingMode,
    Resampling,
    Selection,
    Texture,
)
from RadiomicsHCCLib.terms import Modality


def _defaults(family: str, without: str = "") -> Selection:
    return Selection(family, tuple(name for name in FAMILIES[family].defaults if name not in words(without)))


def _at_2_mm(name: str, modality: Modality | None, *selections: Selection) -> FeatureSettings:
    if modality is None:
        raise InputError(f"The preset {name} treats CT and MR differently. Give --modality mr or ct.")
    settings = FeatureSettings(name, selections, PreprocessingMode.REGION, resampling=Resampling((2.0, 2.0, 2.0)))
    # Hounsfield units mean the same on every scanner; MR intensities do not.
    if modality is Modality.CT:
        return replace(settings, energy_shift=1000.0)
    return replace(settings, normalization=Normalization(Population.BODY_ABOVE_AIR, scale=100.0), energy_shift=300.0)


def _pyradiomics_1132(name: str, modality: Modality | None) -> FeatureSettings:
    """The 1,132 features of Sun et al. 2022. The bin width, sigmas and shifts are our choice."""
    settings = _at_2_mm(
        name,
        modality,
        *map(_defaults, ("shape", "firstorder")),
        _defaults("glcm", without="MCC SumAverage"),
        *map(_defaults, ("glrlm", "glszm", "gldm")),
    )
    images = (ImageType(), ImageType(Filter.WAVELET), ImageType(Filter.LOG, sigmas_mm=("2.0", "3.0", "4.0", "5.0")))
    return replace(settings, images=images, margin_voxels=10)


def _analysis_kit(name: str, modality: Modality | None) -> FeatureSettings:
    """The feature families of Jiang et al. 2019, whose program is not public."""
    families = ("shape", "firstorder", "glcm", "glrlm", "glszm")
    return _at_2_mm(name, modality, *map(_defaults, families))


def _mazda(name: str, modality: Modality | None) -> FeatureSettings:
    """Li et al. 2022: axial slices, with the mean ± 3 SD in 6 bits."""
    histogram = "Mean Variance Skewness ExcessKurtosis 1Percentile 10Percentile Median 90Percentile 99Percentile"
    haralick = (
        "JointEnergy Contrast Correlation SumSquares Idm SumAverage ClusterTendency SumEntropy JointEntropy "
        "DifferenceVariance DifferenceEntropy"
    )
    runs = "RunLengthNonUniformity GrayLevelNonUniformity LongRunEmphasis ShortRunEmphasis RunPercentage"
    return FeatureSettings(
        name,
        (
            Selection("firstorder", words(histogram)),
            Selection("glcm", words(haralick)),
            Selection("glrlm", words(runs)),
            *(Selection(family, FAMILIES[family].features) for family in ("gradient", "autoregressive", "haar")),
        ),
        PreprocessingMode.REGION,
        binning=Binning(BinRule.COUNT_WITHIN_3_SD, 64.0),
        texture=Texture(across_axis=0, each_direction=True),
    )


def _lifex_45(name: str, modality: Modality | None) -> FeatureSettings:
    """Elkilany et al. 2021: 1.2 × 1.2 × 3 mm, with 64 levels from the region's minimum to its maximum."""
    conventional = "Minimum Mean StandardDeviation Maximum 25Percentile Median 75Percentile"
    glcm = "Id JointEnergy Contrast Correlation JointEntropyLog10 JointEntropy DifferenceAverage"
    common = "GrayLevelNonUniformityNormalized GrayLevelVariance"
    return FeatureSettings(
        name,
        (
            Selection("firstorder", words(conventional)),
            Selection("histogram", words("Skewness Kurtosis ExcessKurtosis EntropyLog10 Entropy Uniformity")),
            Selection("glcm", words(glcm)),
            _defaults("glrlm", without=f"{common} RunLengthNonUniformityNormalized RunVariance RunEntropy"),
            Selection("ngtdm", words("Coarseness Contrast Busyness")),
            _defaults("glszm", without=f"{common} SizeZoneNonUniformityNormalized ZoneVariance ZoneEntropy"),
        ),
        PreprocessingMode.REGION,
        resampling=Resampling((1.2, 1.2, 3.0)),
        binning=Binning(BinRule.COUNT, 64.0),
    )


def _ultrasound_350(name: str, modality: Modality | None) -> FeatureSettings:
    """As many features as Dong et al. 2019 had: 70 of our choice, in 2D, on an image and its four wavelet bands."""
    common = "GrayLevelNonUniformityNormalized"
    return FeatureSettings(
        name,
        (
            _defaults("firstorder", without="TotalEnergy RobustMeanAbsoluteDeviation"),
            _defaults("glcm", without="MCC"),
            _defaults("glrlm", without=f"{common} RunLengthNonUniformityNormalized RunEntropy"),
            _defaults("glszm", without=f"{common} SizeZoneNonUniformityNormalized ZoneEntropy"),
            _defaults("ngtdm"),
        ),
        PreprocessingMode.LPS,
        images=(ImageType(), ImageType(Filter.WAVELET)),
        binning=Binning(BinRule.COUNT, 32.0),
        texture=Texture(across_axis=0),
    )


PRESETS: dict[str, Callable[[str, Modality | None], FeatureSettings]] = {
    "pyradiomics-1132": _pyradiomics_1132,
    "analysis-kit": _analysis_kit,
    "mazda": _mazda,
    "lifex-45": _lifex_45,
    "ultrasound-350": _ultrasound_350,
}


def load_settings(
    preset_name_or_path: str | Path, modality: Modality | str | None = None, engine: Engine | None = Engine.BUILTIN
) -> FeatureSettings:
    """Return the settings of a preset, by its name, or of a PyRadiomics parameter file, by its path.

    `modality` is "ct" or "mr", for a preset that treats them differently. A file is refused if `engine` cannot do all
    that it asks; None means the built-in engine, where the user has no choice.
    """
    if isinstance(preset_name_or_path, str) and preset_name_or_path in PRESETS:
        if modality is not None and modality.lower() not in list(Modality):
            raise InputError(f"The modality must be mr or ct, not {modality}.")
        return PRESETS[preset_name_or_path](preset_name_or_path, Modality(modality.lower()) if modality else None)
    path = Path(preset_name_or_path)
    if not path.is_file() and str(path) in PRESETS:
        raise InputError(f"There is no parameter file {path}. Give that name as a preset.")
    if not path.is_file():
        raise InputError(f"{path} is neither a parameter file nor a preset ({', '.join(PRESETS)}).")
    return read_parameter_file(path, engine)
