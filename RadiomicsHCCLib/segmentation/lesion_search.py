"""Finding and measuring a known lesion on another exam, where it may have another size.

The lesion and its surroundings are a template, which is scaled and shifted for the best normalized cross-correlation.
Every scale is tried on equal terms, so that the known size does not pull the result towards "unchanged".
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy  # which loads scipy.signal, in half a second, only once it is used
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid, crop
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter, slice_axis
from RadiomicsHCCLib.segmentation.lesion import MAX_CALIPER_MM, outline_lesion
from RadiomicsHCCLib.terms import Point

SMALLEST_MM = 5.0
MIN_CORRELATION = 0.55
MIN_SEPARATION = 0.6
_SCALES = 1.06 ** np.arange(-21, 16)  # from 0.29 to 2.4
_RADIUS_STEPS = 6  # of the template's grid
_SURROUNDING_STEPS = 3
_REACH_STEPS = _RADIUS_STEPS + _SURROUNDING_STEPS
_REGISTRATION_ERROR_MM = 4.0
_RAYS = 36
_RAY_STEP_MM = 0.25
_EDGE_STEPS = 12  # on either side of the edge
_EDGE_SLACK_STEPS = 8


@dataclass(frozen=True)
class _Template:
    values: np.ndarray
    inside: np.ndarray
    around: np.ndarray
    edge: np.ndarray  # the intensity across the outline


@dataclass(frozen=True)
class _Fit:
    correlation: float
    radius_mm: float
    centre: np.ndarray


def find_lesion(known: AnyImage, start: Point, end: Point, other: AnyImage, near: Point) -> tuple[Point, Point] | None:
    """Return the ends of a lesion's longest in-plane diameter on `other`, or None if nothing there is clearly like it.

    `start` and `end` are the lesion's caliper on `known`, and `near` is where a registration puts its middle on
    `other`. All are in LPS millimetres.
    """
    radius_mm = math.dist(start, end) / 2
    if not SMALLEST_MM <= 2 * radius_mm <= MAX_CALIPER_MM or not Grid.of(other).contains(np.array(near)):
        return None
    template = _template(known, start, end)
    radii_mm = [each for each in radius_mm * _SCALES if SMALLEST_MM <= 2 * each <= MAX_CALIPER_MM]
    # A lesion need not grow evenly, so its middle may lie further from `near` the more its radius has changed.
    slacks_mm = {each: _REGISTRATION_ERROR_MM + abs(each - radius_mm) / 2 for each in radii_mm}
    searched = crop(other, np.array([_grid(near, *each).field_of_view for each in slacks_mm.items()]), 0)
    fits = [_best_fit(template, searched, near, *each) for each in slacks_mm.items()]
    best = max(fits, key=lambda fit: fit.correlation)
    # At either end of the range, the true size may lie beyond it.
    if best.correlation < MIN_CORRELATION or best is fits[0] or best is fits[-1]:
        return None
    if _separation(template, _sample(other, _grid(best.centre, best.radius_mm))) < MIN_SEPARATION:
        return None
    half = _in_plane(other, np.subtract(end, start)) * best.radius_mm
    ends = np.array([best.centre - half, best.centre + half])
    if not Grid.of(other).contains(ends).all():
        return None
    nearby = crop(other, ends, 3 * best.radius_mm + 20)
    mask = outline_lesion(nearby, *map(tuple, ends.tolist()))
    return _to_same_edge(template, nearby, mask, *longest_in_plane_diameter(mask))


def _to_same_edge(
    template: _Template, image: sitk.Image, mask: sitk.Image, start: Point, end: Point
) -> tuple[Point, Point]:
    """Move both ends halfway to where the edge looks as it does on the known image.

    A capsule and the scanner's blur do not scale with the lesion, so the scaled template understates a change or misses
    the capsule. The edge alone is noisier, and the mean of the two is better than either.
    """
    profile = _edge_profile(image, mask, start, end, _EDGE_STEPS + _EDGE_SLACK_STEPS)
    windows = np.lib.stride_tricks.sliding_window_view(profile, len(template.edge))
    windows = windows - windows.mean(axis=1, keepdims=True)
    likeness = windows @ (template.edge - template.edge.mean()) / np.maximum(np.linalg.norm(windows, axis=1), 1e-9)
    outward_mm = (int(likeness.argmax()) - _EDGE_SLACK_STEPS) * _RAY_STEP_MM / 2
    outward = np.subtract(end, start) / math.dist(start, end) * outward_mm
    first, last = np.subtract(start, outward), np.add(end, outward)
    if likeness.argmax() in (0, len(likeness) - 1) or not Grid.of(image).contains(np.array([first, last])).all():
        return start, end
    return tuple(first.tolist()), tuple(last.tolist())


def _edge_profile(image: sitk.Image, mask: sitk.Image, start: Point, end: Point, steps: int) -> np.ndarray:
    """The median intensity from so many steps inside the outline to as many outside, on the caliper's slice."""
    grid, angles = Grid.of(image), np.linspace(0, 2 * np.pi, _RAYS, endpoint=False)
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1) @ _slice_axes(image).T

    def along_rays(source: sitk.Image, radii_mm: np.ndarray) -> np.ndarray:
        points = np.add(start, end) / 2 + directions[:, None] * radii_mm[..., None]
        indices = np.moveaxis(grid.to_indices(points), -1, 0)
        return ndimage.map_coordinates(sitk.GetArrayViewFromImage(source), indices, float, order=1, mode="nearest")

    inside = along_rays(mask, np.arange(_RAY_STEP_MM / 2, math.dist(start, end), _RAY_STEP_MM)[None])
    edges_mm = inside.sum(axis=1, keepdims=True) * _RAY_STEP_MM
    return np.median(along_rays(image, edges_mm + np.arange(-steps, steps + 1) * _RAY_STEP_MM), axis=0)


def _slice_axes(image: AnyImage) -> np.ndarray:
    """The two directions within the image's slices, as columns."""
    return np.delete(np.reshape(image.GetDirection(), (3, 3)), slice_axis(image), axis=1)


def _grid(centre: np.ndarray | Point, radius_mm: float, slack_mm: float = 0.0) -> Grid:
    slack_steps = math.ceil(slack_mm * _RADIUS_STEPS / radius_mm)
    return Grid.centred([2 * (_REACH_STEPS + slack_steps) + 1] * 3, [radius_mm / _RADIUS_STEPS] * 3, centre)


def _sample(image: AnyImage, grid: Grid) -> np.ndarray:
    """The mean of eight points in each voxel, so that a coarse grid does not pick up the full noise."""
    fine = Grid.centred([2 * n for n in grid.size], [each / 2 for each in grid.spacing], grid.ends.mean(axis=0))
    return fine.sample(image).reshape([length for n in grid.shape for length in (n, 2)]).mean(axis=(1, 3, 5))


def _template(image: AnyImage, start: Point, end: Point) -> _Template:
    length_mm = math.dist(start, end)
    grid = _grid(np.add(start, end) / 2, length_mm / 2)
    nearby = crop(image, grid.ends, length_mm + 20)
    values = _sample(nearby, grid)
    mask = outline_lesion(nearby, start, end)
    inside = grid.sample(sitk.Cast(mask, sitk.sitkFloat32)) > 0.5
    around = (ndimage.distance_transform_edt(~inside) <= _SURROUNDING_STEPS) & ~inside
    edge = _edge_profile(nearby, mask, start, end, _EDGE_STEPS)
    return _Template(values, inside & np.isfinite(values), around & np.isfinite(values), edge)


def _best_fit(template: _Template, image: sitk.Image, near: Point, radius_mm: float, slack_mm: float) -> _Fit:
    grid = _grid(near, radius_mm, slack_mm)
    scores = _correlations(_sample(image, grid), template)
    places = Grid.centred(scores.shape, grid.spacing, near).points()
    scores[np.linalg.norm(places - near, axis=-1) > slack_mm] = -1
    best = np.unravel_index(scores.argmax(), scores.shape)
    return _Fit(float(scores[best]), radius_mm, places[best])


def _correlations(values: np.ndarray, template: _Template) -> np.ndarray:
    """Pearson's correlation of the template with `values`, at every shift that keeps it within them."""
    support = template.inside | template.around
    values = np.nan_to_num(values - np.nanmedian(values)).astype(float)
    pattern = np.where(support, template.values - template.values[support].mean(), 0.0)
    products, sums, squares = (
        scipy.signal.correlate(each, weights.astype(float), "valid", "fft")
        for each, weights in ((values, pattern), (values, support), (values**2, support))
    )
    spread = np.maximum(squares - sums**2 / support.sum(), 0) * (pattern**2).sum()
    return np.divide(products, np.sqrt(spread), out=np.zeros_like(products), where=spread > 1e-6)


def _separation(template: _Template, values: np.ndarray) -> float:
    """How far the voxels inside rank above or below those around as on the known image: 1 if fully, 0 by chance.

    The liver's edge looks the same at every scale and correlates well by itself. So only the half of the surroundings
    that is most typical of them is used, which is liver unless the lesion bulges far out of it.
    """
    distance = np.abs(template.values - np.median(template.values[template.around]))
    plain = template.around & (distance <= np.median(distance[template.around]))

    def ranks(each: np.ndarray) -> np.ndarray:
        return np.mean(each[template.inside][:, None] > each[plain], axis=1) - 0.5

    known = ranks(template.values)
    return float(known @ ranks(values) / max(known @ known, 1e-9))


def _in_plane(image: AnyImage, direction: np.ndarray) -> np.ndarray:
    """The unit vector within the image's slices that is nearest to `direction`."""
    axes = _slice_axes(image)
    within = axes @ (axes.T @ direction)
    length = np.linalg.norm(within)
    return within / length if length > 1e-3 else axes[:, 0]
