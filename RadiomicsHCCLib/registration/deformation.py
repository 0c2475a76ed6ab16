"""A transform as a displacement field, with its inverse, Jacobians and strains."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import Grid

NODE_SPACING_MM = 6.0
INVERSION_STEPS = 12


@dataclass(frozen=True)
class Deformation:
    """A transform sampled every few millimetres, which is far quicker than asking the B-spline at each voxel."""

    grid: Grid
    shifts_mm: np.ndarray

    @classmethod
    def of(cls, transform: sitk.Transform, points: np.ndarray, margin_mm: float = 0.0) -> "Deformation":
        """Sample `transform` within the box that holds the LPS `points` with a margin."""
        grid = Grid.around(points, NODE_SPACING_MM, margin_mm)
        field = sitk.TransformToDisplacementField(
            transform, sitk.sitkVectorFloat64, grid.size, grid.origin, grid.spacing
        )
        return cls(grid, sitk.GetArrayFromImage(field))

    def transform(self) -> sitk.Transform:
        return sitk.DisplacementFieldTransform(self.grid.image(self.shifts_mm))

    def move(self, points: np.ndarray) -> np.ndarray:
        indices = np.moveaxis((points - self.grid.origin)[..., ::-1] / NODE_SPACING_MM, -1, 0)
        shifts = [
            ndimage.map_coordinates(self.shifts_mm[..., axis], indices, order=1, mode="nearest") for axis in range(3)
        ]
        return points + np.stack(shifts, axis=-1)

    def inverse(self, points: np.ndarray, margin_mm: float) -> "Deformation":
        """The inverse deformation, within the box that holds these points of the moving image."""
        grid = Grid.around(points, NODE_SPACING_MM, margin_mm)
        targets = grid.points()
        undo = np.linalg.inv(self.jacobians().mean(axis=(0, 1, 2))).T
        sources = targets - self.shifts_mm.mean(axis=(0, 1, 2))
        for _ in range(INVERSION_STEPS):
            sources += (targets - self.move(sources)) @ undo
        return Deformation(grid, sources - targets)

    def jacobians(self) -> np.ndarray:
        """The 3 × 3 Jacobian matrix at each node of the grid."""
        return np.eye(3) + np.stack(np.gradient(self.shifts_mm, NODE_SPACING_MM, axis=(2, 1, 0)), axis=-1)

    def bending(self) -> np.ndarray:
        """The bending energy at each node, per mm²: the sum of the squared second derivatives."""
        seconds = np.gradient(self.jacobians(), NODE_SPACING_MM, axis=(0, 1, 2))
        return np.sum([np.einsum("...ij,...ij", each, each) for each in seconds], axis=0)

    def volume_ratios(self) -> np.ndarray:
        """By how much the volume at each node is multiplied; tissue is folded where this is not positive."""
        return np.linalg.det(self.jacobians())

    def principal_strains(self, nodes: np.ndarray) -> np.ndarray:
        """The shares by which lengths change along three perpendicular directions, in rising order, at the `nodes`."""
        jacobians = self.jacobians()[nodes]
        return np.sqrt(np.abs(np.linalg.eigvalsh(jacobians.swapaxes(-1, -2) @ jacobians))) - 1


def resample(moving: sitk.Image, fixed: sitk.Image, transform: sitk.Transform) -> sitk.Image:
    """Resample the moving image onto the fixed grid. It is deformed, so it is for viewing and never for measuring."""
    sampled = Deformation.of(transform, Grid.of(fixed).field_of_view).transform()
    return sitk.Resample(moving, fixed, sampled, sitk.sitkLinear, float(sitk.GetArrayViewFromImage(moving).min()))
