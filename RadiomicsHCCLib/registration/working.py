"""The copy of a scan that is registered: coarse, upright, and free of the scanner's brightness and contrast."""

import itertools
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

SPACING_MM = 2.5
BACKGROUND_MM = 8.0
CONTRAST_MM = 12.0
CT_AIR_BELOW = -500.0
CT_SOFT_TISSUE = (-200.0, 300.0)


@dataclass(frozen=True)
class Grid:
    """Cubic voxels along the patient's axes. `shape` is in numpy's order: z, y, x."""

    origin: np.ndarray
    shape: tuple[int, ...]
    spacing_mm: float = SPACING_MM

    @classmethod
    def between(cls, low: np.ndarray, high: np.ndarray, spacing_mm: float = SPACING_MM) -> "Grid":
        # Rounded so that the way an image is stored cannot add a voxel.
        steps = np.ceil(np.round((high - low) / spacing_mm, 3))
        origin = (low + high - steps * spacing_mm) / 2
        return cls(origin, tuple(int(count) + 1 for count in steps[::-1]), spacing_mm)

    def image(self, values: np.ndarray) -> sitk.Image:
        image = sitk.GetImageFromArray(values.astype(np.uint8) if values.dtype == bool else values)
        image.SetOrigin(self.origin.tolist())
        image.SetSpacing([self.spacing_mm] * 3)
        return image

    def sample(self, image: sitk.Image, transform: sitk.Transform | None = None) -> np.ndarray:
        """The image's values on this grid, NaN where it shows nothing."""
        reference = self.image(np.zeros(self.shape, np.uint8))
        transform = transform or sitk.Transform()
        return sitk.GetArrayFromImage(
            sitk.Resample(image, reference, transform, sitk.sitkLinear, np.nan, sitk.sitkFloat32)
        )


@dataclass(frozen=True)
class WorkingImage:
    grid: Grid
    values: np.ndarray
    """Intensities, NaN outside the field of view."""
    body: np.ndarray


def corners(image: sitk.Image) -> np.ndarray:
    """The eight outer corners of the field of view."""
    indices = itertools.product(*[(-0.5, count - 0.5) for count in image.GetSize()])
    return np.array([image.TransformContinuousIndexToPhysicalPoint(index) for index in indices])


def coarsen(image: sitk.Image) -> sitk.Image:
    """Average small voxels together, so that sampling at the working spacing neither aliases nor keeps their noise."""
    image = sitk.Cast(image, sitk.sitkFloat32)
    factors = [
        int(np.clip(SPACING_MM / spacing + 0.25, 1, count))
        for spacing, count in zip(image.GetSpacing(), image.GetSize(), strict=True)
    ]
    return sitk.BinShrink(image, factors)


def working_image(image: sitk.Image) -> WorkingImage:
    box = corners(image)
    grid = Grid.between(box.min(axis=0), box.max(axis=0))
    values = grid.sample(coarsen(image))
    return WorkingImage(grid, soft_tissue(values) if is_ct(values) else values, _body(values))


def is_ct(values: np.ndarray) -> bool:
    return bool(np.mean(values < CT_AIR_BELOW) > 0.02)


def soft_tissue(values: np.ndarray) -> np.ndarray:
    """Air and bone would drown the faint edges of the liver and its vessels."""
    return np.clip(values, *CT_SOFT_TISSUE)


def _body(values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    low, high = np.percentile(values[seen], [2, 98])
    tissue = values > (CT_AIR_BELOW if is_ct(values) else low + 0.1 * (high - low))
    in_plane = np.ones((1, 3, 3), bool)
    # Opening takes away the couch; filling gives back lungs, gas and dark fat.
    tissue = ndimage.binary_opening(tissue, in_plane)
    tissue = ndimage.binary_closing(tissue, in_plane, iterations=2)
    return np.stack([ndimage.binary_fill_holes(section) for section in tissue]) & seen


def detail(values: np.ndarray) -> np.ndarray:
    """Band-pass the image and divide by its local contrast, which removes coil bias and differences of gain."""
    seen = np.isfinite(values)
    filled = np.where(seen, values, np.float32(0))
    band = _mean_where(filled, seen, 0.6) - _mean_where(filled, seen, BACKGROUND_MM / SPACING_MM)
    band[~seen] = 0
    contrast = np.sqrt(_mean_where(band**2, seen, CONTRAST_MM / SPACING_MM))
    # The floor keeps the noise of empty regions from being raised to the level of anatomy.
    floor = 0.2 * np.mean(contrast[seen]) + 1e-12 if seen.any() else 1.0
    return np.clip(band / (contrast + np.float32(floor)), -3, 3)


def _mean_where(filled: np.ndarray, seen: np.ndarray, sigma_voxels: float) -> np.ndarray:
    """A Gaussian mean over the field of view alone, so that its border makes no edge."""
    weight = ndimage.gaussian_filter(seen.astype(np.float32), sigma_voxels, mode="constant", truncate=2.5)
    return ndimage.gaussian_filter(filled, sigma_voxels, mode="constant", truncate=2.5) / np.maximum(weight, 1e-6)
