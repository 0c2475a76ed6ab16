"""Irregular lesion shapes, and their true diameters."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import distance
from scipy.spatial.transform import Rotation

from RadiomicsHCCLib.phantom.canvas import Coordinates, union
from RadiomicsHCCLib.terms import Point


@dataclass(frozen=True)
class LobedShape:
    """Balls merged into one mass, which is then stretched, turned and scaled."""

    centre: Point
    scale_mm: float
    stretch: np.ndarray
    """Takes an offset from the centre, in units of `scale_mm`, into the space of the balls."""
    balls: np.ndarray
    """A row each: x, y, z and radius. The first is the main mass, the unit ball."""

    @classmethod
    def random(cls, centre: Point, size_mm: float, irregularity: float, rng: np.random.Generator) -> "LobedShape":
        """A shape whose longest axial diameter is about `size_mm`. Irregularity 0 is a ball, and 1 is multinodular."""
        directions = rng.normal(size=(7, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        radii = rng.uniform(0.35, 0.75, (7, 1))
        bulges = irregularity * rng.uniform(0.15, 0.65, (7, 1)) - 0.15 * (1 - irregularity)
        balls = np.vstack([(0, 0, 0, 1), np.hstack([directions * (1 - radii + bulges), radii])])
        stretch = np.diag(np.exp(irregularity * rng.normal(0, 0.22, 3))) @ Rotation.random(None, rng).as_matrix()
        return cls(centre, size_mm / 2, stretch, balls).resized(size_mm)

    def resized(self, size_mm: float) -> "LobedShape":
        levels = self.centre[2] + self.scale_mm * np.linspace(-0.6, 0.6, 9)
        start, end = longest_axial_chord(self.depth_mm, self.centre, self.reach_mm, levels)
        return replace(self, scale_mm=self.scale_mm * size_mm / distance.euclidean(start, end))

    @property
    def reach_mm(self) -> float:
        """No part of the shape is further than this from its centre."""
        unstretch = np.linalg.inv(self.stretch)
        middles = np.linalg.norm(self.balls[:, :3] @ unstretch.T, axis=1)
        return float(self.scale_mm * np.max(middles + (self.balls[:, 3] + 0.1) * np.linalg.norm(unstretch, 2)))

    def depth_mm(self, at: Coordinates) -> np.ndarray:
        u, v, w = ((values - middle) / self.scale_mm for values, middle in zip(at, self.centre, strict=True))
        x, y, z = (a * u + b * v + c * w for a, b, c in self.stretch.tolist())
        depth = 1 - np.sqrt(x * x + y * y + z * z)
        for a, b, c, radius in self.balls[1:].tolist():
            depth = union(depth, radius - np.sqrt((x - a) ** 2 + (y - b) ** 2 + (z - c) ** 2), 0.12)
        return depth * self.scale_mm / float(np.cbrt(np.linalg.det(self.stretch)))


def longest_axial_chord(
    depth_mm: Callable[[Coordinates], np.ndarray], centre: Point, reach_mm: float, levels: np.ndarray
) -> tuple[Point, Point]:
    """The longest diameter of a continuous shape in any of the axial planes at `levels`, free of any voxel grid."""
    angles = np.linspace(0, 2 * np.pi, 120, endpoint=False)[:, None]
    radii = np.linspace(0, reach_mm, 48)
    longest = np.zeros((2, 3))
    for level in levels:
        depths = depth_mm((centre[0] + radii * np.cos(angles), centre[1] + radii * np.sin(angles), np.array(level)))
        ray, step = np.nonzero((depths[:, :-1] > 0) & (depths[:, 1:] <= 0))
        if len(ray) < 2:
            continue
        crossing = radii[step] + radii[1] * depths[ray, step] / (depths[ray, step] - depths[ray, step + 1])
        x, y = centre[0] + crossing * np.cos(angles[ray, 0]), centre[1] + crossing * np.sin(angles[ray, 0])
        edge = np.column_stack([x, y, np.full_like(x, level)])
        lengths = distance.cdist(edge, edge)
        if lengths.max() > distance.euclidean(*longest):
            longest = edge[list(np.unravel_index(lengths.argmax(), lengths.shape))]
    start, end = longest.tolist()
    return (start[0], start[1], start[2]), (end[0], end[1], end[2])
