"""The built-in engine: every selected family, on every filtered image of a prepared region."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from RadiomicsHCCLib.cores import usable_threads
from RadiomicsHCCLib.features.binning import binned_images
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Roi
from RadiomicsHCCLib.features.kernels.compilation import announcing_compilation
from RadiomicsHCCLib.features.kernels.matrices import Matrices
from RadiomicsHCCLib.features.preparation import Prepared
from RadiomicsHCCLib.features.settings import FeatureSettings, Selection
from RadiomicsHCCLib.progress import Progress

_DIRECTIONS = ("_0deg", "_45deg", "_90deg", "_135deg")
_LARGE_BOX_VOXELS = 100_000
_Columns = list[tuple[str, float]]


def feature_values(
    prepared: Prepared, settings: FeatureSettings, progress: Progress
) -> tuple[dict[str, float], dict[str, int]]:
    """Return the features by column, and the number of grey levels that each binned image spans."""
    matrices = Matrices(prepared.inside, prepared.spacing_mm, prepared.texture)
    mask_only = Roi(prepared, np.empty(0), np.empty(0), matrices, settings)
    shapes = [each for each in settings.selections if each.is_shape]
    selections = [each for each in settings.selections if not each.is_shape]
    columns: dict[str, float] = {}
    levels_spanned = {}
    with announcing_compilation(progress), _mapping(prepared) as mapped:
        waiting = mapped(partial(_columns, "original", mask_only), shapes)
        for image, values, levels in binned_images(prepared, settings) if selections else ():
            # The other threads have worked on the last image while this one was filtered.
            columns.update(chain.from_iterable(waiting))
            roi = replace(mask_only, intensities=values, levels=levels)
            waiting = mapped(partial(_columns, image, roi), selections)
            if settings.is_binned:
                levels_spanned[image] = roi.top - int(levels.min()) + 1
        columns.update(chain.from_iterable(waiting))
    return columns, levels_spanned


@contextmanager
def _mapping(prepared: Prepared) -> Iterator[Callable[..., Iterator[_Columns]]]:
    """Give a `map` that uses several threads for a large region. Each family is computed whole by one of them."""
    if prepared.inside.size < _LARGE_BOX_VOXELS or (threads := usable_threads()) == 1:
        yield map
    else:
        with ThreadPoolExecutor(threads) as pool:
            yield pool.map


def _columns(image: str, roi: Roi, selection: Selection) -> _Columns:
    family = FAMILIES[selection.family]
    values = family.compute(roi)
    endings = _DIRECTIONS if family.has_directions and roi.prepared.texture.each_direction else ("",)
    prefix, names = f"{image}_{family.name}_", [name + ending for name in selection.features for ending in endings]
    return [(prefix + name, float(values[name])) for name in names]
