"""The feature families and their features. A family's code gives its values in the order of `NAMES`."""

from enum import StrEnum


class Family(StrEnum):
    SHAPE = "shape"
    SHAPE_2D = "shape2D"
    FIRST_ORDER = "firstorder"
    GLCM = "glcm"
    GLDM = "gldm"
    GLRLM = "glrlm"
    GLSZM = "glszm"
    NGTDM = "ngtdm"
    # PyRadiomics has none of the following.
    HISTOGRAM = "histogram"  # the first-order formulas, on grey levels
    GRADIENT = "gradient"
    AUTOREGRESSIVE = "autoregressive"
    HAAR = "haar"

    @property
    def is_shape(self) -> bool:
        return self in (Family.SHAPE, Family.SHAPE_2D)


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_FIRST_ORDER = words(
    "Mean Variance StandardDeviation Skewness Kurtosis ExcessKurtosis Minimum Maximum Range 1Percentile 10Percentile "
    "25Percentile Median 75Percentile 90Percentile 99Percentile InterquartileRange MeanAbsoluteDeviation "
    "RobustMeanAbsoluteDeviation Energy TotalEnergy RootMeanSquared Entropy EntropyLog10 Uniformity"
)
NAMES = {
    Family.SHAPE: words(
        "MeshVolume VoxelVolume SurfaceArea SurfaceVolumeRatio Sphericity Compactness1 Compactness2 "
        "SphericalDisproportion Maximum3DDiameter Maximum2DDiameterSlice Maximum2DDiameterColumn Maximum2DDiameterRow "
        "MajorAxisLength MinorAxisLength LeastAxisLength Elongation Flatness"
    ),
    Family.SHAPE_2D: words(
        "MeshSurface PixelSurface Perimeter PerimeterSurfaceRatio Sphericity SphericalDisproportion MaximumDiameter "
        "MajorAxisLength MinorAxisLength Elongation"
    ),
    Family.FIRST_ORDER: _FIRST_ORDER,
    Family.GLCM: words(
        "MaximumProbability JointAverage SumSquares JointEnergy JointEntropy JointEntropyLog10 Autocorrelation "
        "Correlation Imc1 Imc2 DifferenceAverage DifferenceVariance DifferenceEntropy Contrast Id Idn Idm Idmn "
        "InverseVariance SumAverage SumEntropy ClusterTendency ClusterShade ClusterProminence MCC"
    ),
    Family.GLDM: words(
        "SmallDependenceEmphasis LargeDependenceEmphasis LowGrayLevelEmphasis HighGrayLevelEmphasis "
        "SmallDependenceLowGrayLevelEmphasis SmallDependenceHighGrayLevelEmphasis LargeDependenceLowGrayLevelEmphasis "
        "LargeDependenceHighGrayLevelEmphasis GrayLevelNonUniformity GrayLevelNonUniformityNormalized "
        "DependenceNonUniformity DependenceNonUniformityNormalized DependencePercentage GrayLevelVariance "
        "DependenceVariance DependenceEntropy"
    ),
    Family.GLRLM: words(
        "ShortRunEmphasis LongRunEmphasis LowGrayLevelRunEmphasis HighGrayLevelRunEmphasis "
        "ShortRunLowGrayLevelEmphasis ShortRunHighGrayLevelEmphasis LongRunLowGrayLevelEmphasis "
        "LongRunHighGrayLevelEmphasis GrayLevelNonUniformity GrayLevelNonUniformityNormalized RunLengthNonUniformity "
        "RunLengthNonUniformityNormalized RunPercentage GrayLevelVariance RunVariance RunEntropy"
    ),
    Family.GLSZM: words(
        "SmallAreaEmphasis LargeAreaEmphasis LowGrayLevelZoneEmphasis HighGrayLevelZoneEmphasis "
        "SmallAreaLowGrayLevelEmphasis SmallAreaHighGrayLevelEmphasis LargeAreaLowGrayLevelEmphasis "
        "LargeAreaHighGrayLevelEmphasis GrayLevelNonUniformity GrayLevelNonUniformityNormalized SizeZoneNonUniformity "
        "SizeZoneNonUniformityNormalized ZonePercentage GrayLevelVariance ZoneVariance ZoneEntropy"
    ),
    Family.NGTDM: words("Coarseness Contrast Busyness Complexity Strength"),
    Family.HISTOGRAM: _FIRST_ORDER,
    Family.GRADIENT: words("Mean Variance Skewness ExcessKurtosis NonZeroShare"),
    Family.AUTOREGRESSIVE: words("Theta1 Theta2 Theta3 Theta4 Sigma"),
    Family.HAAR: tuple(f"Energy{band}Scale{scale}" for scale in (1, 2) for band in ("LL", "LH", "HL", "HH")),
}

NOT_IN_PYRADIOMICS = {
    Family.FIRST_ORDER: words("ExcessKurtosis 1Percentile 25Percentile 75Percentile 99Percentile EntropyLog10"),
    Family.GLCM: ("JointEntropyLog10",),
    Family.GLDM: ("GrayLevelNonUniformityNormalized", "DependencePercentage"),
    **{family: NAMES[family] for family in (Family.HISTOGRAM, Family.GRADIENT, Family.AUTOREGRESSIVE, Family.HAAR)},
}
_ONLY_BY_NAME = words("Compactness1 Compactness2 SphericalDisproportion StandardDeviation")

BINNED_FIRST_ORDER = words("Entropy EntropyLog10 Uniformity")


def pyradiomics_defaults(family: Family) -> tuple[str, ...]:
    """What PyRadiomics gives for a family that is named without features, in its order."""
    names = set(NAMES[family]) - {*NOT_IN_PYRADIOMICS.get(family, ()), *_ONLY_BY_NAME}
    return tuple(sorted(names, key=lambda name: f"{name}Feature"))  # Mean follows MeanAbsoluteDeviation


def split_column(column: str) -> tuple[Family, str]:
    """The family and feature of a name such as `wavelet-LLH_glcm_Contrast`."""
    _, family, feature, *_ = column.split("_")
    return Family(family), feature
