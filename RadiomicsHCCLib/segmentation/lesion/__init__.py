"""A lesion's 3D outline from one caliper line across its longest diameter."""

import math

import numpy as np
import SimpleITK as sitk
from scipy import special

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import Box, Grid
from RadiomicsHCCLib.imaging.volumes import require_inside
from RadiomicsHCCLib.segmentation.lesion.evidence import edge_evidence
from RadiomicsHCCLib.segmentation.lesion.frame import CaliperFrame
from RadiomicsHCCLib.segmentation.lesion.rays import Profiles, sample_rays
from RadiomicsHCCLib.segmentation.lesion.surface import DIRECTIONS, RADII, Surface, fit_surface
from RadiomicsHCCLib.segmentation.regions.space import largest_part
from RadiomicsHCCLib.terms import Point

MIN_CALIPER_MM = 2.0
MAX_CALIPER_MM = 300.0

_ENDS = np.array([(-1.0, 0.0, 0.0), (1.0, 0.0, 0.0)])
_ROUNDS = 3
# Lengths from here on are fractions of half the caliper.
_END_ERROR = 0.035
_SEARCH_END_ERROR = 0.1
"""Looser, so that an edge which disagrees with the caliper shows as a shortfall instead of being bent to fit."""
_GUESS_ERROR = 0.06
_WELL_RESOLVED_VOXEL = 0.1
_DRAWING_STEP = 0.04


def outline_lesion(image: sitk.Image, start: Point, end: Point) -> sitk.Image:
    """Outline a lesion in a 3D image, and return one connected piece of 1s on the image's grid.

    `start` and `end` are opposite edges of the lesion, along its longest diameter, in LPS millimetres.
    """
    _require_usable(image, start, end)
    frame = CaliperFrame.of(image, start, end)
    return _to_mask(image, frame, _find_surface(image, frame))


def _require_usable(image: sitk.Image, start: Point, end: Point) -> None:
    if image.GetDimension() != 3 or image.GetNumberOfComponentsPerPixel() != 1:
        raise InputError("A lesion can be outlined only on a 3D image with one value in each voxel.")
    for point in (start, end):
        require_inside(image, point, "the image")
    length_mm = math.dist(start, end)
    if not MIN_CALIPER_MM <= length_mm <= MAX_CALIPER_MM:
        raise InputError(
            f"The caliper is {length_mm:.1f} mm long, and an outline needs {MIN_CALIPER_MM:.0f} to "
            f"{MAX_CALIPER_MM:.0f} mm. Draw it from edge to edge across the lesion's longest diameter."
        )


def _find_surface(image: sitk.Image, frame: CaliperFrame) -> Surface:
    """The mean of two searches, as each tends to confirm its first guess: a typical lesion, and the caliper's ball."""
    profiles = sample_rays(image, frame)
    voxel = math.prod(image.GetSpacing()) ** (1 / 3) / frame.half_length_mm
    typical = fit_surface(_outer_limit(), _ENDS, _END_ERROR).belief
    ball = _guess_near(np.ones(len(DIRECTIONS)), 2 * _GUESS_ERROR)
    first, second = (_search(profiles, guess, voxel) for guess in (typical, ball))
    return Surface((first.weights + second.weights) / 2, (first.belief + second.belief) / 2)


def _search(profiles: Profiles, guess: np.ndarray, voxel: float) -> Surface:
    """Alternate between learning how the lesion looks and finding where that look ends."""
    # Across a lesion of few voxels, many rays repeat the same evidence.
    trust = min(1.0, _WELL_RESOLVED_VOXEL / voxel)
    limits = _outer_limit()
    for _ in range(_ROUNDS):
        evidence = trust * edge_evidence(profiles, guess)
        surface = fit_surface(evidence + limits, _ENDS, _SEARCH_END_ERROR)
        radii = surface.radius(DIRECTIONS.T)
        if (shortfall := _shortfall(surface)) > _SEARCH_END_ERROR:
            # That edge is a necrotic core's or the inner side of a rim. The lesion's own lies further out all round.
            radii += shortfall
            limits += _inner_limit(radii)
        guess = _guess_near(radii, _GUESS_ERROR)
    return fit_surface(evidence + limits, _ENDS, math.hypot(_END_ERROR, 0.3 * voxel))


def _guess_near(radii: np.ndarray, error: float) -> np.ndarray:
    return special.softmax(-0.5 * ((RADII - radii[:, None]) / error) ** 2, axis=1)


def _shortfall(surface: Surface) -> float:
    """How far each side of the surface stops short of the caliper, by its width and by its chord on that line."""
    width = np.ptp(surface.radius(DIRECTIONS.T) * DIRECTIONS[:, 0])
    chord = surface.radius(_ENDS.T).sum()
    return float(1 - (width + chord) / 4)


def _outer_limit() -> np.ndarray:
    """A log prior against outgrowing the longest diameter: firm in the caliper's plane, and lenient across it."""
    in_plane = np.hypot(DIRECTIONS[:, 0], DIRECTIONS[:, 1])[:, None] * RADII
    return -0.5 * ((np.maximum(in_plane - 1.03, 0) / 0.12) ** 2 + (np.maximum(RADII - 1.2, 0) / 0.4) ** 2)


def _inner_limit(radii: np.ndarray) -> np.ndarray:
    """A log prior against lying within `radii`, which clear evidence can still overrule."""
    return -((np.clip(radii[:, None] - RADII, 0, 0.15) / 0.1) ** 2)


def _to_mask(image: sitk.Image, frame: CaliperFrame, surface: Surface) -> sitk.Image:
    box = frame.box(1.05 * surface.radius(DIRECTIONS.T)[:, None] * DIRECTIONS, image.GetSize())
    depth = _depth(frame, surface, box, np.array(image.GetSpacing()))
    voxels = np.zeros(image.GetSize()[::-1], np.uint8)
    # A lesion thinner than its slice may hold no voxel's centre; it then gets the nearest voxel.
    voxels.T[box] = largest_part(depth >= min(0, depth.max()))
    return Grid.of(image).image(voxels)


def _depth(frame: CaliperFrame, surface: Surface, box: Box, spacing_mm: np.ndarray) -> np.ndarray:
    """How far inside the surface each voxel of the box lies. A large lesion's is interpolated from every few voxels."""
    strides = np.maximum(_DRAWING_STEP * frame.half_length_mm // spacing_mm, 1).astype(int)
    knots = [np.arange(part.start, part.stop + stride, stride) for part, stride in zip(box, strides, strict=True)]
    offsets = np.moveaxis(frame.from_index(np.stack(np.meshgrid(*knots, indexing="ij"), axis=-1)), -1, 0)
    depth = (surface.radius(offsets) - np.linalg.norm(offsets, axis=0)).astype(np.float32)
    for part, stride in zip(box, strides, strict=True):
        below, steps = np.divmod(np.arange(part.stop - part.start), stride)
        fraction = (steps / stride).astype(np.float32)[:, None, None]
        depth = np.moveaxis(depth[below] * (1 - fraction) + depth[below + 1] * fraction, 0, -1)
    return depth
