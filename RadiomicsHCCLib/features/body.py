"""The patient's body in an image, found so that no amount of air around it, quiet or noisy, can change it."""

from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features.masked_image import MaskedImage
from RadiomicsHCCLib.features.normalization import Spread, image_spread
from RadiomicsHCCLib.features.settings import Population
from RadiomicsHCCLib.imaging.geometry import Box, bounding_box, widened

_AIR_SHARE_OF_MEAN = 0.25
_STRAYS = 0.001
_LEAST_AIR, _AIR_WITHIN_SD = 0.1, 0.3
_FEWEST_VOXELS = 1000
_SURELY_A_BODY_ML = 500


@dataclass(frozen=True)
class Body:
    box: Box
    voxels: np.ndarray
    darkest: np.ndarray  # above `level` in the body
    level: float

    @property
    def spread(self) -> Spread:
        planes = [plane[dark > self.level] for plane, dark in zip(self.voxels, self.darkest, strict=True)]
        count = sum(plane.size for plane in planes)
        if count < 2:
            return Spread(0.0, 0.0)
        mean = sum(plane.sum(dtype=np.float64) for plane in planes) / count
        squares = sum(np.square(plane - np.float64(mean)).sum() for plane in planes)
        return Spread(float(mean), float(np.sqrt(squares / (count - 1))))


def find_body(masked: MaskedImage, population: Population | None = None) -> Body:
    """Find the body: the voxels whose 3 × 3 × 3 minimum exceeds a quarter of the mean of such minima in the body.

    Brightness counts from 0, or for `Population.BODY_ABOVE_AIR` from the value of the image's own air. Without a
    `population`, it counts from the air if the region itself lies below 0.
    """
    voxels = heights = sitk.GetArrayViewFromImage(masked.image)
    region = sitk.GetArrayViewFromImage(masked.mask)[masked.box] != 0
    if population is None and np.percentile(voxels[masked.box][region], 90) <= 0:
        population = Population.BODY_ABOVE_AIR
    if population is Population.BODY_ABOVE_AIR:
        air = _air_value(voxels)
        if air is None:
            whole = tuple(slice(0, length) for length in voxels.shape)
            return Body(whole, voxels, _darkest_neighbour(np.ones(voxels.shape, bool)), 0)
        heights = _above(voxels, air)
    darkest = _darkest_neighbour(heights)
    voxel_ml = float(np.prod(masked.image.GetSpacing())) / 1000
    level = _air_level(darkest, float(np.percentile(heights[masked.box][region], 90)), voxel_ml)
    if heights.min() < 0:  # CT, whose air is far below any level, and whose soft tissue is near it
        box = bounding_box(voxels, level)
    else:
        core = bounding_box(darkest, level)
        box = core and widened(core, 1, voxels.shape)
    return Body(box or masked.box, voxels, darkest, level)


def _air_value(voxels: np.ndarray) -> np.generic | None:
    """The lowest value but for strays, or None if the image holds too little air to tell, as a tight crop does."""
    lowest = voxels.min()
    at_lowest = np.count_nonzero(voxels == lowest) / voxels.size
    if at_lowest >= _LEAST_AIR:
        return lowest
    if at_lowest < _STRAYS:
        lowest = np.quantile(voxels, _STRAYS, method="lower")
    dark = np.count_nonzero(voxels <= float(lowest) + _AIR_WITHIN_SD * image_spread(voxels).sd)
    return lowest if dark >= _LEAST_AIR * voxels.size else None


def _above(voxels: np.ndarray, air: np.generic) -> np.ndarray:
    if air == 0 == voxels.min():
        return voxels
    heights = np.maximum(voxels, air)
    if heights.dtype.kind != "f":
        # The difference of two signed numbers fits only the unsigned type, in which it wraps to the right value.
        unsigned = np.dtype(f"u{heights.dtype.itemsize}")
        heights, air = heights.view(unsigned), air.astype(unsigned)
    heights -= air
    return heights


def _darkest_neighbour(voxels: np.ndarray) -> np.ndarray:
    """The minimum over 3 × 3 × 3 voxels. Noise in air is never bright in all 27; beyond the image counts as air."""
    darkest, is_thick = np.zeros(voxels.shape, voxels.dtype), int(len(voxels) >= 3)
    for index in range(is_thick, len(voxels) - is_thick):  # one slice at a time, which stays in the processor's cache
        voxels[index - is_thick : index + is_thick + 1].min(axis=0, out=darkest[index])
        for rows in (darkest[index], darkest[index].T):
            if len(rows) >= 3:
                pairs = np.minimum(rows[:-1], rows[1:])
                np.minimum(pairs[:-1], pairs[1:], out=rows[1:-1])
                rows[0] = rows[-1] = 0
    return darkest


def _air_level(darkest: np.ndarray, bright_in_region: float, voxel_ml: float) -> float:
    """The threshold between air and body. It is sought from the maximum down, so the amount of air cannot move it.

    A bright object that is too small for a body and does not hold the region, such as a marker, is passed over.
    """
    values, counts = _positive_histogram(darkest)
    if not values.size:
        return 0.0
    sizes, sums = np.cumsum(counts[::-1])[::-1], np.cumsum((values * counts)[::-1])[::-1]
    levels = _AIR_SHARE_OF_MEAN * sums / sizes
    settled = np.searchsorted(values, levels, side="right") >= np.arange(len(values))
    is_body = (sizes >= _FEWEST_VOXELS) & ((levels < bright_in_region) | (sizes * voxel_ml >= _SURELY_A_BODY_ML))
    return float(levels[np.flatnonzero(settled & is_body).max(initial=0)])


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
