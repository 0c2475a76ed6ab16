"""Search a liver for focal lesions of any size, without a model and without any other patient."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid, crop
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.segmentation.diameter import slice_axis
from RadiomicsHCCLib.segmentation.focal.blobs import Blob, find_blobs
from RadiomicsHCCLib.segmentation.focal.extent import Extent, measure
from RadiomicsHCCLib.segmentation.focal.field import VOXEL_MM, Field, grid_around, liver_field, resampled
from RadiomicsHCCLib.segmentation.threads import Threads
from RadiomicsHCCLib.terms import Point

THRESHOLD = 2.0
"""It was fixed on the development half of the benchmark's CTs, before the other half was searched."""
MOST_LESIONS, _FEWEST_LISTED = 100, 20
_FAINTEST = 0.01  # the map's value where the liver was searched and nothing stands out
_APART_MM = 7.0
_REACH_MM = 3.0  # A lesion of 8 mm whose centre is this near to searched liver reaches into it.
_PART = 0.5  # A spot may be part of a mass whose radius is at least twice its own.


class Look(StrEnum):
    DARK = "dark"
    BRIGHT = "bright"
    MOTTLED = "mottled"


@dataclass(frozen=True)
class _Rule:
    sign: int
    weight: float
    open_share: float
    least_radius_mm: float = 0.0
    edge_level: float = 0.4  # of its height, at which it is measured


# Most of what is bright or rough in a normal liver is a vessel, so those looks count for less and must be more closed.
_RULES = {
    Look.DARK: _Rule(-1, 1.0, 0.05),
    Look.BRIGHT: _Rule(1, 0.8, 0.02),
    Look.MOTTLED: _Rule(1, 0.65, 0.0, 9.0, 0.7),
}


@dataclass(frozen=True)
class FocalLesion:
    """Points are LPS millimetres where the liver's outline lies. `phase` counts the images that were searched."""

    centre: Point
    score: float
    caliper: tuple[Point, Point]
    look: Look
    phase: int  # that shows it best
    by_change: bool  # whether it was found in the change from the first phase to the last


@dataclass(frozen=True)
class FocalSearch:
    lesions: list[FocalLesion]  # the highest first; also some below the threshold
    volume: sitk.Image  # each lesion's score over its extent, and 0 where the liver was not searched
    covered: float


@dataclass(frozen=True)
class _Candidate:
    blob: Blob
    field: Field
    look: Look
    phase: int | None  # None for the change between phases

    @property
    def score(self) -> float:
        return self.blob.score * _RULES[self.look].weight


@dataclass(frozen=True)
class _Spot:
    candidate: _Candidate
    extent: Extent
    score: float

    @property
    def radius_mm(self) -> float:
        return max(self.candidate.blob.radius_mm, self.extent.length_mm / 2)


def search_liver(
    liver: sitk.Image,
    phases: Sequence[tuple[AnyImage, sitk.Transform | None]],
    is_ct: bool,
    progress: Progress = silent,
) -> FocalSearch:
    """Search the `liver` mask on each phase, and on the change from the first to the last.

    `phases` are in the order of time. Each has the transform from the mask's points to its own, or None if they agree.
    """
    grid = grid_around(liver)
    shares = np.nan_to_num(grid.sample(crop(liver, grid.field_of_view, VOXEL_MM) != 0))
    # The outermost voxels are mixed with what lies beyond the capsule.
    interior = ndimage.binary_erosion(shares > 0.75)
    fields: dict[int | None, Field] = {}
    resolutions_mm: dict[int | None, np.ndarray] = {}
    rows = ((resampled(image, grid, transform), interior, is_ct) for image, transform in phases)
    with Threads() as threads:
        for at, field in enumerate(threads.starmap(liver_field, rows)):
            if field:
                fields[at], resolutions_mm[at] = field, _resolution_mm(phases[at][0], grid)
    if not fields:
        raise InputError("The liver is too small to search, or lies outside the images. Check its outline.")
    searched, (first, *later) = np.any([each.inside > 0 for each in fields.values()], axis=0), fields.values()
    if later and (change := later[-1].minus(first)):
        fields[None], resolutions_mm[None] = change, np.max(list(resolutions_mm.values()), axis=0)
    candidates: list[_Candidate] = []
    # In the change between phases, every edge that breathing has moved is rough.
    searches = [
        (field, phase, look, resolutions_mm[phase])
        for phase, field in fields.items()
        for look in Look
        if look is not Look.MOTTLED or phase is not None
    ]
    with Threads() as threads:
        for count, found in enumerate(threads.starmap(_candidates, searches), start=1):
            progress(count / len(searches), "Searching the liver")
            candidates += found
    across = np.reshape(liver.GetDirection(), (3, 3))[:, slice_axis(liver)] @ np.reshape(grid.direction, (3, 3))
    spots = _one_a_lesion(candidates, shares, 2 - int(np.abs(across).argmax()))
    reached = ndimage.binary_dilation(searched, iterations=round(_REACH_MM / VOXEL_MM)) & (shares > 0.5)
    return FocalSearch(
        [_lesion(spot, grid, fields) for spot in spots],
        grid.image(_painted(spots, reached)),
        float(reached.sum() / (shares > 0.5).sum()),
    )


def _resolution_mm(image: AnyImage, grid: Grid) -> np.ndarray:
    """Return the size of the image's voxels along the grid's axes, in numpy's order."""
    return np.linalg.norm(np.reshape(grid.direction, (3, 3)).T @ Grid.of(image).to_patient[:3, :3], axis=1)[::-1]


def _candidates(field: Field, phase: int | None, look: Look, resolution_mm: np.ndarray) -> list[_Candidate]:
    rule, own = _RULES[look], field.roughness() if look is Look.MOTTLED else field
    blobs = find_blobs(own, rule.sign, resolution_mm, rule.open_share, rule.least_radius_mm)
    return [_Candidate(blob, own, look, phase) for blob in blobs]


def _one_a_lesion(candidates: list[_Candidate], liver: np.ndarray, across_slices: int) -> list[_Spot]:
    """Keep the best candidate at each place, whatever its scale or phase. A mass takes in the spots that lie in it."""
    spots: list[_Spot] = []
    for candidate in sorted(candidates, key=lambda each: -each.score):
        if len(spots) >= (MOST_LESIONS if candidate.score >= THRESHOLD else _FEWEST_LISTED):
            break
        radius_mm = candidate.blob.radius_mm
        radii_mm = np.array([each.radius_mm for each in spots])
        centres = np.reshape([each.candidate.blob.index for each in spots], (-1, 3))
        apart_mm = np.linalg.norm(centres - candidate.blob.index, axis=1) * VOXEL_MM
        near = apart_mm < np.maximum(1.2 * np.maximum(radii_mm, radius_mm), _APART_MM)
        if near.any() and (
            candidate.score < THRESHOLD
            or (radii_mm[near] > (0.3 if candidate.look is Look.MOTTLED else _PART) * radius_mm).any()
        ):
            continue
        if any(each.radius_mm > 3 * radius_mm and each.extent.holds(candidate.blob.index) for each in spots):
            continue
        rule = _RULES[candidate.look]
        extent = measure(candidate.blob, candidate.field, rule.sign, rule.edge_level, liver, across_slices)
        if extent.length_mm < 2 * rule.least_radius_mm:
            continue
        # A cluster of separate lesions is mottled too, so only a solid mass takes spots in.
        is_solid = candidate.look is not Look.MOTTLED and candidate.score >= THRESHOLD
        parts = [
            each
            for each, is_near in zip(spots, near, strict=True)
            if is_solid and is_near and extent.holds(each.candidate.blob.index)
        ]
        spots = [each for each in spots if not any(each is other for other in parts)]
        spots.append(_Spot(candidate, extent, max([candidate.score, *(each.score for each in parts)])))
    return sorted(spots, key=lambda each: -each.score)


def _painted(spots: list[_Spot], reached: np.ndarray) -> np.ndarray:
    scores = np.full(reached.shape, _FAINTEST, np.float32)
    for spot in spots:
        box = spot.extent.box
        scores[box] = np.maximum(scores[box], spot.score * spot.extent.heights)
    return scores * reached


def _lesion(spot: _Spot, grid: Grid, fields: dict[int | None, Field]) -> FocalLesion:
    found = spot.candidate
    centre, start, end = (
        tuple(each) for each in grid.to_points(np.vstack([found.blob.index, spot.extent.ends])).tolist()
    )
    box, weights = spot.extent.box, spot.extent.heights
    contrasts = {
        at: abs(np.vdot(each.values[box] * each.inside[box], weights)) for at, each in fields.items() if at is not None
    }
    phase = max(contrasts, key=contrasts.__getitem__) if found.phase is None else found.phase
    return FocalLesion(centre, spot.score, (start, end), found.look, phase, found.phase is None)
