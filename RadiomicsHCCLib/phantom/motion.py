"""Where the anatomy lies in one breath-hold."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.phantom.canvas import Coordinates, coordinates
from RadiomicsHCCLib.terms import Point

_FADE_PER_MM = 1 / 450
"""Breathing moves the organs less the further they lie below the diaphragm."""


@dataclass(frozen=True)
class Pose:
    """Breathing along the body's axis, then a turn, then a shift into the scanner's coordinates."""

    breath_mm: float = 0.0
    """How far the middle of the abdomen has moved towards the head. The back and flanks hardly follow."""
    turn_degrees: Point = (0.0, 0.0, 0.0)
    shift_mm: Point = (0.0, 0.0, 0.0)

    def to_scanner(self, point: Point) -> Point:
        x, y, z = point
        breathed = (x, y, z + float(self._lift_mm(np.array(x), np.array(y))) * (1 + _FADE_PER_MM * z))
        x, y, z = (self._rotation @ breathed + self.shift_mm).tolist()
        return x, y, z

    def to_anatomy(self, at: Coordinates) -> Coordinates:
        """The exact inverse of `to_scanner`."""
        u, v, w = (values - shift for values, shift in zip(at, self.shift_mm, strict=True))
        x, y, z = (a * u + b * v + c * w for a, b, c in self._rotation.T.tolist())
        return x, y, self._before_breath(x, y, z)

    def move(self, voxels: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
        """Resample an array of the anatomy on to the scanner's grid."""
        rows = (self._before_breath(*coordinates(source)) - float(source.origin[2])) / source.spacing[2]
        rows = np.clip(rows, 0, source.size[2] - 1.001)
        below = rows.astype(np.intp)
        lower, upper = (np.take_along_axis(voxels, row, axis=0) for row in (below, below + 1))
        breathed = source.image(lower + (rows % 1) * (upper - lower))
        inverse = self._rotation.T
        rigid = sitk.AffineTransform(inverse.ravel().tolist(), (-inverse @ self.shift_mm).tolist())
        grid = target.size, rigid, sitk.sitkLinear, target.origin, target.spacing
        return sitk.GetArrayFromImage(sitk.Resample(breathed, *grid, useNearestNeighborExtrapolator=True))

    @property
    def _rotation(self) -> np.ndarray:
        return Rotation.from_euler("xyz", self.turn_degrees, degrees=True).as_matrix()

    def _lift_mm(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        spine = np.exp(-((x / 42) ** 2) - ((y - 70) / 48) ** 2)
        return self.breath_mm * np.exp(-(((x / 165) ** 2 + ((y + 10) / 125) ** 2) ** 2)) * (1 - spine)

    def _before_breath(self, x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
        lift_mm = self._lift_mm(x, y)
        return (z - lift_mm) / (1 + _FADE_PER_MM * lift_mm)
