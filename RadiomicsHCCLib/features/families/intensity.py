"""First-order statistics of the intensities (IBSI 3.3), and the same of the grey levels (IBSI 3.4)."""

import re
from collections import namedtuple

import numpy as np

from RadiomicsHCCLib.features.family import Basis, Family, Roi, words

FirstOrderValues = namedtuple(
    "FirstOrderValues",
    "Mean Variance StandardDeviation Skewness Kurtosis ExcessKurtosis Minimum Maximum Range P1 P10 P25 Median P75 P90 "
    "P99 InterquartileRange MeanAbsoluteDeviation RobustMeanAbsoluteDeviation Energy TotalEnergy RootMeanSquared "
    "Entropy EntropyLog10 Uniformity",
)
# P10 stands for 10Percentile, since a field's name cannot begin with a digit.
_NAMES = tuple(re.sub(r"^P(\d+)", r"\1Percentile", name) for name in FirstOrderValues._fields)


def _statistics(family: str, roi: Roi, values: np.ndarray, energy_shift: float) -> dict[str, float]:
    from RadiomicsHCCLib.features.kernels.first_order import statistics

    found = statistics(values, roi.levels, energy_shift, float(roi.prepared.spacing_mm.prod()), roi.wanted(family))
    return dict(zip(_NAMES, found, strict=True))


FIRST_ORDER = Family(
    "firstorder",
    _NAMES,
    Basis.INTENSITIES,
    lambda roi: _statistics("firstorder", roi, roi.intensities, float(roi.settings.energy_shift)),
    in_pyradiomics=True,
    ours=words("ExcessKurtosis 1Percentile 25Percentile 75Percentile 99Percentile EntropyLog10"),
    optional=("StandardDeviation",),
    binned=words("Entropy EntropyLog10 Uniformity"),
    gain_powers=dict.fromkeys(_NAMES, 1)
    | {"Skewness": 0, "Kurtosis": 0, "ExcessKurtosis": 0, "Variance": 2, "Energy": 2, "TotalEnergy": 2},
)
HISTOGRAM = Family("histogram", _NAMES, Basis.GREY_LEVELS, lambda roi: _statistics("histogram", roi, roi.levels, 0.0))
