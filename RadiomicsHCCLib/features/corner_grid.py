"""Resampling as PyRadiomics does it: onto a grid that starts at the corner of the mask, in the image's pixel type."""

from collections.abc import Callable

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features import spline
from RadiomicsHCCLib.features.masked_image import MaskedImage
from RadiomicsHCCLib.features.resampling import new_spacing_mm, require_manageable
from RadiomicsHCCLib.features.settings import Interpolator, Resampling
from RadiomicsHCCLib.imaging.geometry import Box, Grid, box_limits, index_map, placed

Convert = Callable[[np.ndarray], np.ndarray]
"""Takes stored voxels to the intensities, and the pixel type, that features are computed from."""


def converted(image: sitk.Image, convert: Convert) -> sitk.Image:
    """The whole image in the intensities that features are computed from. It is copied only if they differ."""
    stored = sitk.GetArrayViewFromImage(image)
    return image if (voxels := convert(stored)) is stored else Grid.of(image).image(voxels)


def resample_mask(masked: MaskedImage, how: Resampling, margin: int) -> sitk.Image | None:
    """The mask on the new grid, or None if the image has that spacing already."""
    image, anchor, box = masked.image, masked.anchor, masked.anchor_box
    old_mm = np.array(anchor.GetSpacing()[::-1])
    new_mm = new_spacing_mm(how, old_mm, box)
    if np.allclose(image.GetSpacing()[::-1], new_mm):
        return None
    ratio, (start, stop) = old_mm / new_mm, box_limits(box)
    first = np.maximum(np.floor((start - 0.5) * ratio - margin), 0)
    last = np.minimum(np.ceil((stop - 0.5) * ratio + margin), np.ceil(anchor.GetSize()[::-1] * ratio) - 1)
    require_manageable(last - first + 1, new_mm)
    blank = np.zeros((last - first + 1).astype(int), np.uint8)
    grid = placed(blank, anchor, 0.5 * (new_mm - old_mm) / old_mm + first / ratio, new_mm)
    return sitk.Resample(anchor, grid, sitk.Transform(), sitk.sitkNearestNeighbor)


def resample_image(image: sitk.Image, grid: sitk.Image, interpolator: Interpolator, convert: Convert) -> sitk.Image:
    if interpolator is Interpolator.BSPLINE and (voxels := _nearby_spline(image, grid, convert)) is not None:
        return Grid.of(grid).image(voxels)
    return sitk.Resample(converted(image, convert), grid, sitk.Transform(), getattr(sitk, interpolator))


def _nearby_spline(image: sitk.Image, grid: sitk.Image, convert: Convert) -> np.ndarray | None:
    """ITK's B-spline values from only the nearby voxels, which is faster. None where they might differ from ITK's."""
    matrix, offset = index_map(grid, image)
    steps, stored = np.diag(matrix), sitk.GetArrayViewFromImage(image)
    if np.abs(matrix - np.diag(steps)).max() > 1e-13 or steps.min() <= 0:
        return None
    positions = [offset[axis] + steps[axis] * np.arange(size) for axis, size in enumerate(grid.GetSize()[::-1])]
    edges = [np.minimum(at + 0.5, length - 0.5 - at) for at, length in zip(positions, stored.shape, strict=True)]
    if min(np.abs(edge).min() for edge in edges) < 1e-9:
        return None
    box: Box = spline.support(positions, stored.shape)
    source = convert(stored[box])
    values = spline.interpolate(source, [at - span.start for at, span in zip(positions, box, strict=True)])
    # ITK truncates to integers, so for a value that should be whole the last bit of its rounding error decides.
    if source.dtype.kind in "iu":
        if any(((np.abs(plane - np.rint(plane)) < 1e-8) & (np.abs(plane) > 0.5)).any() for plane in values):
            return None
        values.clip(np.iinfo(source.dtype).min, np.iinfo(source.dtype).max, out=values)
    for axis, edge in enumerate(edges):
        np.moveaxis(values, axis, 0)[edge < 0] = 0  # outside the image
    return values.astype(source.dtype)
