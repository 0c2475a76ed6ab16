"""Which features move when all of an image's intensities are multiplied by one factor, as between MR scanners."""

import math
from collections.abc import Mapping

from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Basis, split_column
from RadiomicsHCCLib.features.settings import BinRule, FeatureSettings, Filter, ImageType, PatternMethod, RangeUnit


def depends_on_gain(settings: FeatureSettings, powers: Mapping[str, float]) -> bool:
    """Whether the product of these columns, each to its power, changes with the gain. SD over mean does not."""
    return sum(power * _power_of_gain(settings, column) for column, power in powers.items()) != 0


def _power_of_gain(settings: FeatureSettings, column: str) -> float:
    """The power of the gain by which a feature is multiplied, or NaN if it changes in another way."""
    name, feature = split_column(column)
    family = FAMILIES[name]
    is_shape = family.basis is Basis.SHAPE
    if settings.pyradiomics_file is not None:
        return 0 if is_shape or settings.pyradiomics_file.get("setting", {}).get("normalize") else math.nan
    if settings.normalization:
        return 0
    limits = settings.resegmentation
    if limits and limits.unit is RangeUnit.INTENSITY and (limits.changes_shape or not is_shape):
        return math.nan
    if is_shape:
        return 0
    image = next((each for each in settings.images if each.gives(column)), ImageType())
    is_variance = image.circle and image.circle.method is PatternMethod.VARIANCE
    if is_variance or image.filter in (Filter.LOGARITHM, Filter.EXPONENTIAL):
        return math.nan
    if image.filter in (Filter.LBP_2D, Filter.LBP_3D):
        return 0
    if family.is_binned(feature):
        return math.nan if (image.binning or settings.binning).rule is BinRule.WIDTH else 0
    shift = settings.energy_shift if image.energy_shift is None else image.energy_shift
    if shift and feature in ("Energy", "TotalEnergy", "RootMeanSquared"):
        return math.nan
    return family.gain_powers.get(feature, math.nan)
