"""Shape in three dimensions (IBSI 3.1)."""

import numpy as np
import scipy  # which loads scipy.spatial only once it is used

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families.extents import axis_lengths_mm, diameter, line_ends, mesh_vertices
from RadiomicsHCCLib.features.families.mesh import area_and_volume
from RadiomicsHCCLib.features.family import Basis, Family, Roi, words


def _features(roi: Roi) -> dict[str, float]:
    if roi.prepared.is_picture:
        raise InputError("A 2D image has no 3D shape. Ask for shape2D in place of shape.")
    inside, spacing_mm = roi.prepared.shape, roi.prepared.spacing_mm
    area, volume = area_and_volume(inside, spacing_mm)
    sphericity = np.cbrt(36 * np.pi * volume**2) / area
    vertices = mesh_vertices(inside)
    ends, points_mm = line_ends(vertices), vertices * spacing_mm / 2
    in_slice, in_column, in_row = (
        _diameter_in_planes(points_mm[np.delete(ends, axis, 0).all(axis=0)], axis) for axis in range(3)
    )
    major, minor, least = axis_lengths_mm(inside, spacing_mm)
    return {
        "MeshVolume": volume,
        "VoxelVolume": inside.sum() * spacing_mm.prod(),
        "SurfaceArea": area,
        "SurfaceVolumeRatio": area / volume,
        "Sphericity": sphericity,
        "Compactness1": volume / np.sqrt(np.pi * area**3),
        "Compactness2": sphericity**3,
        "SphericalDisproportion": 1 / sphericity,
        "Maximum3DDiameter": diameter(points_mm[ends.all(axis=0)]),
        "Maximum2DDiameterSlice": in_slice,
        "Maximum2DDiameterColumn": in_column,
        "Maximum2DDiameterRow": in_row,
        "MajorAxisLength": major,
        "MinorAxisLength": minor,
        "LeastAxisLength": least,
        "Elongation": minor / major,
        "Flatness": least / major,
    }


def _diameter_in_planes(points_mm: np.ndarray, axis: int) -> float:
    """The largest distance between two points with the same coordinate on `axis`."""
    points_mm = points_mm[np.argsort(points_mm[:, axis])]
    planes = np.split(points_mm, np.flatnonzero(np.diff(points_mm[:, axis])) + 1)
    return max(scipy.spatial.distance.pdist(plane).max(initial=0) for plane in planes)


_OPTIONAL = words("Compactness1 Compactness2 SphericalDisproportion")
_NAMES = words(
    "MeshVolume VoxelVolume SurfaceArea SurfaceVolumeRatio Sphericity Maximum3DDiameter Maximum2DDiameterSlice "
    "Maximum2DDiameterColumn Maximum2DDiameterRow MajorAxisLength MinorAxisLength LeastAxisLength Elongation Flatness"
)
SHAPE = Family("shape", _NAMES + _OPTIONAL, Basis.SHAPE, _features, in_pyradiomics=True, optional=_OPTIONAL)
