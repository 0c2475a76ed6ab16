"""Between RF lines and the picture. In the picture, x runs across from the probe's middle and y down from its face."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageDraw
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.ultrasound.acquisition import Rf

_PIXELS = 700
_OUTLINE_PIXELS = 1500


@dataclass(frozen=True)
class Geometry:
    lines: int
    line_mm: float
    depths_mm: np.ndarray
    radius_mm: float  # 0 for a linear probe

    @classmethod
    def of(cls, rf: Rf) -> "Geometry":
        if rf.steered:
            raise InputError("Its lines are steered, and only linear and curved probes are scan-converted.")
        (radius_mm,), lines = rf.acquisition.needed("probe_radius_mm"), rf.samples.shape[1]
        if radius_mm and lines * rf.line_mm / radius_mm > math.radians(200):
            raise InputError(f"On a radius of {radius_mm:g} mm, {lines} lines {rf.line_mm:g} mm apart span over 200°.")
        return cls(lines, rf.line_mm, rf.depths_mm, radius_mm)

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """The x and y of each line's samples."""
        along_mm = (np.arange(self.lines)[:, None] - (self.lines - 1) / 2) * self.line_mm
        if not self.radius_mm:
            return along_mm + 0 * self.depths_mm, self.depths_mm + 0 * along_mm
        reach_mm, angles = self.radius_mm + self.depths_mm, along_mm / self.radius_mm
        return reach_mm * np.sin(angles), reach_mm * np.cos(angles) - self.radius_mm

    def indices(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The line and sample at each point."""
        along_mm, depth_mm = x, y
        if self.radius_mm:
            along_mm, depth_mm = (
                self.radius_mm * np.arctan2(x, y + self.radius_mm),
                np.hypot(x, y + self.radius_mm) - self.radius_mm,
            )
        return np.array(
            [along_mm / self.line_mm + (self.lines - 1) / 2, (depth_mm - self.depths_mm[0]) / self._sample_mm]
        )

    @property
    def _sample_mm(self) -> float:
        return float(self.depths_mm[1] - self.depths_mm[0])

    def picture(self, values: np.ndarray, outside: float) -> sitk.Image:
        """One frame, as an axial slice with square pixels."""
        low, high = (np.array([end(each) for each in self.positions()]) for end in (np.min, np.max))
        pixel_mm = float((high - low).max()) / _PIXELS
        x, y = np.meshgrid(
            *(np.arange(start, stop + pixel_mm / 2, pixel_mm) for start, stop in zip(low, high, strict=True))
        )
        smooth = ndimage.uniform_filter1d(
            values.astype(np.float32), 2 * int(pixel_mm / self._sample_mm / 2) + 1, axis=1
        )
        pixels = ndimage.map_coordinates(smooth, self.indices(x, y), order=1, cval=outside)[None]
        return Grid(pixels.shape[::-1], (*low.tolist(), 0.0), (pixel_mm, pixel_mm, 1.0)).image(pixels)

    def region(self, outline: np.ndarray) -> np.ndarray:
        """The samples within a closed outline of points in the picture."""
        line, sample = self.indices(*outline.T)
        if not (
            -1 <= line.min() <= line.max() <= self.lines and -1 <= sample.min() <= sample.max() <= len(self.depths_mm)
        ):
            raise InputError(
                "The region reaches outside the scanned area. Points are in mm from the middle of the probe's face."
            )
        low, pixel_mm = outline.min(axis=0), np.ptp(outline, axis=0).max() / (_OUTLINE_PIXELS - 1) or 1.0
        drawing = Image.new("1", (_OUTLINE_PIXELS, _OUTLINE_PIXELS))
        ImageDraw.Draw(drawing).polygon(((outline - low) / pixel_mm).round().ravel().tolist(), fill=1)
        x, y = self.positions()
        inside = ndimage.map_coordinates(np.array(drawing), [(y - low[1]) / pixel_mm, (x - low[0]) / pixel_mm], order=0)
        if inside.any(axis=1).sum() < 2:
            raise InputError("The region is narrower than two RF lines.")
        return inside


def outline_through(points: Sequence[Sequence[float]]) -> np.ndarray:
    """Join the four ends of two calipers, in any order, by quarter ellipses. More points are an outline already."""
    corners = np.array(points, float)
    if len(corners) < 4 or not np.isfinite(corners).all():
        raise InputError("A region needs four points, or more.")
    if len(corners) > 4:
        return corners
    a, b, c, d = corners = corners[np.argsort(np.arctan2(*(corners - corners.mean(axis=0)).T))]
    shares = np.linalg.lstsq(np.column_stack([c - a, b - d]), b - a)[0]
    if np.linalg.matrix_rank([c - a, b - d], tol=1e-6) < 2 or not ((shares > 0) & (shares < 1)).all():
        raise InputError("The four points must be the ends of two lines that cross.")
    arms, turn = corners - (crossing := a + shares[0] * (c - a)), np.linspace(0, np.pi / 2, 32, endpoint=False)[:, None]
    return crossing + np.concatenate([arms[at - 1] * np.cos(turn) + arms[at] * np.sin(turn) for at in range(4)])
