"""Round things of any size that stand out from the liver, each scored by its contrast in every direction.

A vessel, a duct or a fissure goes on in some direction, and so has no contrast there. A lesion ends on all sides.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from RadiomicsHCCLib.imaging.blurring import blurred
from RadiomicsHCCLib.segmentation.focal.field import VOXEL_MM, Field, halved, local_mean, robust_sd

RADII_MM = 3.5 * np.sqrt(2) ** np.arange(9)
_MOST_A_SCALE = 80
# Contrast is capped, in the liver's spreads, so that a faint continuation of a stark vessel still counts.
_OPPOSITE_CAP, _CAP = 1.5, 6.0
_SURE_RADIUS_MM = 20.0  # Beyond this, what limits a lesion's visibility is the liver's unevenness, not the noise.
_STEPS = np.arange(1, 11) / 5  # along a ray, in radii
_CORE, _BODY, _EDGE, _BEYOND, _AROUND = slice(3), slice(4), slice(3, 9), slice(5, 9), slice(5, 10)
_LEAST_RAYS = 9


def _evenly_over_a_sphere(count: int) -> np.ndarray:
    steps = np.arange(count) + 0.5
    height, angle = 1 - 2 * steps / count, steps * np.pi * (3 - np.sqrt(5))
    width = np.sqrt(1 - height**2)
    return np.column_stack([height, width * np.cos(angle), width * np.sin(angle)])


_DIRECTIONS = _evenly_over_a_sphere(96)
_OPPOSITE = np.argsort(_DIRECTIONS @ _DIRECTIONS.T, axis=1)[
    :, :16
]  # for each ray, those within about 45° of its reverse


@dataclass(frozen=True)
class Blob:
    index: np.ndarray  # of its centre on the field's grid
    radius_mm: float
    score: float


def find_blobs(
    field: Field, sign: int, resolution_mm: np.ndarray, open_share: float, least_radius_mm: float = 0.0
) -> Iterator[Blob]:
    """Find the blobs that are brighter than the liver, for a `sign` of 1, or darker, for -1.

    `resolution_mm` is the acquired voxel's size along each axis. A blob may lack contrast in `open_share` of the
    directions, as a lesion does that touches another.
    """
    raw, weights, shrunk = sign * field.values, field.inside, 1
    weighted = np.clip(raw, -_OPPOSITE_CAP * field.spread, _CAP * field.spread) * weights
    for radius_mm in RADII_MM.tolist():
        if radius_mm / (shrunk * VOXEL_MM) > 4.5 and shrunk < 8:
            raw, weighted, weights, shrunk = halved(raw), halved(weighted), halved(weights), 2 * shrunk
        if radius_mm < least_radius_mm:
            continue
        voxel_mm, capped = shrunk * VOXEL_MM, weighted / np.maximum(weights, 1e-6)
        sigma, inside = radius_mm / 2.2 / voxel_mm, weights > 0.5
        if not inside.any():
            return
        fullness = blurred(weights, sigma)
        means = blurred(weighted, sigma) / np.maximum(fullness, 1e-6)
        centres = _peaks(means - local_mean(capped, weights, 2 * sigma), inside, fullness)
        if not len(centres):
            continue
        # Thick slices draw a small lesion out.
        reach = np.hypot(radius_mm, resolution_mm / 2) / voxel_mm
        rays = np.moveaxis(centres[:, None, None] + _DIRECTIONS[:, None] * _STEPS[:, None] * reach, -1, 0)
        level, at = np.median(means[inside]), tuple(centres.T)
        ratios = _contrast_to_noise(
            np.maximum(means[at] - level, 1e-6),
            ndimage.map_coordinates(local_mean(capped, weights, sigma / 2), rays, order=1) - level,
            ndimage.map_coordinates(raw, rays, order=0),
            np.minimum.accumulate(ndimage.map_coordinates(weights, rays, order=1) > 0.4, axis=2),
            open_share,
        )
        scores = ratios * fullness[at] * np.sqrt(min(radius_mm, _SURE_RADIUS_MM) / 4)
        for centre, score in zip(centres * shrunk + (shrunk - 1) / 2, scores.tolist(), strict=True):
            if score > 0:
                yield Blob(centre, radius_mm, score)


def _peaks(response: np.ndarray, inside: np.ndarray, fullness: np.ndarray) -> np.ndarray:
    """Return the indices of the highest local maxima of a difference of Gaussians."""
    strength = np.where(inside, response * np.sqrt(fullness), 0)
    found = np.argwhere(strength > 2 * robust_sd(response[inside]))
    around = sliding_window_view(np.pad(strength, 1, "edge"), (3, 3, 3))[tuple(found.T)]
    found = found[around[:, 1, 1, 1] == around.max(axis=(1, 2, 3))]
    return found[np.argsort(-strength[tuple(found.T)], kind="stable")[:_MOST_A_SCALE]]


def _contrast_to_noise(
    heights: np.ndarray, smooth: np.ndarray, raw: np.ndarray, in_liver: np.ndarray, open_share: float
) -> np.ndarray:
    """Score blobs of these heights. The other arrays have an axis each for the blobs, the rays and the steps."""
    enclosed = in_liver[:, :, _BEYOND.start]
    lowest = np.where(in_liver, smooth, np.inf)[:, :, _EDGE].min(axis=2)
    beyond = (smooth * in_liver)[:, :, _BEYOND].sum(axis=2) / np.maximum(in_liver[:, :, _BEYOND].sum(axis=2), 1)
    # A lesion may touch something on one side, but only a vessel runs in on one side and out on the other.
    inner = np.where(enclosed, lowest, -np.inf)
    through = np.minimum(inner, inner[:, _OPPOSITE].max(axis=2)).max(axis=1)
    weakest = np.clip(heights - np.maximum(_quantile(lowest, enclosed, 1 - open_share), through), 0, heights)
    usual = np.clip(heights - _quantile(beyond, enclosed, 0.8), 0, heights)

    def spread(steps: slice) -> np.ndarray:
        high, low = (_quantile(raw[:, :, steps], in_liver[:, :, steps], share) for share in (0.9, 0.1))
        return (high - low) / 2.56

    core = np.maximum(_quantile(raw[:, :, _CORE], in_liver[:, :, _CORE], 0.5), heights)
    # The noise is the geometric mean of the image's, which is 1, the blob's own and its surroundings'.
    # Where the cap has lowered a blob's height, its own spread is lowered too.
    noise = np.cbrt(np.maximum(spread(_BODY) * np.sqrt(heights / core), 1) * np.maximum(spread(_AROUND), 1))
    # What goes on unchanged beyond the liver is a neighbour that the outline has cut, such as the gallbladder.
    goes_on = ~enclosed & (np.abs(raw[:, :, _BEYOND] / core[:, None, None] - 1).max(axis=2) < 0.4)
    ratios = np.sqrt(weakest * usual) / noise * (1 - goes_on.mean(axis=1)) ** 3
    return np.where(enclosed.sum(axis=1) >= _LEAST_RAYS, ratios, 0)


def _quantile(values: np.ndarray, counted: np.ndarray, share: float) -> np.ndarray:
    """Return each blob's quantile of its counted values, or 0 if it has none."""
    ordered = np.sort(np.where(counted, values, np.inf).reshape(len(values), -1), axis=1)
    counts = counted.reshape(len(values), -1).sum(axis=1)
    chosen = ordered[np.arange(len(values)), np.minimum((share * counts).astype(int), counts - 1)]
    return np.where(counts > 0, chosen, 0)
