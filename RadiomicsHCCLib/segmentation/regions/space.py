"""The box that a region is worked out in, and distances inside it."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import Box, Grid, bounding_box, widened


@dataclass(frozen=True)
class Workspace:
    """Part of an image's grid, with its axes reordered to run to the head, the back and the left.

    No voxel is interpolated, and a region does not depend on the order in which the image was stored.
    """

    whole: Grid
    box: Box
    grid: Grid
    axes: tuple[int, ...]
    reversed_axes: tuple[int, ...]

    @classmethod
    def around(cls, mask: sitk.Image, name: str, margin_mm: float = 0.0) -> "Workspace":
        whole = Grid.of(mask)
        tight = bounding_box(sitk.GetArrayViewFromImage(mask) != 0)
        if tight is None:
            raise InputError(f"The outline of the {name} is empty.")
        margins = np.ceil(margin_mm / np.array(whole.spacing[::-1])).astype(int) + 1
        box = widened(tight, margins, whole.shape)
        grid = Grid.of(sitk.DICOMOrient(mask[box[::-1]], "LPS"))
        turn = np.linalg.solve(whole.to_patient[:3, :3], grid.to_patient[:3, :3])
        axes = tuple(np.abs(turn).argmax(axis=0).tolist())
        return cls(whole, box, grid, axes, tuple(np.flatnonzero(turn[axes, range(3)] < 0).tolist()))

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.array(self.grid.spacing[::-1])

    @property
    def voxel_mm3(self) -> float:
        return float(self.spacing_mm.prod())

    def values(self, image: sitk.Image) -> np.ndarray:
        if not self.whole.matches(Grid.of(image)):
            raise InputError(
                "The image and the outlines of a region must lie on the same voxels. Are they of one phase?"
            )
        return np.flip(sitk.GetArrayViewFromImage(image)[self.box].transpose(self.axes), self.reversed_axes).copy()

    def union(self, *masks: sitk.Image) -> np.ndarray:
        voxels = np.zeros(self.grid.shape, bool)
        for mask in masks:
            voxels |= self.values(mask) != 0
        return voxels

    def mask(self, voxels: np.ndarray) -> sitk.Image:
        """Make a mask on the image's whole grid from voxels of the workspace."""
        whole = np.zeros(self.whole.shape, np.uint8)
        whole[self.box] = np.flip(voxels, self.reversed_axes).transpose(np.argsort(self.axes))
        return self.whole.image(whole)

    def grow(self, voxels: np.ndarray, distance_mm: float) -> np.ndarray:
        """Add every voxel whose centre is within the distance of the surface."""
        return self._near(voxels, distance_mm, beyond_edge=False)

    def grow_evenly(self, voxels: np.ndarray, distance_mm: float) -> np.ndarray:
        """Grow as `grow` does, but from the middles of voxel faces, whose corners stick out of a curved surface."""
        return np.any([self._near(voxels, distance_mm, beyond_edge=False, faces=(axis,)) for axis in range(3)], axis=0)

    def shrink(self, voxels: np.ndarray, distance_mm: float) -> np.ndarray:
        """Keep the voxels whose centre is deeper than the distance. The edge of the image counts as surface."""
        return ~self._near(~voxels, distance_mm, beyond_edge=True)

    def _near(
        self, voxels: np.ndarray, distance_mm: float, beyond_edge: bool, faces: tuple[int, ...] = (0, 1, 2)
    ) -> np.ndarray:
        # A distance transform measures to voxel centres, which on thick slices is millimetres behind their faces.
        far = np.float32(distance_mm**2 + 1)
        squared = np.where(voxels, np.float32(0), far)
        for axis, spacing in enumerate(self.spacing_mm):
            reach = int(distance_mm / spacing + 0.501)
            to_face = np.maximum(np.abs(np.arange(-reach, reach + 1)) - 0.5 * (axis in faces), 0) * spacing
            structure = -np.expand_dims(to_face**2, [other for other in range(3) if other != axis])
            squared = ndimage.grey_erosion(
                squared, structure=structure, mode="constant", cval=0 if beyond_edge else far
            )
        return squared <= distance_mm**2 + 1e-3

    def local_mean(self, values: np.ndarray, side_mm: float) -> np.ndarray:
        sides = 2 * np.rint(side_mm / self.spacing_mm / 2).astype(int) + 1
        return ndimage.uniform_filter(values.astype(np.float32), sides, mode="constant")


def fullest_slice(voxels: np.ndarray) -> int:
    """The axial slice with the most voxels; of several such, the middle one."""
    areas = np.count_nonzero(voxels, axis=(1, 2))
    fullest = np.flatnonzero(areas == areas.max())
    return int(fullest[len(fullest) // 2])


def largest_part(voxels: np.ndarray) -> np.ndarray:
    parts, count = ndimage.label(voxels)
    return parts == 1 + np.bincount(parts.ravel())[1:].argmax() if count else voxels
