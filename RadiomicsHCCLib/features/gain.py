"""Which features move when all of an image's intensities are multiplied by one factor, as between MR scanners."""

import math
from collections.abc import Mapping

from RadiomicsHCCLib.features.names import BINNED_FIRST_ORDER, Family, split_column
from RadiomicsHCCLib.features.settings import BinRule, FeatureSettings, RangeUnit


def depends_on_gain(settings: FeatureSettings, powers: Mapping[str, float]) -> bool:
    """Whether the product of these columns, each to its power, does. In SD over mean, say, the gain cancels."""
    return sum(power * _power_of_gain(settings, column) for column, power in powers.items()) != 0


def _power_of_gain(settings: FeatureSettings, column: str) -> float:
    """NaN where the feature moves, but not as a power."""
    family, feature = split_column(column)
    if settings.pyradiomics_file is not None:
        return 0 if family.is_shape or settings.pyradiomics_file.get("setting", {}).get("normalize") else math.nan
    if settings.normalization:
        return 0
    limits = settings.resegmentation
    if limits and limits.unit is RangeUnit.INTENSITY and (limits.changes_shape or not family.is_shape):
        return math.nan
    if family.is_shape:
        return 0
    if family is not Family.FIRST_ORDER or feature in BINNED_FIRST_ORDER:
        rules = {(image.binning or settings.binning).rule for image in settings.images}
        return math.nan if BinRule.WIDTH in rules else 0
    if settings.energy_shift and feature in ("Energy", "TotalEnergy", "RootMeanSquared"):
        return math.nan
    return {"Skewness": 0, "Kurtosis": 0, "ExcessKurtosis": 0, "Variance": 2, "Energy": 2, "TotalEnergy": 2}.get(
        feature, 1
    )
