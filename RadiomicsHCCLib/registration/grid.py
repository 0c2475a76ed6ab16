"""Upright grids in patient space, on which images of any orientation and voxel size are compared."""

import itertools
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk


@dataclass(frozen=True)
class Grid:
    """Cubic voxels along the patient's axes. Points are LPS millimetres; `shape` is in numpy's order: z, y, x."""

    origin: np.ndarray
    shape: tuple[int, ...]
    spacing_mm: float

    @classmethod
    def around(cls, points: np.ndarray, spacing_mm: float, margin_mm: float = 0.0) -> "Grid":
        low, high = points.min(axis=0) - margin_mm, points.max(axis=0) + margin_mm
        # Rounded so that the way an image is stored cannot add a voxel.
        steps = np.ceil(np.round((high - low) / spacing_mm, 3))
        origin = (low + high - steps * spacing_mm) / 2
        return cls(origin, tuple(int(count) + 1 for count in steps[::-1]), spacing_mm)

    @property
    def ends(self) -> np.ndarray:
        """The centres of the first and the last voxel."""
        return np.array([self.origin, self.origin + (np.array(self.shape[::-1]) - 1) * self.spacing_mm])

    def points(self) -> np.ndarray:
        """Every voxel's centre, along a last axis."""
        return self.origin + self.spacing_mm * np.moveaxis(np.indices(self.shape), 0, -1)[..., ::-1]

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


def corners(image: sitk.Image) -> np.ndarray:
    """The eight outer corners of the field of view."""
    indices = itertools.product(*[(-0.5, count - 0.5) for count in image.GetSize()])
    return np.array([image.TransformContinuousIndexToPhysicalPoint(index) for index in indices])


def to_points(image: sitk.Image, indices: np.ndarray) -> np.ndarray:
    return indices @ _axes(image).T + image.GetOrigin()


def mask_points(mask: sitk.Image) -> np.ndarray:
    return to_points(mask, np.argwhere(sitk.GetArrayViewFromImage(mask))[:, ::-1])


def to_indices(image: sitk.Image, points: np.ndarray) -> np.ndarray:
    return (points - image.GetOrigin()) @ np.linalg.inv(_axes(image)).T


def contains(image: sitk.Image, points: np.ndarray) -> np.ndarray:
    indices = to_indices(image, points)
    return np.all((indices >= -0.5) & (indices <= np.array(image.GetSize()) - 0.5), axis=-1)


def crop(image: sitk.Image, points: np.ndarray, margin_mm: float) -> sitk.Image:
    """The part of the image that holds the points; never less than one voxel."""
    indices = to_indices(image, points.reshape(-1, 3))
    margin, last = margin_mm / np.array(image.GetSpacing()), np.array(image.GetSize()) - 1
    low = np.clip(np.floor(indices.min(axis=0) - margin), 0, last).astype(int)
    high = np.clip(np.ceil(indices.max(axis=0) + margin), 0, last).astype(int)
    return sitk.RegionOfInterest(image, (high - low + 1).tolist(), low.tolist())


def _axes(image: sitk.Image) -> np.ndarray:
    return np.reshape(image.GetDirection(), (3, 3)) * image.GetSpacing()
