"""Finding a lesion of the fixed image on the moving one. Nothing here needs `itk`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid, box_limits, crop, mask_points
from RadiomicsHCCLib.imaging.masks.alignment import MAX_SHARE_OUTSIDE
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.registration.deformation import Deformation
from RadiomicsHCCLib.registration.edges import agreement, best_shift, edge_directions
from RadiomicsHCCLib.registration.result import Registration
from RadiomicsHCCLib.registration.working import SPACING_MM, coarsen
from RadiomicsHCCLib.terms import Point

SURROUNDINGS_MM = 30.0
MIN_LOCAL_SIMILARITY = 0.15
MAX_RESIDUAL_MM = 4.5
NEGLIGIBLE_TURN_MM = 1.0
DEEPEST_BREATH_MM = 35.0


@dataclass(frozen=True)
class Match:
    point: Point | None
    reason: str


def match_point(registration: Registration, fixed: AnyImage, moving: AnyImage, point: Point, radius_mm: float) -> Match:
    """Find the lesion at the fixed image's LPS `point` on the moving image, if the anatomy around it lines up."""
    if not registration.quality.ok:
        return Match(None, _failure(registration))
    centre = np.array(point, float)
    if not Grid.of(fixed).contains(centre):
        return Match(None, "The lesion lies outside the image that was registered.")
    found = registration.transform.TransformPoint(centre.tolist())
    if not Grid.of(moving).contains(np.array(found)):
        return Match(None, "The other image does not cover this spot.")
    problem = _local_problem(registration.transform, fixed, moving, centre, radius_mm)
    return Match(None, problem) if problem else Match(found, "The anatomy around this lesion lines up.")


def _local_problem(
    transform: sitk.Transform, fixed: AnyImage, moving: AnyImage, centre: np.ndarray, radius_mm: float
) -> str | None:
    reach_mm = radius_mm + SURROUNDINGS_MM
    grid = Grid.around(centre[None], SPACING_MM, reach_mm)
    deformation = Deformation.of(transform, grid.ends)
    nodes = deformation.grid.points()
    near = np.linalg.norm(nodes - centre, axis=-1) <= radius_mm + SURROUNDINGS_MM / 2
    if np.any(deformation.volume_ratios()[near] <= 0):
        return "The registration folds the tissue near this lesion."

    here = grid.sample(coarsen(crop(fixed, nodes, SPACING_MM)))
    there = grid.sample(coarsen(crop(moving, nodes + deformation.shifts_mm, SPACING_MM)), deformation.transform())
    distance_mm = np.linalg.norm(grid.points() - centre, axis=-1)
    # The lesion itself is left out: it may be new, and then it rightly looks like nothing on the other image.
    shell = (distance_mm > radius_mm) & (distance_mm <= reach_mm) & np.isfinite(here) & np.isfinite(there)
    edges = edge_directions(here, shell), edge_directions(there, shell)
    if agreement(*edges) < MIN_LOCAL_SIMILARITY:
        return "The anatomy around this lesion does not line up."
    residual_mm = np.linalg.norm(best_shift(*edges)) * SPACING_MM
    if residual_mm > MAX_RESIDUAL_MM:
        return f"The anatomy around this lesion is about {residual_mm:.0f} mm out of line."
    return None


def breathing_shift(fixed: AnyImage, moving: AnyImage, point: Point, radius_mm: float) -> Point | None:
    """How far the anatomy around a lesion lies from one phase to another that has not been registered.

    It is good to about a voxel of the working grid, and is None where no shift makes the two alike.
    """
    grid = Grid.around(np.array([point], float), SPACING_MM, radius_mm + DEEPEST_BREATH_MM)
    if not Grid.of(fixed).contains(np.array(point)) or not Grid.of(moving).contains(np.array(point)):
        return None
    near = [coarsen(crop(image, grid.ends, DEEPEST_BREATH_MM)) for image in (fixed, moving)]

    def edges(image: sitk.Image, shift: Sequence[float] = (0.0, 0.0, 0.0)) -> np.ndarray:
        values = grid.sample(image, sitk.TranslationTransform(3, shift))
        return edge_directions(values, np.isfinite(values))

    here = edges(near[0])
    x, y, z = (best_shift(here, edges(near[1])) * SPACING_MM).tolist()
    holds = (
        math.hypot(x, y, z) <= DEEPEST_BREATH_MM and agreement(here, edges(near[1], (x, y, z))) >= MIN_LOCAL_SIMILARITY
    )
    return (x, y, z) if holds else None


def carry_outline(
    registration: Registration, mask: sitk.Image, moving: AnyImage, keep_shape: bool = False
) -> sitk.Image:
    """Propagate an outline from the fixed image to the moving one, as 0 and 1 on the moving image's grid.

    With `keep_shape` it is only moved and rotated, so that its shape features stay what they were.
    """
    return carry_patch(registration, mask, Grid.of(moving), keep_shape).image()


def carry_patch(registration: Registration, mask: sitk.Image, moving: Grid, keep_shape: bool = False) -> Patch:
    """Do what `carry_outline` does, but return only the outline's box of the moving image's grid."""
    if not registration.quality.ok:
        raise InputError(_failure(registration))
    points = mask_points(mask)
    if not len(points):
        raise InputError("The outline is empty.")
    margin_mm = 2 * max(*mask.GetSpacing(), *moving.spacing)
    deformation = Deformation.of(registration.transform, points, margin_mm)
    carried = deformation.move(points)
    if (outside := np.mean(~moving.contains(carried))) > MAX_SHARE_OUTSIDE:
        raise InputError(f"The other image does not cover the outline: {outside:.0%} of it lies outside.")

    back = _rigid_fit(carried, points) if keep_shape else deformation.inverse(carried, margin_mm).transform()
    same_voxels = np.allclose(mask.GetSpacing() + mask.GetDirection(), moving.spacing + moving.direction)
    # A shift by whole voxels keeps the shape exactly, where interpolation would smooth it.
    exact = same_voxels and isinstance(back, sitk.TranslationTransform)
    interpolator = sitk.sitkNearestNeighbor if exact else sitk.sitkLinear
    box = moving.box_around(carried, margin_mm)
    window = moving.part(box).image(np.zeros(moving.part(box).shape, bool))
    share = sitk.Resample(crop(mask, points, margin_mm) != 0, window, back, interpolator, 0.0, sitk.sitkFloat32)
    if not sitk.GetArrayViewFromImage(share).max() >= 0.5:
        raise InputError("The outline is smaller than a voxel of the other image.")
    return Patch.trimmed(moving, box_limits(box)[0], sitk.GetArrayViewFromImage(share) >= 0.5)


def _rigid_fit(sources: np.ndarray, targets: np.ndarray) -> sitk.Transform:
    """The turn and shift that bring the sources nearest to the targets (Kabsch's method)."""
    centre = sources.mean(axis=0)
    shift = targets.mean(axis=0) - centre
    offsets = sources - centre
    left, _, right = np.linalg.svd((targets - shift - centre).T @ offsets)
    turn = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    if np.linalg.norm(offsets @ turn.T - offsets, axis=1).max() < NEGLIGIBLE_TURN_MM:
        return sitk.TranslationTransform(3, shift.tolist())
    return sitk.AffineTransform(turn.ravel().tolist(), shift.tolist(), centre.tolist())


def _failure(registration: Registration) -> str:
    return " ".join(("The registration failed.", *registration.quality.problems))
