"""One image minus another, and which two images a scanner's subtraction was made from."""

from collections.abc import Mapping
from functools import lru_cache, partial, reduce
from itertools import permutations

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid, box_between, cut
from RadiomicsHCCLib.imaging.phases.signal import coarse
from RadiomicsHCCLib.imaging.staging import comparison_factors
from RadiomicsHCCLib.terms import Modality

NOT_COVERED = -32768
"""The value where only one of the two images has data. It shows as black, and darker than what does not enhance."""

_AIR_HU = -1024
_FIELD_SPACING_MM = 4.0
_SLAB_SLICES = 100
_FEWEST_VOXELS = 500
_LEAST_CORRELATION = 0.8
# Fat and muscle hardly enhance, so on one scale the body's least enhancing tenth keeps about its signal.
_UNENHANCED_RATIO = (0.8, 1.25)


Placed = tuple[AnyImage, sitk.Transform | None]
"""An image, with the transform from the subtraction's grid to it."""


class UnfitError(InputError):
    """The two images cannot be subtracted, and another try would end the same way."""


class Subtracter:
    """Subtracts one precontrast image from others, on `grid`. It is resampled once for all of the same thickness."""

    def __init__(self, precontrast: Placed, grid: Grid, modality: Modality) -> None:
        self.precontrast, self._grid, self._modality = precontrast[0], grid, modality
        self._before = lru_cache(maxsize=1)(partial(_resampled, *precontrast, grid, modality))

    def subtract_from(self, enhanced: Placed) -> sitk.Image:
        grid, images = self._grid, (enhanced[0], self.precontrast)
        step_mm, factor = max(each.GetSpacing()[2] for each in images), comparison_factors(images)[1]
        before, voxels = self._before(step_mm), _resampled(*enhanced, grid, self._modality, step_mm)
        if sum(np.count_nonzero(np.isfinite(a + b)) for a, b in zip(voxels, before, strict=True)) < _FEWEST_VOXELS:
            raise UnfitError("It hardly overlaps the precontrast image.")
        if self._modality is Modality.MR:
            _require_one_scale(coarse(grid.image(voxels)), coarse(grid.image(before * factor)))
        for level, plain in enumerate(before):  # by slices, so that no volume is copied
            voxels[level] -= plain * factor
            voxels[level][np.isnan(voxels[level])] = NOT_COVERED
        is_whole = not {each.GetPixelID() for each in images} & {sitk.sitkFloat32, sitk.sitkFloat64}
        if is_whole and voxels.min() >= NOT_COVERED and voxels.max() < -NOT_COVERED - 1:
            voxels = np.rint(voxels, out=voxels).astype(np.int16)
        return grid.image(voxels)


def _resampled(
    image: AnyImage, transform: sitk.Transform | None, grid: Grid, modality: Modality, step_mm: float
) -> np.ndarray:
    """The image on `grid`, as if its slices were `step_mm` thick. Slab by slab, a large CT needs little memory."""
    own, field, voxels = Grid.of(image), _as_field(transform, grid), np.empty(grid.shape, np.float32)
    for first in range(0, grid.shape[0], _SLAB_SLICES):
        box = box_between(np.array([first, 0, 0]), np.minimum(grid.shape, [first + _SLAB_SLICES, *grid.shape[1:]]))
        slab = grid.part(box)
        levels = own.box_around(_reached(slab, transform), 2 * step_mm + _FIELD_SPACING_MM)[0]
        source = cut(image, (levels, slice(0, own.shape[1]), slice(0, own.shape[2])))
        voxels[box] = slab.sample(_as_thick(_without_padding(source, modality), step_mm), field)
    return voxels


def _reached(slab: Grid, transform: sitk.Transform | None) -> np.ndarray:
    """Points that the transform takes the slab to. Those between them lie within a few millimetres."""
    if transform is None:
        return slab.field_of_view
    nodes = Grid.around(slab.field_of_view, 3 * _FIELD_SPACING_MM)
    return nodes.points() + sitk.GetArrayFromImage(_displacements(transform, nodes))


def _without_padding(image: sitk.Image, modality: Modality) -> sitk.Image:
    """Return the image with NaN in the flat areas that a scanner fills in beyond its field of view."""
    voxels = sitk.GetArrayViewFromImage(image).astype(np.float32)
    for each in voxels:  # by slices, which stay in the processor's cache
        is_blank = each <= _AIR_HU if modality is Modality.CT else each == 0
        if modality is Modality.CT:
            each.clip(_AIR_HU, out=each)
        each[_over_squares(np.logical_or, _over_squares(np.logical_and, is_blank))] = np.nan
    return Grid.of(image).image(voxels)


def _over_squares(combine: np.ufunc, pixels: np.ndarray) -> np.ndarray:
    """Combine the 5 × 5 pixels around each, which is much quicker than scipy's filters."""
    padded, (rows, columns) = np.pad(pixels, 2, "edge"), pixels.shape
    lines = reduce(combine, (padded[by : by + rows] for by in range(5)))
    return reduce(combine, (lines[:, by : by + columns] for by in range(5)))


def _as_thick(image: sitk.Image, step_mm: float) -> sitk.Image:
    """Blur thin slices as much as thick ones are, or else small dense spots such as iodised oil seem to enhance."""
    # A slice's width and the interpolation between slices together have a variance of a quarter of the step squared.
    sigma_slices = np.sqrt(max((step_mm / image.GetSpacing()[2]) ** 2 - 1, 0)) / 2
    if sigma_slices < 0.25:
        return image
    voxels = ndimage.gaussian_filter1d(sitk.GetArrayViewFromImage(image), sigma_slices, axis=0, truncate=2.5)
    return Grid.of(image).image(voxels)


def _as_field(transform: sitk.Transform | None, grid: Grid) -> sitk.Transform | None:
    """Sample a smooth transform on a coarse grid, from which it is far quicker to interpolate than to evaluate."""
    if transform is None:
        return None
    nodes = Grid.around(grid.field_of_view, _FIELD_SPACING_MM, _FIELD_SPACING_MM)
    return sitk.DisplacementFieldTransform(_displacements(transform, nodes))


def _displacements(transform: sitk.Transform, nodes: Grid) -> sitk.Image:
    return sitk.TransformToDisplacementField(transform, sitk.sitkVectorFloat64, nodes.size, nodes.origin, nodes.spacing)


def _require_one_scale(enhanced: sitk.Image, precontrast: sitk.Image) -> None:
    after, before = sitk.GetArrayViewFromImage(enhanced), sitk.GetArrayViewFromImage(precontrast)
    shared = np.isfinite(after + before)
    body = shared & (before > 0.15 * np.percentile(before[shared], 99)) if shared.any() else shared
    if not body.any():
        raise UnfitError("It hardly overlaps the precontrast image.")
    ratio = float(np.percentile(after[body] / before[body], 10))
    if not _UNENHANCED_RATIO[0] <= ratio <= _UNENHANCED_RATIO[1]:
        raise UnfitError(
            f"Tissue that does not enhance has {ratio:.2g} times its precontrast signal. The two series seem to be "
            "stored on different scales, or acquired differently, so their difference would not show enhancement."
        )


def comparable(image: sitk.Image) -> sitk.Image:
    """Return the small copy that `made_from` compares, with the header that states its scale."""
    small = coarse(image)
    for key in image.GetMetaDataKeys():
        small.SetMetaData(key, image.GetMetaData(key))
    return small


def made_from(subtraction: sitk.Image, images: Mapping[str, sitk.Image]) -> tuple[str, str] | None:
    """Return the names of the two `comparable` images whose difference the subtraction shows, or None in doubt.

    Names and times cannot tell: vendors number their subtractions freely, and any phase may be the one subtracted.
    """
    small = coarse(subtraction)
    grid, shown = Grid.of(small), sitk.GetArrayFromImage(small)
    factors = comparison_factors(list(images.values())) if images else []
    sampled = {name: grid.sample(image) * factor for (name, image), factor in zip(images.items(), factors, strict=True)}
    fits = {}
    for pair in permutations(sampled, 2):
        difference = sampled[pair[0]] - sampled[pair[1]]
        shared = np.isfinite(difference)
        if shared.sum() >= max(_FEWEST_VOXELS, shared.size / 2):
            # Some scanners keep the negative values, and others store 0.
            fits[pair] = max(
                _correlation(shown[shared], each) for each in (difference[shared], difference[shared].clip(0))
            )
    best = max(fits, key=fits.__getitem__, default=None)
    if best is None or fits[best] < _LEAST_CORRELATION:
        return None
    rival = max((fit for pair, fit in fits.items() if pair[0] != best[0]), default=0)
    return best if 1 - fits[best] < (1 - rival) / 2 else None


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else 0.0


def display_window(subtraction: sitk.Image) -> tuple[float, float]:
    """Return the values to show as black and as white. No enhancement is dark grey, and the arteries are white."""
    voxels = sitk.GetArrayViewFromImage(subtraction)[:, ::4, ::4]
    voxels = voxels[voxels != NOT_COVERED]
    # Most of an image does not enhance, so its median is the level of no change, whatever offset the scanner adds.
    level, top = np.percentile(voxels, (50, 99)).tolist() if voxels.size else (0, 0)
    reach = 1.3 * (top - level) or 1.0
    return level - 0.15 * reach, level + reach
