"""A mask that is kept as a small box on its grid, to save memory."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.geometry import NO_BOX, Box, Grid, bounding_box, box_between, box_limits


@dataclass(frozen=True, eq=False)
class Patch:
    """A mask as the boolean `voxels` inside `box`; the rest of the grid is background."""

    grid: Grid
    box: Box
    voxels: np.ndarray

    @classmethod
    def of(cls, mask: sitk.Image) -> "Patch":
        return cls.trimmed(Grid.of(mask), (0, 0, 0), sitk.GetArrayViewFromImage(mask))

    @classmethod
    def trimmed(cls, grid: Grid, start: tuple[int, ...] | np.ndarray, voxels: np.ndarray) -> "Patch":
        """The non-zero part of `voxels`, whose first element is at index `start` of the grid."""
        inside = voxels != 0
        tight = bounding_box(inside) or NO_BOX
        box = box_between(*np.add(box_limits(tight), start))
        return cls(grid, box, inside[tight].copy())

    @property
    def start(self) -> np.ndarray:
        return box_limits(self.box)[0]

    @property
    def is_empty(self) -> bool:
        return not self.voxels.any()

    def image(self) -> sitk.Image:
        whole = np.zeros(self.grid.shape, np.uint8)
        whole[self.box] = self.voxels
        return self.grid.image(whole)
