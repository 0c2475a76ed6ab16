"""The image around a lesion, denoised and sampled along rays."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.segmentation.lesion_frame import CaliperFrame
from RadiomicsHCCLib.segmentation.lesion_surface import DIRECTIONS, RADII

_SMOOTHING = 0.04
"""As a fraction of half the caliper, so that a large lesion's fine mottle counts as texture and not as edges."""
_MIN_SMOOTHING_MM = 0.6
_TEXTURE = 0.07


@dataclass(frozen=True)
class Profiles:
    """Each array is indexed by ray, then radius."""

    signal: np.ndarray
    roughness: np.ndarray
    """How much the signal varies nearby."""
    in_view: np.ndarray


class Neighbourhood:
    """The part of an image that the rays can reach."""

    def __init__(self, image: sitk.Image, frame: CaliperFrame) -> None:
        box = frame.box(DIRECTIONS * (RADII[-1] + 0.3), image.GetSize())
        voxels = sitk.GetArrayViewFromImage(image).T[box]
        spacing_mm = np.array(image.GetSpacing())
        smoothing_mm = max(_SMOOTHING * frame.half_length_mm, _MIN_SMOOTHING_MM)
        # Averaging voxels much finer than the smoothing into blocks bounds the work, whatever the lesion's size.
        self._block = np.clip(smoothing_mm // spacing_mm, 1, voxels.shape).astype(int)
        voxels = _block_means(voxels, self._block)
        if not np.isfinite(voxels).all():
            raise InputError("The image holds NaN or infinite values near the caliper. Replace them with numbers.")
        self._frame, self._size = frame, np.array(image.GetSize())
        self._first_index = np.array([part.start for part in box]) + (self._block - 1) / 2
        step_mm = spacing_mm * self._block
        self._signal = ndimage.gaussian_filter(voxels, smoothing_mm / step_mm, mode="nearest")
        wide = max(_TEXTURE * frame.half_length_mm, 1.5 * smoothing_mm) / step_mm
        detail = np.abs(self._signal - ndimage.gaussian_filter(self._signal, wide, mode="nearest"))
        self._roughness = ndimage.gaussian_filter(detail, wide, mode="nearest")

    def profiles(self, centre: np.ndarray) -> Profiles:
        indices = self._frame.to_index(centre + DIRECTIONS[:, None] * RADII[:, None])
        at = np.moveaxis((indices - self._first_index) / self._block, -1, 0)
        signal, roughness = (
            ndimage.map_coordinates(voxels, at, float, order=1, mode="nearest")
            for voxels in (self._signal, self._roughness)
        )
        return Profiles(signal, roughness, np.all((indices >= -0.5) & (indices <= self._size - 0.5), axis=-1))


def _block_means(voxels: np.ndarray, block: np.ndarray) -> np.ndarray:
    for axis in (2, 1, 0):
        lines, length = np.moveaxis(voxels, axis, 0), int(block[axis])
        whole = len(lines) // length * length
        total = lines[0:whole:length].astype(np.float32)
        for offset in range(1, length):
            total += lines[offset:whole:length]
        voxels = np.moveaxis(total / length, 0, axis)
    return voxels
