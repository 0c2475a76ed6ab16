"""The mean and SD by which intensities are normalized, and the body that added air cannot change."""

import math
from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import Normalization

_ROUNDING = 1e-13
_AIR_SHARE_OF_MEAN = 0.25
_FEWEST_BODY_VOXELS = 1000  # fewer are a bright spot


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float


@dataclass(frozen=True)
class Body:
    air_level: float  # the body is all that is brighter
    spread: Spread


def image_spread(voxels: np.ndarray) -> Spread:
    """By ITK's formula, to the last bit: that decides the bin of a whole number which lies on an edge."""
    planes = (plane.astype(np.float64).ravel() for plane in voxels)  # so that the whole image is never copied
    sums = [(plane.sum(), np.einsum("i,i", plane, plane)) for plane in planes]
    total, squares = map(math.fsum, zip(*sums, strict=True))
    variance = (squares - total * total / voxels.size) / max(voxels.size - 1, 1)
    return Spread(total / voxels.size, math.sqrt(variance) if variance > _ROUNDING * squares / voxels.size else 0.0)


def find_body(voxels: np.ndarray) -> Body:
    """The voxels brighter than a quarter of their own mean.

    The threshold comes down from the maximum, so it never sees the air and cannot depend on how much there is.
    """
    values, counts = _positive_histogram(voxels)
    if not values.size:
        return Body(0.0, Spread(0.0, 0.0))
    sizes, sums = np.cumsum(counts[::-1])[::-1], np.cumsum((values * counts)[::-1])[::-1]
    first = len(values) - 1
    while True:
        level = _AIR_SHARE_OF_MEAN * sums[first] / sizes[first]
        lower = int(np.searchsorted(values, level, side="right"))
        if lower >= first and first > 0 and sizes[first] < _FEWEST_BODY_VOXELS:
            lower = first - 1
        if lower >= first:
            break
        first = lower
    mean = sums[first] / sizes[first]
    variance = np.sum(counts[first:] * (values[first:] - mean) ** 2) / max(sizes[first] - 1, 1)
    return Body(float(level), Spread(float(mean), float(np.sqrt(variance))))


def _positive_histogram(voxels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values above 0, in order, and how often each occurs."""
    if voxels.dtype.itemsize > 2:
        values, counts = np.unique(voxels[voxels > 0], return_counts=True)
        return values.astype(np.float64), counts
    counts = np.zeros(max(int(voxels.max()), 0) + 1, np.int64)
    for plane in voxels:
        counts += np.bincount(plane[plane > 0], minlength=counts.size)
    values = np.flatnonzero(counts)
    return values.astype(np.float64), counts[values]


def normalize(voxels: np.ndarray, spread: Spread, how: Normalization) -> np.ndarray:
    if spread.sd == 0:
        raise InputError(f"The {how.population} has one intensity, or none above 0, so it cannot be normalized.")
    scores = voxels.astype(np.float64)
    scores -= spread.mean
    scores *= 1 / spread.sd
    if how.clip_sd is not None:
        np.clip(scores, -how.clip_sd, how.clip_sd, out=scores)
    scores *= how.scale
    return scores
