"""A ball of plain liver near a lesion, for the enhancement plot. It needs no outline of the liver.

The liver is told from its neighbours as the largest body of even tissue that reaches the lesion and lies to the right.
"""

import math
from collections.abc import Sequence
from functools import reduce
from itertools import starmap

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid
from RadiomicsHCCLib.terms import Modality, Point

SAMPLE_RADIUS_MM = 7.0

_STEP_MM = 4.0
_AROUND_MM = 110.0
_GAP_MM = 4.0  # between the lesion and the ball, which leaves out a capsule or corona
_FARTHEST_MM = 60.0  # from the lesion's edge
_CUBE_STEPS, _LEAST_EVEN_SHARE = 7, 0.65
_LEAST_CORE_ML = 8.0
_RIGHTWARD_MM = 100.0  # A body that lies this much further right counts e times, since a spleen can be as large.
_CT_RANGE_HU = (25.0, 260.0)  # above fluid, and up to an enhanced liver
_CT_BAND_HU, _MR_BAND = 14.0, 0.11


def find_liver_sample(
    image: AnyImage,
    modality: Modality | None,
    centre: Point,
    radius_mm: float,
    liver: sitk.Image | None = None,
    other_lesions: Sequence[tuple[Point, float]] = (),
) -> Point | None:
    """The centre of the ball in LPS, or None if no liver is found near the lesion at `centre`.

    `liver` is an outline of the liver, if there is one, and the ball then lies inside it. It keeps clear of
    `other_lesions`, which are centres with their radii.
    """
    count = 2 * round((radius_mm + _AROUND_MM) / _STEP_MM) + 1
    steps_mm = (np.arange(count, dtype=np.float32) - count // 2) * _STEP_MM
    offsets = np.broadcast_arrays(*np.ix_(steps_mm, steps_mm, steps_mm))  # along z, y and x

    def from_edge_mm(other_centre: Point, other_radius_mm: float) -> np.ndarray:
        z, y, x = np.ix_(*((steps_mm - towards) ** 2 for towards in np.subtract(other_centre, centre).tolist()[::-1]))
        return np.sqrt(z + y + x) - float(other_radius_mm)

    away_mm, values = from_edge_mm(centre, radius_mm), _coarse(image, centre, count)
    from_any_mm = reduce(np.minimum, starmap(from_edge_mm, other_lesions), away_mm)
    values[from_any_mm < 0] = np.nan
    if liver is not None:
        values[~(_coarse(liver != 0, centre, count) > 0.9)] = np.nan
    scaled = _in_bands(values, modality)
    core = _largest_body(_even(scaled), away_mm, offsets[2])
    clear = core & (from_any_mm >= _GAP_MM + SAMPLE_RADIUS_MM)
    if not clear.any():
        return None
    nearby = clear & (away_mm <= away_mm[clear].min() + 25)
    # The ball should read as the liver right around the lesion does, and hold no vessel or perfusion change.
    is_like = np.abs(scaled - np.median(scaled[nearby])) <= 2.5
    around = ndimage.binary_dilation(core, iterations=_CUBE_STEPS, mask=is_like) & (away_mm >= _GAP_MM)
    typical = np.median(scaled[around & (away_mm <= away_mm[around].min() + 16)])
    excess = np.nan_to_num(scaled - typical, nan=9).clip(-9, 9)
    unlike = np.abs(ndimage.uniform_filter(excess, 3)) + ndimage.uniform_filter(np.abs(excess), 5)
    # On the lesion's own slice the reader sees the ball without scrolling, and a coil's signal is most alike.
    cost = unlike + away_mm / 100 + np.minimum(np.abs(offsets[0]), 8) / 20
    best = np.unravel_index(np.where(nearby, cost, np.inf).argmin(), unlike.shape)
    z, y, x = (float(offset[best]) for offset in offsets)
    return centre[0] + x, centre[1] + y, centre[2] + z


def _coarse(image: AnyImage, centre: Point, count: int) -> np.ndarray:
    """Means over small cubes around the centre, which evens out noise. They are NaN outside the image."""
    fine = Grid.centred([2 * count] * 3, [_STEP_MM / 2] * 3, centre)
    return sitk.GetArrayFromImage(sitk.BinShrink(fine.image(fine.sample(image)), [2] * 3))


def _in_bands(values: np.ndarray, modality: Modality | None) -> np.ndarray:
    """Values in units of how much even tissue varies, and NaN where they are too dark or bright for liver."""
    if modality is Modality.CT:
        return np.where((values >= _CT_RANGE_HU[0]) & (values <= _CT_RANGE_HU[1]), values / _CT_BAND_HU, np.nan)
    known = values[np.isfinite(values)]
    if not known.size or np.ptp(known) == 0:
        return np.full_like(values, np.nan)
    signal = values - min(np.percentile(known, 1), 0)  # A normalised image has its air below zero.
    # Air, lung, fluid and suppressed fat all lie below the mean of the view, and enhanced liver above it.
    floor = 0.8 * np.nanmean(signal)
    return np.log(np.where(signal > floor, signal, np.nan)) / _MR_BAND


def _even(scaled: np.ndarray) -> np.ndarray:
    """The voxels that are like most of the cube around them."""
    even = np.zeros(scaled.shape, bool)
    levels = np.round(2 * scaled) / 2
    found, counts = np.unique(levels[np.isfinite(levels)], return_counts=True)
    for level in found[counts > _CUBE_STEPS**3 / 4]:
        alike = _cube_counts(np.abs(scaled - level) <= 1)
        even |= (np.abs(levels - level) <= 0.5) & (alike >= math.ceil(_LEAST_EVEN_SHARE * _CUBE_STEPS**3))
    return even


def _cube_counts(voxels: np.ndarray) -> np.ndarray:
    """How many voxels of the cube around each are set. Adding small integers is much quicker than a mean filter."""
    counts = np.pad(voxels, _CUBE_STEPS // 2).astype(np.uint16)
    for axis, length in enumerate(voxels.shape):
        shifted = (counts[(slice(None),) * axis + (slice(by, by + length),)] for by in range(_CUBE_STEPS))
        counts = reduce(np.add, shifted)
    return counts


def _largest_body(even: np.ndarray, away_mm: np.ndarray, leftward_mm: np.ndarray) -> np.ndarray:
    bodies, count = ndimage.label(even)
    labels = bodies[even]
    sizes = np.bincount(labels, minlength=count + 1)
    weights = np.bincount(labels, np.exp(-leftward_mm[even] / _RIGHTWARD_MM), minlength=count + 1)
    best = weights.argmax()
    body = even & (bodies == best)
    is_liver = sizes[best] * _STEP_MM**3 >= 1000 * _LEAST_CORE_ML and away_mm[body].min() <= _FARTHEST_MM
    return body & is_liver
