"""The built-in engine: every selected family, on every filtered image of a prepared region."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from RadiomicsHCCLib.features.binning import binned_images
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Roi
from RadiomicsHCCLib.features.kernels.compilation import announcing_compilation
from RadiomicsHCCLib.features.kernels.matrices import Matrices
from RadiomicsHCCLib.features.preparation import Prepared
from RadiomicsHCCLib.features.settings import FeatureSettings, Selection
from RadiomicsHCCLib.progress import Progress

_DIRECTIONS = ("_0deg", "_45deg", "_90deg", "_135deg")


def feature_values(
    prepared: Prepared, settings: FeatureSettings, progress: Progress
) -> tuple[dict[str, float], dict[str, int]]:
    """Return the features by column, and the number of grey levels that each binned image spans."""
    matrices = Matrices(prepared.inside, prepared.spacing_mm, prepared.texture)
    mask_only = Roi(prepared, np.empty(0), np.empty(0), matrices, settings)
    columns = dict(_columns("original", mask_only, (each for each in settings.selections if each.is_shape)))
    selections = [each for each in settings.selections if not each.is_shape]
    levels_spanned = {}
    with announcing_compilation(progress):
        for image, values, levels in binned_images(prepared, settings) if selections else ():
            if settings.is_binned:
                levels_spanned[image] = int(np.ptp(levels)) + 1
            columns.update(_columns(image, replace(mask_only, intensities=values, levels=levels), selections))
    return columns, levels_spanned


def _columns(image: str, roi: Roi, selections: Iterable[Selection]) -> Iterator[tuple[str, float]]:
    for selection in selections:
        family = FAMILIES[selection.family]
        values = family.compute(roi)
        endings = _DIRECTIONS if family.has_directions and roi.prepared.texture.each_direction else ("",)
        for name in (feature + ending for feature in selection.features for ending in endings):
            yield f"{image}_{family.name}_{name}", float(values[name])
