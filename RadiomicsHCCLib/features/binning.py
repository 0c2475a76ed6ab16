"""Intensities to grey levels, which count from 1."""

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.names import Family
from RadiomicsHCCLib.features.settings import BinRule, FeatureSettings, Frame, ImageType

_MOST_TEXTURE_LEVELS = 4096
_MOST_HISTOGRAM_LEVELS = 10_000_000
_GAIN_ROUNDING = 2 * float(np.finfo(np.float32).eps)


def _most_levels(settings: FeatureSettings) -> int:
    """A texture matrix grows with the square of the number of levels."""
    texture = any(each.is_binned and each.family is not Family.FIRST_ORDER for each in settings.selections)
    return _MOST_TEXTURE_LEVELS if texture else _MOST_HISTOGRAM_LEVELS


def grey_levels(values: np.ndarray, kind: ImageType, settings: FeatureSettings) -> np.ndarray:
    binning, most = kind.binning or settings.binning, _most_levels(settings)
    lowest, highest = float(values.min()), float(values.max())
    count = highest // binning.value - lowest // binning.value + 1 if binning.rule is BinRule.WIDTH else binning.value
    if not count <= most:
        raise InputError(
            f"Intensities from {lowest:.6g} to {highest:.6g} would fill {count:,.0f} bins, and the limit is {most:,}. "
            "Use wider or fewer bins, or normalize the image."
        )
    if binning.rule is BinRule.WIDTH:
        edges = np.arange(lowest - lowest % binning.value, highest + 2 * binning.value, binning.value)
    elif binning.rule is BinRule.COUNT:
        # All of a flat region goes into the middle bin, as in PyRadiomics.
        spread = 0.5 * (lowest == highest)
        edges = np.linspace(lowest - spread, highest + spread, int(count) + 1)[:-1]
        edges = edges.astype(values.dtype) if values.dtype == np.float32 and not spread else edges
        if settings.frame is Frame.REGION:
            # Whole numbers often lie on an edge, and must stay above it when a change of gain rounds them.
            edges -= _GAIN_ROUNDING * min(max(abs(lowest), abs(highest)), 1000 * (highest - lowest))
    else:
        edges = values.mean() + 3 * values.std() * np.linspace(-1, 1, int(count) + 1)[:-1]
    return np.searchsorted(edges[1:], values, side="right").astype(np.int32) + 1
