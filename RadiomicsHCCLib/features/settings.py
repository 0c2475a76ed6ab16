"""What to extract and how. Models store these records, so a field, its default and its meaning never change."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Basis, split_column


class Engine(StrEnum):
    BUILTIN = "builtin"
    PYRADIOMICS = "pyradiomics"


class PreprocessingMode(StrEnum):
    """How an image is oriented and resampled, which decides whether the way it was stored can change its features."""

    AS_STORED = "as_stored"  # PyRadiomics's: the stored axes and pixel type, on a grid that starts at the mask's corner
    LPS = "lps"  # the same, once the image is turned to LPS and 32-bit floats and the mask is put on its grid
    REGION = "region"  # LPS and 64-bit floats, without the air around the body, on a grid centred on the region


class BinRule(StrEnum):
    WIDTH = "width"  # edges at multiples of the width
    COUNT = "count"  # from the region's minimum to its maximum
    COUNT_WITHIN_3_SD = "count_within_3_sd"  # over the mean ± 3 SD, with the tails in the outer bins


class Population(StrEnum):
    IMAGE = "image"
    BODY = "body"  # found against a background of 0, so an offset moves it; models of release 0.2.0 record this
    BODY_ABOVE_AIR = "body_above_air"  # found against the image's own air, so neither gain nor offset moves it


class Interpolator(StrEnum):
    """The values are SimpleITK's names."""

    NEAREST = "sitkNearestNeighbor"
    LINEAR = "sitkLinear"
    BSPLINE = "sitkBSpline"
    GAUSSIAN = "sitkGaussian"
    LABEL_GAUSSIAN = "sitkLabelGaussian"
    HAMMING = "sitkHammingWindowedSinc"
    COSINE = "sitkCosineWindowedSinc"
    WELCH = "sitkWelchWindowedSinc"
    LANCZOS = "sitkLanczosWindowedSinc"
    BLACKMAN = "sitkBlackmanWindowedSinc"


class RangeUnit(StrEnum):
    INTENSITY = "absolute"
    SHARE_OF_MAXIMUM = "relative"
    SD_FROM_MEAN = "sigma"


class Filter(StrEnum):
    ORIGINAL = "Original"
    WAVELET = "Wavelet"
    LOG = "LoG"
    SQUARE = "Square"
    SQUARE_ROOT = "SquareRoot"
    LOGARITHM = "Logarithm"
    EXPONENTIAL = "Exponential"
    GRADIENT = "Gradient"
    LBP_2D = "LBP2D"
    LBP_3D = "LBP3D"


SCALED_FILTERS = (Filter.SQUARE, Filter.SQUARE_ROOT, Filter.LOGARITHM, Filter.EXPONENTIAL)
"""The filters whose scale is the largest absolute intensity of the prepared image, wherever in it that lies."""


class PatternMethod(StrEnum):
    """How scikit-image codes a local binary pattern."""

    PLAIN = "default"
    ROTATION_INVARIANT = "ror"
    UNIFORM = "uniform"
    VARIANCE = "var"


class Weighting(StrEnum):
    """The distance by which directions are weighted when their matrices are merged."""

    EQUAL = "no_weighting"
    MANHATTAN = "manhattan"
    EUCLIDEAN = "euclidean"
    INFINITY = "infinity"


_ADDED = {"added": True}  # marks a field that leaves a model's digest as it was, while it has its default


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise InputError(message)


@dataclass(frozen=True)
class Binning:
    rule: BinRule = BinRule.WIDTH
    value: float = 25.0

    def __post_init__(self) -> None:
        _require(0 < self.value < math.inf, f"The bin width or count must be above 0, not {self.value}.")
        _require(self.rule is BinRule.WIDTH or self.value % 1 == 0, f"There cannot be {self.value} bins.")


@dataclass(frozen=True)
class Normalization:
    """Intensities become `scale` times their distance, in SD, from the mean of `population`."""

    population: Population
    scale: float = 1.0
    clip_sd: float | None = None

    def __post_init__(self) -> None:
        _require(self.scale > 0, f"The scale of normalization must be above 0, not {self.scale}.")
        _require(self.clip_sd is None or self.clip_sd > 0, "Outliers must be clipped at more than 0 SD.")


@dataclass(frozen=True)
class Resampling:
    spacing_mm: tuple[float, float, float]  # x, y, z; 0 keeps an axis as it is
    interpolator: Interpolator = Interpolator.BSPLINE

    def __post_init__(self) -> None:
        _require(min(self.spacing_mm) >= 0, f"The new spacing cannot be {self.spacing_mm}.")


@dataclass(frozen=True)
class Resegmentation:
    """Only the voxels from `low` to `high` stay in the region."""

    unit: RangeUnit
    low: float
    high: float | None = None
    changes_shape: bool = False


@dataclass(frozen=True)
class Texture:
    across_axis: int | None = None  # for 2D features, the axis between slices: 0 is z, 1 is y, 2 is x
    distances: tuple[int, ...] = (1,)  # in voxels, for GLCM, GLDM and NGTDM
    merging: Weighting | None = None  # without it, a feature is the mean over the directions' matrices
    each_direction: bool = False  # a column for each of the four directions in a slice
    symmetric: bool = True
    dependence_tolerance: int = 0  # in grey levels

    def __post_init__(self) -> None:
        _require(self.across_axis in (None, 0, 1, 2), f"The axis between slices cannot be {self.across_axis}.")
        _require(min(self.distances, default=0) > 0, "Distances between neighbours must be 1 or more.")
        _require(len(set(self.distances)) == len(self.distances), "The setting distances lists a distance twice.")
        _require(self.dependence_tolerance >= 0, "The tolerance of GLDM cannot be negative.")
        plain_2d = self.across_axis is not None and self.distances == (1,) and self.merging is None
        _require(
            plain_2d or not self.each_direction,
            "Features for each direction need 2D extraction, a distance of 1 and no weightingNorm.",
        )


@dataclass(frozen=True)
class CirclePattern:
    """The local binary pattern of LBP2D."""

    radius_voxels: float = 1.0
    samples: int = 8
    method: PatternMethod = PatternMethod.UNIFORM
    across_axis: int = 0  # the axis between slices, also where texture is in 3D

    def __post_init__(self) -> None:
        _require(0 < self.radius_voxels <= 100, "lbp2DRadius must be above 0 and at most 100.")
        most = 31 if self.method in (PatternMethod.PLAIN, PatternMethod.ROTATION_INVARIANT) else 256  # a bit for each
        _require(0 < self.samples <= most, f"lbp2DSamples must be from 1 to {most} for the method {self.method}.")
        _require(self.across_axis in (0, 1, 2), f"The axis between slices cannot be {self.across_axis}.")


@dataclass(frozen=True)
class SpherePattern:
    """The local binary pattern of LBP3D."""

    radius_voxels: float = 1.0
    subdivisions: int = 1  # of the icosahedron at whose vertices the image is sampled
    levels: int = 2  # of spherical harmonics

    def __post_init__(self) -> None:
        _require(0 < self.radius_voxels <= 100, "lbp3DIcosphereRadius must be above 0 and at most 100.")
        _require(0 <= self.subdivisions <= 4, "lbp3DIcosphereSubdivision must be from 0 to 4.")
        _require(0 < self.levels <= 16, "lbp3DLevels must be from 1 to 16.")


@dataclass(frozen=True)
class ImageType:
    filter: Filter = Filter.ORIGINAL
    sigmas_mm: tuple[str, ...] = ()  # as written, since PyRadiomics names its columns differently for 2 and 2.0
    wavelet: str = "coif1"
    skipped_levels: int = 0
    levels: int = 1
    binning: Binning | None = None  # in place of the general one, as are the next two
    texture: Texture | None = field(default=None, metadata=_ADDED)
    energy_shift: float | None = field(default=None, metadata=_ADDED)
    gradient_in_mm: bool = field(default=True, metadata=_ADDED)  # or else in voxels
    circle: CirclePattern | None = field(default=None, metadata=_ADDED)  # without it, the default pattern
    sphere: SpherePattern | None = field(default=None, metadata=_ADDED)

    def __post_init__(self) -> None:
        numbers = all(re.fullmatch(r"\d+(\.\d+)?", sigma) and float(sigma) > 0 for sigma in self.sigmas_mm)
        _require(
            self.filter is not Filter.LOG or (numbers and bool(self.sigmas_mm)),
            "LoG needs a sigma above 0. Give one, or remove LoG, which PyRadiomics skips without a sigma.",
        )
        _require(
            self.levels > 0 and self.skipped_levels >= 0,
            "A wavelet's level must be 1 or more, and its start_level 0 or more.",
        )

    def gives(self, column: str) -> bool:
        """Whether a column's name, such as `wavelet2-LLH_glcm_Contrast`, begins with this filter's."""
        return re.match(rf"{self.filter}(\d*-|_)", column.replace("lbp-", "lbp"), re.IGNORECASE) is not None


@dataclass(frozen=True)
class Selection:
    family: str
    features: tuple[str, ...]

    def __post_init__(self) -> None:
        _require(
            self.family in FAMILIES, f"There is no feature family {self.family}. Choose from {', '.join(FAMILIES)}."
        )
        if unknown := [name for name in self.features if name not in FAMILIES[self.family].features]:
            raise InputError(f"{self.family} has no feature {unknown[0]}.")

    @cached_property
    def bits(self) -> int:
        """A bit for each of the features, by its place among its family's."""
        return sum({1 << FAMILIES[self.family].features.index(name) for name in self.features})

    @cached_property
    def is_binned(self) -> bool:
        return any(map(FAMILIES[self.family].is_binned, self.features))

    @property
    def is_shape(self) -> bool:
        return FAMILIES[self.family].basis is Basis.SHAPE


@dataclass(frozen=True)
class FeatureSettings:
    name: str
    selections: tuple[Selection, ...]
    frame: PreprocessingMode = PreprocessingMode.AS_STORED  # models store it under this name
    normalization: Normalization | None = None
    resampling: Resampling | None = None
    margin_voxels: int = 5  # kept around the region for the filters, where the image is resampled or cropped
    crop: bool = False  # also without resampling
    resegmentation: Resegmentation | None = None
    images: tuple[ImageType, ...] = (ImageType(),)
    binning: Binning = Binning()
    texture: Texture = Texture()
    energy_shift: float = 0.0
    label: int | None = None  # without it, the region is all that is not 0
    minimum_dimensions: int = 2
    minimum_voxels: int = 2
    pyradiomics_file: dict[str, Any] | None = None
    """The content of a parameter file that only PyRadiomics can run. Of the other fields, only `label` then counts."""

    def __post_init__(self) -> None:
        _require(self.margin_voxels >= 0, "The margin around the region cannot be negative.")
        _require(self.label is None or self.label > 0, "A label must be 1 or more.")
        if self.frame is PreprocessingMode.REGION and self.resampling:
            _require(
                self.resampling.interpolator is Interpolator.BSPLINE,
                "The preprocessing mode `region` resamples only by B-spline.",
            )
        for each in self.selections:
            if FAMILIES[each.family].basis is Basis.SLICES:
                _require(self.texture.across_axis is not None, f"{each.family} needs 2D extraction (force2D).")

    @property
    def is_binned(self) -> bool:
        return any(each.is_binned for each in self.selections)

    @property
    def uses_whole_image(self) -> bool:
        """Whether a value depends on the image far from the region, so that no caller may crop it."""
        far_reaching = any(each.filter in (*SCALED_FILTERS, Filter.LBP_2D) for each in self.images)
        return bool(self.normalization or (far_reaching and not (self.resampling or self.crop)))

    def parts(self) -> list["FeatureSettings"]:
        """Split the settings so that each part has one texture and one energy shift. Most settings stay whole."""
        if all(each.texture is None and each.energy_shift is None for each in self.images):
            return [self]
        shapes = tuple(each for each in self.selections if each.is_shape)
        return [replace(self, selections=shapes, images=())] + [
            replace(
                self,
                selections=tuple(each for each in self.selections if not each.is_shape),
                images=(replace(image, texture=None, energy_shift=None),),
                texture=image.texture or self.texture,
                energy_shift=self.energy_shift if image.energy_shift is None else image.energy_shift,
            )
            for image in self.images
        ]

    def only(self, columns: Iterable[str]) -> "FeatureSettings":
        """Return the settings without the features and image types that none of these columns needs."""
        columns = list(columns)
        wanted = set(map(split_column, columns))
        images = tuple(each for each in self.images if any(map(each.gives, columns)))
        kept = (
            Selection(each.family, tuple(name for name in each.features if (each.family, name) in wanted))
            for each in self.selections
        )
        return replace(self, selections=tuple(each for each in kept if each.features), images=images)
