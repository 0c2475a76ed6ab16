"""IBSI's reference values, under our names. Run as a module, it prints the tables of docs/researcher/ibsi.md."""

import csv
import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features import FeatureSettings, measure
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.settings import (
    Binning,
    BinRule,
    Interpolator,
    RangeUnit,
    Resampling,
    Resegmentation,
    Selection,
    Texture,
    Weighting,
)
from Testing.shapes import like


def _pairs(text):
    return dict(pair.split(":") for pair in text.split())


_STATISTICS = _pairs(
    "mean:Mean var:Variance skew:Skewness kurt:ExcessKurtosis median:Median min:Minimum p10:10Percentile "
    "p90:90Percentile max:Maximum iqr:InterquartileRange range:Range mad:MeanAbsoluteDeviation "
    "rmad:RobustMeanAbsoluteDeviation"
)
TAGS = {
    ("morph", "shape"): _pairs(
        "volume:MeshVolume vol_approx:VoxelVolume area_mesh:SurfaceArea av:SurfaceVolumeRatio comp_1:Compactness1 "
        "comp_2:Compactness2 sph_dispr:SphericalDisproportion sphericity:Sphericity diam:Maximum3DDiameter "
        "pca_maj_axis:MajorAxisLength pca_min_axis:MinorAxisLength pca_least_axis:LeastAxisLength "
        "pca_elongation:Elongation pca_flatness:Flatness"
    ),
    ("stat", "firstorder"): _STATISTICS | _pairs("energy:Energy rms:RootMeanSquared"),
    ("ih", "histogram"): _STATISTICS | _pairs("entropy:Entropy uniformity:Uniformity"),
    ("cm", "glcm"): _pairs(
        "joint_max:MaximumProbability joint_avg:JointAverage joint_var:SumSquares joint_entr:JointEntropy "
        "diff_avg:DifferenceAverage diff_var:DifferenceVariance diff_entr:DifferenceEntropy sum_avg:SumAverage "
        "sum_var:ClusterTendency sum_entr:SumEntropy energy:JointEnergy contrast:Contrast "
        "dissimilarity:DifferenceAverage inv_diff:Id inv_diff_norm:Idn inv_diff_mom:Idm inv_diff_mom_norm:Idmn "
        "inv_var:InverseVariance corr:Correlation auto_corr:Autocorrelation clust_tend:ClusterTendency "
        "clust_shade:ClusterShade clust_prom:ClusterProminence info_corr1:Imc1 info_corr2:Imc2"
    ),
    ("rlm", "glrlm"): _pairs(
        "sre:ShortRunEmphasis lre:LongRunEmphasis lgre:LowGrayLevelRunEmphasis hgre:HighGrayLevelRunEmphasis "
        "srlge:ShortRunLowGrayLevelEmphasis srhge:ShortRunHighGrayLevelEmphasis lrlge:LongRunLowGrayLevelEmphasis "
        "lrhge:LongRunHighGrayLevelEmphasis glnu:GrayLevelNonUniformity glnu_norm:GrayLevelNonUniformityNormalized "
        "rlnu:RunLengthNonUniformity rlnu_norm:RunLengthNonUniformityNormalized r_perc:RunPercentage "
        "gl_var:GrayLevelVariance rl_var:RunVariance rl_entr:RunEntropy"
    ),
    ("szm", "glszm"): _pairs(
        "sze:SmallAreaEmphasis lze:LargeAreaEmphasis lgze:LowGrayLevelZoneEmphasis hgze:HighGrayLevelZoneEmphasis "
        "szlge:SmallAreaLowGrayLevelEmphasis szhge:SmallAreaHighGrayLevelEmphasis lzlge:LargeAreaLowGrayLevelEmphasis "
        "lzhge:LargeAreaHighGrayLevelEmphasis glnu:GrayLevelNonUniformity glnu_norm:GrayLevelNonUniformityNormalized "
        "zsnu:SizeZoneNonUniformity zsnu_norm:SizeZoneNonUniformityNormalized z_perc:ZonePercentage "
        "gl_var:GrayLevelVariance zs_var:ZoneVariance zs_entr:ZoneEntropy"
    ),
    ("ngt", "ngtdm"): {name.lower(): name for name in FAMILIES["ngtdm"].features},
    ("ngl", "gldm"): _pairs(
        "lde:SmallDependenceEmphasis hde:LargeDependenceEmphasis lgce:LowGrayLevelEmphasis hgce:HighGrayLevelEmphasis "
        "ldlge:SmallDependenceLowGrayLevelEmphasis ldhge:SmallDependenceHighGrayLevelEmphasis "
        "hdlge:LargeDependenceLowGrayLevelEmphasis hdhge:LargeDependenceHighGrayLevelEmphasis "
        "glnu:GrayLevelNonUniformity glnu_norm:GrayLevelNonUniformityNormalized dcnu:DependenceNonUniformity "
        "dcnu_norm:DependenceNonUniformityNormalized dc_perc:DependencePercentage gl_var:GrayLevelVariance "
        "dc_var:DependenceVariance dc_entr:DependenceEntropy"
    ),
}
# How we aggregate, and the endings of the tags that IBSI gives to that.
AGGREGATIONS = (
    (Texture(), ("", "_3D", "_3D_avg")),
    (Texture(merging=Weighting.EQUAL), ("_3D_comb",)),
    (Texture(across_axis=0), ("_2_5D", "_2_5D_avg")),
    (Texture(across_axis=0, merging=Weighting.EQUAL), ("_2_5D_comb",)),
)

_BASE = FeatureSettings(
    "IBSI", tuple(Selection(family, tuple(set(names.values()))) for (_, family), names in TAGS.items())
)
_BINS_32, _LINEAR_2_MM = Binning(BinRule.COUNT, 32.0), Resampling((2.0, 2.0, 2.0), Interpolator.LINEAR)
_SOFT, _WIDE = (Resegmentation(RangeUnit.INTENSITY, low, 400) for low in (-500, -1000))
_THREE_SD = Resegmentation(RangeUnit.SD_FROM_MEAN, -3, 3)
CONFIGURATIONS = {
    "A": replace(_BASE, resegmentation=_SOFT),
    "B": replace(_BASE, resegmentation=_SOFT, resampling=replace(_LINEAR_2_MM, spacing_mm=(2, 2, 0)), binning=_BINS_32),
    "C": replace(_BASE, resegmentation=_WIDE, resampling=_LINEAR_2_MM),
    "D": replace(_BASE, resegmentation=_THREE_SD, resampling=_LINEAR_2_MM, binning=_BINS_32),
    # E resegments by range and then by SD, and we take one rule.
    "E": replace(_BASE, resegmentation=_THREE_SD, resampling=Resampling((2.0, 2.0, 2.0)), binning=_BINS_32),
}


@dataclass(frozen=True)
class Comparison:
    tag: str
    column: str
    found: float
    reference: float
    tolerance: float

    @property
    def agrees(self):
        """References are printed to three digits, so half of the last one is the least tolerance."""
        rounding = 0.5 * 10 ** (math.floor(math.log10(abs(self.reference) or 1e-9)) - 2)
        return abs(self.found - self.reference) <= max(self.tolerance, rounding) * (1 + 1e-9)


def phantom(folder, name):
    return [sitk.ReadImage(str(next((folder / name / "nifti" / part).glob("*.nii.gz")))) for part in ("image", "mask")]


def compare(table, image, mask, settings):
    with table.open(encoding="utf-8-sig") as file:
        references = {row["tag"]: row for row in csv.DictReader(file) if row["reference value"]}
    comparisons = []
    for texture, endings in AGGREGATIONS:
        wanted = {
            f"{prefix}_{tag}{ending}": f"original_{family}_{feature}"
            for (prefix, family), names in TAGS.items()
            for tag, feature in names.items()
            for ending in endings
            if f"{prefix}_{tag}{ending}" in references
        }
        values = measure(image, mask, replace(settings, texture=texture).only(wanted.values())).values
        for tag, column in wanted.items():
            reference, tolerance = (float(references[tag][key] or 0) for key in ("reference value", "tolerance"))
            comparisons.append(Comparison(tag, column, values[column], reference, tolerance))
    return comparisons


def digital_phantom(folder):
    table = folder / "ibsi_1_reference_values_digital_phantom.csv"
    return compare(table, *phantom(folder, "digital_phantom"), replace(_BASE, binning=Binning(BinRule.WIDTH, 1.0)))


def ct_phantom(folder, configuration, prepared_as_ibsi):
    (image, mask), settings = phantom(folder, "ct_phantom"), CONFIGURATIONS[configuration]
    if prepared_as_ibsi and settings.resampling:
        image, mask = _resampled_as_ibsi(image, mask, settings.resampling)
        settings = replace(settings, resampling=None)
    if prepared_as_ibsi and configuration == "E":
        values = sitk.GetArrayFromImage(image)[sitk.GetArrayViewFromImage(mask) > 0]
        values = values[(values >= -1000) & (values <= 400)]
        low, high = values.mean() - 3 * values.std(), values.mean() + 3 * values.std()
        settings = replace(
            settings, resegmentation=Resegmentation(RangeUnit.INTENSITY, max(low, -1000), min(high, 400))
        )
    return compare(folder / f"ibsi_1_reference_values_config_{configuration}.csv", image, mask, settings)


def _resampled_as_ibsi(image, mask, how):
    """Grids aligned at their centres, whole Hounsfield units, and the mask interpolated linearly and cut at a half."""
    old_mm, old_size = np.array(image.GetSpacing()), np.array(image.GetSize())
    new_mm = np.where(np.equal(how.spacing_mm, 0), old_mm, how.spacing_mm)
    size = np.ceil(old_size * old_mm / new_mm)
    grid = sitk.Image(size.astype(int).tolist(), sitk.sitkUInt8)
    grid.SetOrigin(image.TransformContinuousIndexToPhysicalPoint((old_size - 1) / 2 - new_mm / old_mm * (size - 1) / 2))
    grid.SetSpacing(new_mm.tolist())
    grid.SetDirection(image.GetDirection())
    voxels, share = (
        sitk.GetArrayFromImage(sitk.Resample(each, grid, sitk.Transform(), interpolator, 0, sitk.sitkFloat64))
        for each, interpolator in ((image, getattr(sitk, how.interpolator)), (mask, sitk.sitkLinear))
    )
    return like(np.rint(voxels), grid), like(share >= 0.5, grid)


def main():
    folder = Path(sys.argv[1])
    runs = {"Digital phantom": digital_phantom(folder)}
    for name in CONFIGURATIONS:
        runs[f"CT {name}"] = ct_phantom(folder, name, prepared_as_ibsi=False)
        runs[f"CT {name}, prepared as IBSI does"] = ct_phantom(folder, name, prepared_as_ibsi=True)
    for name, comparisons in runs.items():
        families = [[each.agrees for each in comparisons if each.tag.startswith(prefix)] for prefix, _ in TAGS]
        cells = [f"{sum(agree)}/{len(agree)}" for agree in (*families, [each.agrees for each in comparisons])]
        print("|", " | ".join([name, *cells]), "|")
    for name, comparisons in runs.items():
        for each in comparisons:
            if not each.agrees:
                print(f"{name}: {each.tag} is {each.found:.4g}, not {each.reference:g} ± {each.tolerance:g}")


if __name__ == "__main__":
    main()
