"""Every selected family, on every filtered image of a prepared region."""

from collections.abc import Iterator

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.binning import grey_levels
from RadiomicsHCCLib.features.families import autoregressive, gradient, haar, shape, shape_2d
from RadiomicsHCCLib.features.families.compilation import announcing_compilation
from RadiomicsHCCLib.features.families.first_order import first_order_features
from RadiomicsHCCLib.features.families.matrices import MATRIX_FAMILIES, Matrices
from RadiomicsHCCLib.features.filters import filtered_images
from RadiomicsHCCLib.features.names import NAMES, Family
from RadiomicsHCCLib.features.preparation import Prepared
from RadiomicsHCCLib.features.settings import FeatureSettings, Selection
from RadiomicsHCCLib.progress import Progress

_IN_SLICES = {
    Family.GRADIENT: gradient.features,
    Family.AUTOREGRESSIVE: autoregressive.features,
    Family.HAAR: haar.features,
}


def feature_values(
    prepared: Prepared, settings: FeatureSettings, progress: Progress
) -> tuple[dict[str, float], dict[str, int]]:
    """The features, and the number of grey levels that each binned image spans."""
    columns: dict[str, float] = {}
    for selection in settings.selections:
        if selection.family.is_shape:
            columns.update(_columns("original", selection, {"": _shape(prepared, selection.family)}))
    selections = [selection for selection in settings.selections if not selection.family.is_shape]
    binned = any(selection.is_binned for selection in selections)
    matrices = Matrices(prepared.inside, prepared.spacing_mm, prepared.texture)
    levels_spanned = {}
    with announcing_compilation(progress):
        for kind in settings.images if selections else ():
            for image, voxels in filtered_images(prepared, kind):
                values = voxels[prepared.inside]
                levels = np.ones(values.size, np.int32)
                if binned:
                    levels = grey_levels(values, kind, settings)
                    levels_spanned[image] = int(np.ptp(levels)) + 1
                for selection in selections:
                    if selection.family in MATRIX_FAMILIES:
                        results = matrices.features(selection, levels)
                    else:
                        results = {"": _without_matrix(selection.family, values, levels, prepared, settings)}
                    columns.update(_columns(image, selection, results))
    return columns, levels_spanned


def _columns(image: str, selection: Selection, results: dict[str, np.ndarray]) -> Iterator[tuple[str, float]]:
    """`results` has all the values of the family, for each ending of the column's name."""
    for feature in selection.features:
        position = NAMES[selection.family].index(feature)
        for ending, values in results.items():
            yield f"{image}_{selection.family}_{feature}{ending}", float(values[position])


def _shape(prepared: Prepared, family: Family) -> np.ndarray:
    if family is Family.SHAPE:
        if prepared.is_picture:
            raise InputError("A 2D image has no 3D shape. Ask for shape2D in place of shape.")
        return shape.features(prepared.shape, prepared.spacing_mm)
    axis = 0 if prepared.is_picture else prepared.texture.across_axis
    if axis is None:
        raise InputError("shape2D of a 3D image needs force2D.")
    if prepared.shape.shape[axis] > 1:
        raise InputError(
            f"shape2D needs a region of one slice, not {prepared.shape.shape[axis]}. Leave that class out."
        )
    return shape_2d.features(prepared.shape.squeeze(axis), np.delete(prepared.spacing_mm, axis))


def _without_matrix(
    family: Family, values: np.ndarray, levels: np.ndarray, prepared: Prepared, settings: FeatureSettings
) -> np.ndarray:
    if family in _IN_SLICES:
        slices = np.full(prepared.inside.shape, np.nan)
        slices[prepared.inside] = levels
        return _IN_SLICES[family](np.moveaxis(slices, settings.texture.across_axis or 0, 0))
    values, shift = (levels, 0.0) if family is Family.HISTOGRAM else (values, float(settings.energy_shift))
    result = np.empty(len(NAMES[family]))
    ordered = np.sort(values).astype(np.float64, copy=False)
    first_order_features(ordered, np.bincount(levels), shift, float(prepared.spacing_mm.prod()), result)
    return result
