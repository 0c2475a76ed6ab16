"""Radiomics features, under PyRadiomics's names. numba and PyWavelets are loaded only by an extraction."""

from RadiomicsHCCLib.features.doubts import DoubtfulRegionWarning
from RadiomicsHCCLib.features.extraction import Measurement, extract, measure
from RadiomicsHCCLib.features.presets import PRESETS, load_settings
from RadiomicsHCCLib.features.settings import Engine, FeatureSettings

__all__ = [
    "PRESETS",
    "DoubtfulRegionWarning",
    "Engine",
    "FeatureSettings",
    "Measurement",
    "extract",
    "load_settings",
    "measure",
]
