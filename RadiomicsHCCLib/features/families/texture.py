"""The five families of texture matrices (IBSI 3.6 to 3.11). The code that counts them is in `kernels`."""

from collections import namedtuple
from typing import Any

from RadiomicsHCCLib.features.family import Basis, Family

GlcmValues = namedtuple(
    "GlcmValues",
    "MaximumProbability JointAverage SumSquares JointEnergy JointEntropy JointEntropyLog10 Autocorrelation "
    "Correlation Imc1 Imc2 DifferenceAverage DifferenceVariance DifferenceEntropy Contrast Id Idn Idm Idmn "
    "InverseVariance SumAverage SumEntropy ClusterTendency ClusterShade ClusterProminence MCC",
)
NgtdmValues = namedtuple("NgtdmValues", "Coarseness Contrast Busyness Complexity Strength")
SizeValues = namedtuple(
    "SizeValues",
    "small large low high small_low small_high large_low large_high level_nonuniformity level_nonuniformity_normalized "
    "size_nonuniformity size_nonuniformity_normalized percentage level_variance size_variance entropy",
)
"""The features that the run length, size zone and dependence matrices share, each under names of its own."""


def _size_names(small: str, large: str, item: str, size: str, level_item: str) -> SizeValues:
    return SizeValues(
        small=f"{small}Emphasis",
        large=f"{large}Emphasis",
        low=f"LowGrayLevel{level_item}Emphasis",
        high=f"HighGrayLevel{level_item}Emphasis",
        small_low=f"{small}LowGrayLevelEmphasis",
        small_high=f"{small}HighGrayLevelEmphasis",
        large_low=f"{large}LowGrayLevelEmphasis",
        large_high=f"{large}HighGrayLevelEmphasis",
        level_nonuniformity="GrayLevelNonUniformity",
        level_nonuniformity_normalized="GrayLevelNonUniformityNormalized",
        size_nonuniformity=f"{size}NonUniformity",
        size_nonuniformity_normalized=f"{size}NonUniformityNormalized",
        percentage=f"{item}Percentage",
        level_variance="GrayLevelVariance",
        size_variance=f"{item}Variance",
        entropy=f"{item}Entropy",
    )


def _family(name: str, features: tuple[str, ...], **options: Any) -> Family:
    return Family(name, features, Basis.GREY_LEVELS, lambda roi: roi.matrices.features(name, roi), True, **options)


MATRIX_FAMILIES = (
    _family("glcm", GlcmValues._fields, ours=("JointEntropyLog10",), has_directions=True),
    _family(
        "gldm",
        _size_names("SmallDependence", "LargeDependence", "Dependence", "Dependence", ""),
        ours=("GrayLevelNonUniformityNormalized", "DependencePercentage"),
    ),
    _family("glrlm", _size_names("ShortRun", "LongRun", "Run", "RunLength", "Run"), has_directions=True),
    _family("glszm", _size_names("SmallArea", "LargeArea", "Zone", "SizeZone", "Zone")),
    _family("ngtdm", NgtdmValues._fields),
)
