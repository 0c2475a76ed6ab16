"""Finding a lesion of the fixed image on the moving one. Nothing here needs `itk`."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration.edges import agreement, edge_directions
from RadiomicsHCCLib.registration.judge import displacements, volume_ratios
from RadiomicsHCCLib.registration.result import Registration
from RadiomicsHCCLib.registration.working import Grid, coarsen
from RadiomicsHCCLib.terms import Point

SURROUNDINGS_MM = 30.0
MIN_LOCAL_SIMILARITY = 0.15


@dataclass(frozen=True)
class Match:
    point: Point | None
    reason: str


def match_point(
    registration: Registration, fixed: sitk.Image, moving: sitk.Image, point: Point, radius_mm: float
) -> Match:
    """Where the lesion of this centre and radius lies on the moving image, if the registration holds around it."""
    if not registration.quality.ok:
        return Match(None, _failure(registration))
    if not _contains(fixed, point):
        return Match(None, "The lesion lies outside the image that was registered.")
    found = registration.transform.TransformPoint(point)
    if not _contains(moving, found):
        return Match(None, "The other image does not cover this spot.")
    reach = radius_mm + SURROUNDINGS_MM
    grid = Grid.between(np.subtract(point, reach), np.add(point, reach))
    field = displacements(registration.transform, grid)
    if volume_ratios(field).min() <= 0:
        return Match(None, "The registration folds the tissue near this lesion.")
    here = grid.sample(coarsen(fixed))
    there = grid.sample(coarsen(moving), sitk.DisplacementFieldTransform(field))
    region = np.isfinite(here) & np.isfinite(there)
    if agreement(edge_directions(here, region), edge_directions(there, region), region) < MIN_LOCAL_SIMILARITY:
        return Match(None, "The anatomy around this lesion does not line up.")
    return Match(found, "The anatomy around this lesion lines up.")


def carry_outline(
    registration: Registration, mask: sitk.Image, moving: sitk.Image, keep_shape: bool = False
) -> sitk.Image:
    """An outline drawn on the fixed image, as zeros and ones on the moving image's grid."""
    if not registration.quality.ok:
        raise InputError(_failure(registration))
    indices = np.argwhere(sitk.GetArrayViewFromImage(mask))[:, ::-1]
    if not len(indices):
        raise InputError("The outline is empty.")
    points = np.array([mask.TransformIndexToPhysicalPoint(i) for i in indices[:: len(indices) // 2000 + 1].tolist()])
    carried = np.array([registration.transform.TransformPoint(point) for point in points.tolist()])
    if not all(_contains(moving, point) for point in carried.tolist()):
        raise InputError("The outline reaches beyond the other image.")
    left, stretch, right = np.linalg.svd(np.linalg.lstsq(carried - carried.mean(0), points - points.mean(0))[0].T)
    matrix = left @ right if keep_shape else left @ np.diag(stretch) @ right
    back = sitk.AffineTransform(matrix.ravel().tolist(), (points.mean(0) - carried.mean(0)).tolist(), carried.mean(0))
    return sitk.Resample(mask != 0, moving, back, sitk.sitkNearestNeighbor)


def _contains(image: sitk.Image, point: Point) -> bool:
    index = np.array(image.TransformPhysicalPointToContinuousIndex(point))
    return bool(np.all((index >= -0.5) & (index <= np.array(image.GetSize()) - 0.5)))


def _failure(registration: Registration) -> str:
    return " ".join(("The registration failed.", *registration.quality.problems))
