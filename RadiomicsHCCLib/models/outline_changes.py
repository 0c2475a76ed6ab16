"""Small changes of an outline, of the kind that two careful readers would differ by."""

from collections.abc import Iterator

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

_MARGIN_MM = 10.0
_SHIFT_MM = 1.0
_SMOOTHING_MM = 2.5
_ROUGHNESS_MM = 1.0
_ROUGHNESS_WIDTH_MM = 2.5

DESCRIPTION = "1 mm larger, 1 mm smaller, smoother or rougher"


def small_changes(mask: sitk.Image) -> Iterator[sitk.Image]:
    """Yield the mask grown, shrunk, smoothed and twice roughened. The same mask always gives the same changes."""
    whole = sitk.GetArrayViewFromImage(mask) != 0
    spacing = np.array(mask.GetSpacing()[::-1])
    margins = np.ceil(_MARGIN_MM / spacing).astype(int)
    (tight,) = ndimage.find_objects(whole.astype(np.uint8))
    box = tuple(
        slice(max(span.start - margin, 0), span.stop + margin) for span, margin in zip(tight, margins, strict=True)
    )
    depth = _depth_mm(whole[box], spacing)
    changes = [depth + _SHIFT_MM, depth - _SHIFT_MM]
    smooth = ndimage.gaussian_filter(depth, _SMOOTHING_MM / spacing)
    changes.append(smooth - np.quantile(smooth, 1 - whole[box].mean()))  # of the same volume
    for seed in (0, 1):
        noise = np.random.default_rng(seed).standard_normal(depth.shape)
        bumps = ndimage.gaussian_filter(noise, _ROUGHNESS_WIDTH_MM / spacing)
        changes.append(depth + _ROUGHNESS_MM * bumps / bumps.std())
    for change in changes:
        voxels = np.zeros(whole.shape, np.uint8)
        voxels[box] = change > 0
        changed = sitk.GetImageFromArray(voxels)
        changed.CopyInformation(mask)
        yield changed


def _depth_mm(inside: np.ndarray, spacing: np.ndarray) -> np.ndarray:
    """Signed distance to the surface, which lies half a voxel from the outermost centres."""
    half_voxel = spacing.min() / 2
    within = ndimage.distance_transform_edt(inside, spacing) - half_voxel
    without = ndimage.distance_transform_edt(~inside, spacing) - half_voxel
    return np.where(inside, within, -without)
