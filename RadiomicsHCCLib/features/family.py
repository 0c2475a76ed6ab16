"""What a feature family declares, and what its features are computed from."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, reduce
from operator import or_
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from RadiomicsHCCLib.features.kernels.matrices import Matrices
    from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi
    from RadiomicsHCCLib.features.preparation import Prepared
    from RadiomicsHCCLib.features.settings import FeatureSettings


class Basis(Enum):
    """What the features of a family are computed from."""

    SHAPE = auto()  # the mask alone, so only once, whatever the filters
    INTENSITIES = auto()  # `Roi.intensities`
    GREY_LEVELS = auto()  # `Roi.levels` or `Roi.slices`
    SLICES = auto()  # `Roi.slices`, and only with settings for 2D extraction


@dataclass(frozen=True)
class Roi:
    """A region on one filtered image, after normalization, resampling and resegmentation."""

    prepared: "Prepared"  # `prepared.inside` is the region in its box, and `prepared.spacing_mm` the voxel size
    intensities: np.ndarray  # one for each voxel of the region
    levels: np.ndarray  # their grey levels, counted from 1; all 1 if no selected feature is binned
    matrices: "Matrices"
    settings: "FeatureSettings"

    @cached_property
    def top(self) -> int:
        """The highest grey level."""
        return int(self.levels.max())

    @cached_property
    def box(self) -> "PaddedRoi":
        """The grey levels as the texture kernels take them."""
        return self.matrices.box_of(self.levels)

    def wanted(self, family: str) -> int:
        """A bit for each of the family's features that is selected, by its place among them."""
        return reduce(or_, (each.bits for each in self.settings.selections if each.family == family), 0)

    @property
    def slices(self) -> np.ndarray:
        """The grey levels by slice, row and column, with NaN outside the region."""
        box = np.full(self.prepared.inside.shape, np.nan)
        box[self.prepared.inside] = self.levels
        return np.moveaxis(box, self.prepared.texture.across_axis or 0, 0)


@dataclass(frozen=True)
class Family:
    """A group of features whose columns are named `IMAGE_FAMILY_FEATURE`. Neither name may hold an underscore."""

    name: str
    features: tuple[str, ...]
    basis: Basis
    compute: Callable[[Roi], Mapping[str, float]]  # gives each feature by name; NaN refuses the region
    in_pyradiomics: bool = False
    ours: tuple[str, ...] = ()  # the features that we add to a family of PyRadiomics
    optional: tuple[str, ...] = ()  # the features that are extracted only when asked for by name
    binned: tuple[str, ...] = ()  # the features that need grey levels, in a family of intensities
    gain_powers: Mapping[str, float] = field(default_factory=dict)  # by which a feature grows with the intensities
    has_directions: bool = False  # whether `compute` gives `FEATURE_45deg` and so on under `Texture.each_direction`

    def __post_init__(self) -> None:
        if any("_" in name for name in (self.name, *self.features)):
            raise ValueError(f"The family {self.name} or one of its features has an underscore in its name.")

    @property
    def defaults(self) -> tuple[str, ...]:
        """The features that are extracted when only the family is named, in PyRadiomics's order."""
        names = set(self.features) - {*self.ours, *self.optional}
        return tuple(sorted(names, key=lambda name: f"{name}Feature"))  # Mean follows MeanAbsoluteDeviation

    def is_binned(self, feature: str) -> bool:
        return self.basis in (Basis.GREY_LEVELS, Basis.SLICES) or feature in self.binned


def words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def split_column(column: str) -> tuple[str, str]:
    """The family and the feature of a column's name, such as `wavelet-LLH_glcm_Contrast`."""
    _, family, feature, *_ = column.split("_")
    return family, feature
