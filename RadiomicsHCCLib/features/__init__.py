"""Radiomics features, under PyRadiomics's names."""

from RadiomicsHCCLib.features.extraction import extract
from RadiomicsHCCLib.features.settings import PRESETS, FeatureSettings, load_settings

__all__ = ["PRESETS", "FeatureSettings", "extract", "load_settings"]
