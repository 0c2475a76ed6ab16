"""Shape in three dimensions (IBSI 3.1)."""

import numpy as np
from scipy.spatial.distance import pdist

from RadiomicsHCCLib.features.families.extents import axis_lengths_mm, diameter, line_ends, mesh_vertices
from RadiomicsHCCLib.features.families.mesh import area_and_volume


def features(inside: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    area, volume = area_and_volume(inside, spacing_mm)
    sphericity = np.cbrt(36 * np.pi * volume**2) / area
    vertices = mesh_vertices(inside)
    ends, points_mm = line_ends(vertices), vertices * spacing_mm / 2
    in_planes = [_diameter_in_planes(points_mm[np.delete(ends, axis, 0).all(axis=0)], axis) for axis in range(3)]
    major, minor, least = axis_lengths_mm(inside, spacing_mm)
    return np.array(
        [
            volume,
            inside.sum() * spacing_mm.prod(),
            area,
            area / volume,
            sphericity,
            volume / np.sqrt(np.pi * area**3),  # Compactness1
            sphericity**3,  # Compactness2
            1 / sphericity,
            diameter(points_mm[ends.all(axis=0)]),
            *in_planes,
            major,
            minor,
            least,
            minor / major,
            least / major,
        ]
    )


def _diameter_in_planes(points_mm: np.ndarray, axis: int) -> float:
    """The largest distance between two points with the same coordinate on `axis`."""
    points_mm = points_mm[np.argsort(points_mm[:, axis])]
    planes = np.split(points_mm, np.flatnonzero(np.diff(points_mm[:, axis])) + 1)
    return max(pdist(plane).max(initial=0) for plane in planes)
