"""Normalization, resampling and resegmentation: the image that filters and features start from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import corner_grid, region_grid
from RadiomicsHCCLib.features.body import find_body
from RadiomicsHCCLib.features.masked_image import MaskedImage
from RadiomicsHCCLib.features.normalization import image_spread, normalize
from RadiomicsHCCLib.features.settings import (
    FeatureSettings,
    Filter,
    Population,
    PreprocessingMode,
    RangeUnit,
    Resegmentation,
    Texture,
)
from RadiomicsHCCLib.imaging.geometry import Box, bounding_box, box_between, box_limits, placed, widened

_VOLUME_TOLERANCE = 0.1


@dataclass(frozen=True)
class Prepared:
    """A preprocessed image. `inside` is the region within `box`, and `shape` the region for shape features."""

    image: sitk.Image
    mask: sitk.Image  # before resegmentation
    box: Box
    inside: np.ndarray
    shape: np.ndarray
    is_picture: bool
    texture: Texture  # with its axis counted in this 3D image
    flags: tuple[str, ...]

    @property
    def spacing_mm(self) -> np.ndarray:
        """The voxel size in array order: z, y, x."""
        return np.array(self.image.GetSpacing()[::-1])

    @cached_property
    def largest_magnitude(self) -> float:
        voxels = sitk.GetArrayViewFromImage(self.image)
        return max(-float(voxels.min()), float(voxels.max()))


def prepare(masked: MaskedImage, settings: FeatureSettings) -> Prepared:
    if len(settings.parts()) > 1:  # which `measure` prepares one by one
        raise InputError(
            f"{settings.name} gives an image type its own texture settings or voxelArrayShift, which maps cannot "
            "have. Move them under setting."
        )
    preprocess = _around_region if settings.frame is PreprocessingMode.REGION else _as_pyradiomics
    image, mask = preprocess(masked, settings)
    region = sitk.GetArrayViewFromImage(mask).view(bool)
    searched = masked.box if mask is masked.mask else tuple(slice(0, length) for length in region.shape)
    box, inside = _checked(region[searched], searched, settings, " after resampling" if settings.resampling else "")
    shape, texture, flags = inside, settings.texture, []
    # Except in the mode REGION, the values must be PyRadiomics's, so two of its faults are repeated, and flagged.
    as_pyradiomics = settings.frame is not PreprocessingMode.REGION
    kept_share = 1.0 if as_pyradiomics else _volume_mm3(mask, box) / _volume_mm3(masked.mask, masked.box)
    if abs(kept_share - 1) > _VOLUME_TOLERANCE:
        flags.append(
            f"Resampling changed the region's volume by {kept_share - 1:+.0%}: it is small or thin for this grid."
        )
    if limits := settings.resegmentation:
        within = _within(sitk.GetArrayViewFromImage(image)[box], inside, limits)
        kept_box, kept = _checked(inside & within, box, settings, " after resegmentation")
        if limits.changes_shape:
            shape = kept
        elif as_pyradiomics and kept_box != box and any(each.is_shape for each in settings.selections):
            shape = region[kept_box].copy()
            flags.append("As in PyRadiomics, the shape is cut to the box of the voxels that resegmentation kept.")
        inside, box = kept, kept_box
    if masked.is_picture and settings.frame is PreprocessingMode.AS_STORED and texture.across_axis is not None:
        texture = replace(texture, across_axis=texture.across_axis + 1)
        flags.append("As in PyRadiomics, force2D leaves a 2D image one direction for textures and wavelets. Remove it.")
    return Prepared(image, mask, box, inside, shape, masked.is_picture, texture, tuple(flags))


def _volume_mm3(mask: sitk.Image, box: Box) -> float:
    return float(np.count_nonzero(sitk.GetArrayViewFromImage(mask)[box]) * np.prod(mask.GetSpacing()))


def _around_region(masked: MaskedImage, settings: FeatureSettings) -> tuple[sitk.Image, sitk.Image]:
    stored = sitk.GetArrayViewFromImage(masked.image)
    how = settings.normalization
    body = find_body(masked, how.population if how else None)
    voxels, mask = region_grid.resample(masked, settings.resampling, settings.margin_voxels, body.box)
    if how:
        voxels = normalize(voxels, image_spread(stored) if how.population is Population.IMAGE else body.spread, how)
    return placed(voxels, mask, np.zeros(3)), mask


def _as_pyradiomics(masked: MaskedImage, settings: FeatureSettings) -> tuple[sitk.Image, sitk.Image]:
    stored, convert = sitk.GetArrayViewFromImage(masked.image), _conversion(masked, settings)
    if how := settings.resampling:
        mask = corner_grid.resample_mask(masked, how, settings.margin_voxels)
        if mask is not None:
            return corner_grid.resample_image(masked.image, mask, how.interpolator, convert), mask
    is_filtered = any(image.filter is not Filter.ORIGINAL for image in settings.images)
    stays_as_it_is = settings.frame is PreprocessingMode.AS_STORED and not settings.normalization
    if not (how or settings.crop) and (is_filtered or stays_as_it_is):
        return corner_grid.converted(masked.image, convert), masked.mask
    box = widened(masked.box, settings.margin_voxels, stored.shape)
    first, inside = box_limits(box)[0], sitk.GetArrayViewFromImage(masked.mask)[box]
    return placed(convert(stored[box]), masked.image, first), placed(inside, masked.image, first)


def _conversion(masked: MaskedImage, settings: FeatureSettings) -> corner_grid.Convert:
    stored = sitk.GetArrayViewFromImage(masked.image)
    pixel_type = np.dtype(np.float32) if settings.frame is PreprocessingMode.LPS else stored.dtype
    if (how := settings.normalization) is None:
        return lambda voxels: voxels.astype(pixel_type, copy=False)
    spread = image_spread(stored) if how.population is Population.IMAGE else find_body(masked, how.population).spread
    return lambda voxels: normalize(voxels.astype(pixel_type, copy=False), spread, how)


def _within(voxels: np.ndarray, inside: np.ndarray, limits: Resegmentation) -> np.ndarray:
    values, origin, unit = voxels[inside], 0.0, 1.0
    if limits.unit is RangeUnit.SHARE_OF_MAXIMUM:
        unit = float(values.max())
        if unit < 0:
            raise InputError("resegmentMode relative needs a region whose maximum is not negative.")
    if limits.unit is RangeUnit.SD_FROM_MEAN:
        origin, unit = values.mean(), values.std()
    if limits.high is None:
        return voxels >= origin + limits.low * unit
    low, high = sorted((origin + limits.low * unit, origin + limits.high * unit))
    return (voxels >= low) & (voxels <= high)


def _checked(inside: np.ndarray, place: Box, settings: FeatureSettings, when: str) -> tuple[Box, np.ndarray]:
    """Return the region's box in the image, and the region within that. `inside` fills the box `place`."""
    box, count = bounding_box(inside.view(np.uint8)), np.count_nonzero(inside)
    if box is None or count < settings.minimum_voxels:
        raise InputError(
            f"The region is too small: it has {count} voxel{'' if count == 1 else 's'}{when}, "
            f"and {settings.minimum_voxels} are needed."
        )
    if (dimensions := sum(length > 1 for length in inside[box].shape)) < settings.minimum_dimensions:
        raise InputError(
            f"The region is too small: it extends along {dimensions} of the axes{when}, "
            f"and {settings.minimum_dimensions} are needed."
        )
    return box_between(*(box_limits(box) + box_limits(place)[0])), inside[box].copy()
