"""What to extract and how: a preset, or a PyRadiomics parameter file."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Modality


@dataclass(frozen=True)
class FeatureSettings:
    name: str
    parameters: dict[str, Any]  # in the form of a PyRadiomics parameter file
    standardize_storage: bool = False
    """Turn the image to LPS and to floating point first, so that how it was stored cannot move a value."""


_GLCM_22 = (
    "Autocorrelation JointAverage ClusterProminence ClusterShade ClusterTendency Contrast Correlation "
    "DifferenceAverage DifferenceEntropy DifferenceVariance JointEnergy JointEntropy Imc1 Imc2 Idm Idmn Id Idn "
    "InverseVariance MaximumProbability SumEntropy SumSquares"
)


def _pyradiomics_1132(modality: Modality) -> dict[str, Any]:
    """The count of Sun et al. 2022. The bin width, sigmas and shifts are ours."""
    # Hounsfield units mean the same on every scanner; MR intensities do not.
    intensity = {"normalize": True, "normalizeScale": 100, "voxelArrayShift": 300}
    if modality is Modality.CT:
        intensity = {"voxelArrayShift": 1000}
    return {
        "setting": {"resampledPixelSpacing": [2, 2, 2], "binWidth": 25, "padDistance": 10, **intensity},
        "imageType": {"Original": {}, "Wavelet": {}, "LoG": {"sigma": [2.0, 3.0, 4.0, 5.0]}},
        "featureClass": dict.fromkeys(("shape", "firstorder", "glrlm", "glszm", "gldm")) | {"glcm": _GLCM_22.split()},
    }


PRESETS: dict[str, Callable[[Modality], dict[str, Any]]] = {"pyradiomics-1132": _pyradiomics_1132}


def load_settings(preset_name_or_path: str | Path, modality: Modality | str | None = None) -> FeatureSettings:
    if isinstance(preset_name_or_path, str) and preset_name_or_path in PRESETS:
        if modality is None:
            raise InputError(
                f"The preset {preset_name_or_path} treats CT and MR differently. Give --modality mr or ct."
            )
        parameters = PRESETS[preset_name_or_path](Modality(modality.lower()))
        return FeatureSettings(preset_name_or_path, parameters, standardize_storage=True)
    path = Path(preset_name_or_path)
    if not path.is_file():
        raise InputError(f"{path} is neither a parameter file nor a preset ({', '.join(PRESETS)}).")
    from RadiomicsHCCLib.features.pyradiomics_engine import read_parameter_file

    return FeatureSettings(path.name, read_parameter_file(path))
