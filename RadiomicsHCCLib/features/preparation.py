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
from RadiomicsHCCLib.imaging.geometry import Box, bounding_box, box_limits, placed, widened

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
    inside = sitk.GetArrayViewFromImage(mask) != 0
    box = _checked_box(inside, settings, " after resampling" if settings.resampling else "")
    shape, texture, flags = inside[box], settings.texture, []
    # Except in the mode REGION, the values must be PyRadiomics's, so two of its faults are repeated, and flagged.
    as_pyradiomics = settings.frame is not PreprocessingMode.REGION
    kept_share = _volume_mm3(mask, box) / _volume_mm3(masked.mask, masked.box)
    if not as_pyradiomics and abs(kept_share - 1) > _VOLUME_TOLERANCE:
        flags.append(
            f"Resampling changed the region's volume by {kept_share - 1:+.0%}: it is small or thin for this grid."
        )
    if limits := settings.resegmentation:
        kept = inside & _within(sitk.GetArrayViewFromImage(image), inside, limits)
        kept_box = _checked_box(kept, settings, " after resegmentation")
        if limits.changes_shape:
            shape = kept[kept_box]
        elif as_pyradiomics and kept_box != box and any(each.is_shape for each in settings.selections):
            shape = inside[kept_box]
            flags.append("As in PyRadiomics, the shape is cut to the box of the voxels that resegmentation kept.")
        inside, box = kept, kept_box
    if masked.is_picture and settings.frame is PreprocessingMode.AS_STORED and texture.across_axis is not None:
        texture = replace(texture, across_axis=texture.across_axis + 1)
        flags.append("As in PyRadiomics, force2D leaves a 2D image one direction for textures and wavelets. Remove it.")
    return Prepared(image, mask, box, inside[box], shape, masked.is_picture, texture, tuple(flags))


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
        mask = corner_grid.resample_mask(masked.anchor, masked.image, how, settings.margin_voxels)
        if mask is not None:
            return corner_grid.resample_image(masked.image, mask, how.interpolator, convert), mask
    filtered = any(image.filter is not Filter.ORIGINAL for image in settings.images)
    margin = max(stored.shape) if filtered and not (how or settings.crop) else settings.margin_voxels
    box = widened(masked.box, margin, stored.shape)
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


def _checked_box(inside: np.ndarray, settings: FeatureSettings, when: str) -> Box:
    box = bounding_box(inside)
    count = 0 if box is None else int(inside[box].sum())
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
    return box
