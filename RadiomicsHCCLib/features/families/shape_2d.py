"""Shape in one slice, from its marching-squares outline. Pixels that touch only at a corner are not joined."""

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.families.extents import axis_lengths_mm, diameter, line_ends, mesh_vertices
from RadiomicsHCCLib.features.family import Basis, Family, Roi, words


def _features(roi: Roi) -> dict[str, float]:
    axis = 0 if roi.prepared.is_picture else roi.prepared.texture.across_axis
    if axis is None:
        raise InputError("shape2D of a 3D image needs force2D.")
    if (slices := roi.prepared.shape.shape[axis]) > 1:
        raise InputError(f"shape2D needs a region of one slice, not {slices}. Leave that class out.")
    inside, spacing_mm = roi.prepared.shape.squeeze(axis), np.delete(roi.prepared.spacing_mm, axis)
    area, perimeter = _area_and_perimeter(inside, spacing_mm)
    sphericity = 2 * np.sqrt(np.pi * area) / perimeter
    vertices = mesh_vertices(inside)
    major, minor = axis_lengths_mm(inside, spacing_mm)
    return {
        "MeshSurface": area,
        "PixelSurface": inside.sum() * spacing_mm.prod(),
        "Perimeter": perimeter,
        "PerimeterSurfaceRatio": perimeter / area,
        "Sphericity": sphericity,
        "SphericalDisproportion": 1 / sphericity,
        "MaximumDiameter": diameter(vertices[line_ends(vertices).all(axis=0)] * spacing_mm / 2),
        "MajorAxisLength": major,
        "MinorAxisLength": minor,
        "Elongation": minor / major,
    }


def _area_and_perimeter(inside: np.ndarray, spacing_mm: np.ndarray) -> tuple[float, float]:
    padded = np.pad(inside, 1).astype(np.uint8)
    a, b, c, d = padded[:-1, :-1], padded[:-1, 1:], padded[1:, :-1], padded[1:, 1:]
    corners = a + b + c + d
    _, one, two, three, four = np.bincount(corners.ravel(), minlength=5)
    level, upright = np.sum((corners == 2) & (a == b)), np.sum((corners == 2) & (a == c))
    diagonal = two - level - upright
    height_mm, width_mm = spacing_mm
    area = (one / 8 + diagonal / 4 + (level + upright) / 2 + three * 7 / 8 + four) * height_mm * width_mm
    cut_corners = (one + three + 2 * diagonal) * np.hypot(height_mm, width_mm) / 2
    return area, cut_corners + level * width_mm + upright * height_mm


_NAMES = words(
    "MeshSurface PixelSurface Perimeter PerimeterSurfaceRatio Sphericity SphericalDisproportion MaximumDiameter "
    "MajorAxisLength MinorAxisLength Elongation"
)
SHAPE_2D = Family("shape2D", _NAMES, Basis.SHAPE, _features, in_pyradiomics=True, optional=("SphericalDisproportion",))
