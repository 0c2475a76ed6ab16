"""Discretisation of intensities by the settings, and the limit on the number of bins."""

from collections.abc import Iterator

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Basis
from RadiomicsHCCLib.features.filters import filtered_images
from RadiomicsHCCLib.features.kernels import discretisation
from RadiomicsHCCLib.features.kernels.first_order import in_whole_lanes
from RadiomicsHCCLib.features.preparation import Prepared
from RadiomicsHCCLib.features.settings import BinRule, FeatureSettings, ImageType, PreprocessingMode

_MOST_TEXTURE_LEVELS = 4096
_MOST_HISTOGRAM_LEVELS = 10_000_000
_PRECISION = 1e-15  # Edges are rounded by a share of their size, and the error adds up from bin to bin.


def _most_levels(settings: FeatureSettings) -> int:
    """A texture matrix grows with the square of the number of levels."""
    texture = any(
        each.is_binned and FAMILIES[each.family].basis is not Basis.INTENSITIES for each in settings.selections
    )
    return _MOST_TEXTURE_LEVELS if texture else _MOST_HISTOGRAM_LEVELS


def checked_bins(values: np.ndarray, kind: ImageType, settings: FeatureSettings) -> tuple[int, float, int]:
    """Return the rule and size that `discretise` takes, and an upper bound on the grey levels of these values."""
    binning, most = kind.binning or settings.binning, _most_levels(settings)
    lowest, highest = float(values.min()), float(values.max())
    count = highest // binning.value - lowest // binning.value + 1 if binning.rule is BinRule.WIDTH else binning.value
    if not count <= most:
        raise InputError(
            f"Intensities from {lowest:.6g} to {highest:.6g} would fill {count:,.0f} bins, and the limit is {most:,}. "
            "Use wider or fewer bins, or normalize the image."
        )
    if binning.rule is BinRule.WIDTH and count * _PRECISION * max(-lowest, highest) > binning.value:
        raise InputError(
            f"Intensities from {lowest:.6g} to {highest:.6g} are too large for bins {binning.value:g} wide. "
            "Does the region lie where the image has no data?"
        )
    if binning.rule is not BinRule.COUNT:
        rule = discretisation.WIDTH if binning.rule is BinRule.WIDTH else discretisation.COUNT_WITHIN_3_SD
    elif settings.frame is PreprocessingMode.REGION:
        rule = discretisation.COUNT_WHATEVER_THE_GAIN
    else:
        rule = discretisation.COUNT_IN_32_BITS if values.dtype == np.float32 else discretisation.COUNT
    return rule, float(binning.value), int(count) + 1


def binned_images(prepared: Prepared, settings: FeatureSettings) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Give each filtered image's name, with the region's intensities and grey levels. Without binning, all are 1."""
    for kind in settings.images:
        for name, voxels in filtered_images(prepared, kind):
            values = voxels[prepared.inside]
            if not settings.is_binned:
                yield name, values, np.ones(values.size, np.int32)
                continue
            rule, size, _ = checked_bins(values, kind, settings)
            longer = in_whole_lanes(values)
            discretisation.discretise(longer, True, rule, size, levels := np.empty(longer.size, np.int32))
            yield name, values, levels[: values.size]
