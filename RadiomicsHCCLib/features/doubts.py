"""Regions whose features can be computed, but should not be trusted without a look."""

from collections.abc import Mapping

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features.masked_image import ONE_INTENSITY, has_one_intensity
from RadiomicsHCCLib.features.preparation import Prepared

FEW_VOXELS = 64
MANY_LEVELS = 512


class DoubtfulRegionWarning(UserWarning):
    """A reason to doubt a region's features, which `measure` returns as a flag and `extract` as this warning."""


def region_flags(prepared: Prepared) -> list[str]:
    flags = list(prepared.flags)
    if (count := np.count_nonzero(prepared.inside)) < FEW_VOXELS:
        flags.append(f"The region is small: {count} voxels, where features need about {FEW_VOXELS} or more.")
    if has_one_intensity(sitk.GetArrayViewFromImage(prepared.image)[prepared.box], prepared.inside, 1e-9):
        flags.append(ONE_INTENSITY)
    return flags


def level_flags(levels_spanned: Mapping[str, int]) -> list[str]:
    """`levels_spanned` is the number of bins from the lowest to the highest in use, for each filtered image."""
    flags = []
    if flat := [image for image, count in levels_spanned.items() if count == 1]:
        flags.append(f"One grey level after binning in {', '.join(flat)}: texture features are meaningless there.")
    if many := [image for image, count in levels_spanned.items() if count > MANY_LEVELS]:
        flags.append(
            f"Up to {max(levels_spanned.values())} grey levels after binning in {', '.join(many)}: "
            "the bins are too narrow for these intensities."
        )
    return flags
