"""The aorta, the cava, and the branching portal and hepatic veins."""

import numpy as np
from scipy.interpolate import CubicSpline

from RadiomicsHCCLib.phantom import tissues
from RadiomicsHCCLib.phantom.canvas import Canvas

# Each is the radius in millimetres at its root, and the points it runs through.
_PORTAL_VEINS = (
    (5.0, [(-42, -12, -2), (-64, -12, 4), (-88, -20, 18), (-106, -14, 42)]),
    (4.5, [(-42, -12, -2), (-62, 4, 0), (-84, 24, 2), (-98, 52, 12)]),
    (3.5, [(-64, -12, 4), (-88, -10, -14), (-112, 0, -40)]),
    (3.0, [(-72, 14, 0), (-92, 24, -24), (-108, 34, -52)]),
    (4.5, [(-42, -12, -2), (-28, -30, 10), (-18, -52, 14), (-34, -76, 20)]),
    (3.2, [(-20, -44, 13), (6, -52, 22), (44, -60, 34)]),
)
_HEPATIC_VEINS = (
    (5.0, [(-26, 12, 56), (-54, 20, 50), (-88, 22, 30), (-118, 16, -10)]),
    (4.5, [(-24, 8, 56), (-42, -18, 48), (-60, -44, 28), (-76, -62, 0)]),
    (4.0, [(-22, 8, 56), (-8, -22, 50), (14, -46, 42), (46, -66, 32)]),
    (3.0, [(-40, 17, 54), (-60, 42, 42), (-70, 66, 20)]),
)
_THINNEST_MM = 0.8


def spline(points: np.ndarray, step_mm: float) -> np.ndarray:
    """A smooth path through some points, sampled about every `step_mm`."""
    travelled = np.r_[0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]
    stops = np.linspace(0, travelled[-1], int(travelled[-1] / step_mm) + 2)
    return CubicSpline(travelled, points, bc_type="natural")(stops)


def paint_vessels(canvas: Canvas, liver_depth_mm: np.ndarray, rng: np.random.Generator) -> None:
    inside_liver = liver_depth_mm - 4
    for veins, tissue in ((_HEPATIC_VEINS, tissues.HEPATIC_VEIN), (_PORTAL_VEINS, tissues.PORTAL_VEIN)):
        for radius_mm, points in veins:
            _paint_tree(canvas, np.array(points), radius_mm, tissue, inside_liver, rng)
    for radius_mm, tissue, course in (
        (6.0, tissues.PORTAL_VEIN, [(2, -14, -80), (-2, -16, -40), (-22, -18, -14), (-42, -12, -2)]),
        (3.5, tissues.PORTAL_VEIN, [(-2, -16, -40), (34, -2, -30), (66, 20, -18), (92, 42, -2)]),
        (11.0, tissues.CAVA, [(-22, 16, -120), (-25, 12, -20), (-25, 12, 50), (-20, 2, 120)]),
        (11.0, tissues.ARTERY, [(8, 16, -120), (11, 16, -20), (17, 22, 50), (24, 32, 120)]),
        (2.6, tissues.ARTERY, [(11, 16, -20), (8, -8, -20), (-14, -26, -12), (-36, -22, 0)]),
        (3.0, tissues.ARTERY, [(10, 16, -40), (12, -6, -48), (14, -12, -110)]),
        (2.6, tissues.ARTERY, [(10, 16, -60), (32, 22, -62), (54, 38, -64)]),
    ):
        path = spline(np.array(course), step_mm=8.0)
        canvas.paint_tube(path, np.full(len(path), radius_mm), tissue)


def _paint_tree(
    canvas: Canvas,
    points: np.ndarray,
    radius_mm: float,
    tissue: tissues.Tissue,
    within: np.ndarray,
    rng: np.random.Generator,
) -> None:
    """Paint a tapering vein and, from points along it, thinner ones that do the same."""
    path = spline(points, step_mm=7.0)
    radii_mm = np.linspace(radius_mm, 0.35 * radius_mm, len(path))
    canvas.paint_tube(path, radii_mm, tissue, within)
    for fork in range(2, len(path) - 1, 2):
        branch_mm = 0.62 * radii_mm[fork]
        if branch_mm < _THINNEST_MM:
            return
        onward = path[fork + 1] - path[fork]
        onward /= np.linalg.norm(onward)
        sideways = np.cross(onward, rng.normal(size=3))
        heading = 0.6 * onward + 0.8 * sideways / np.linalg.norm(sideways)
        length_mm = 12 + 12 * branch_mm
        course = path[fork] + length_mm * np.outer([0, 0.5, 1], heading)
        course[1:] += rng.normal(0, 0.08 * length_mm, (2, 3))
        _paint_tree(canvas, course, branch_mm, tissue, within, rng)
