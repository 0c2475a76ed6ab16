"""How well each radius along each ray would do as the lesion's edge.

Nothing is assumed of how a lesion looks. That is learnt from the image, given a guess at where its edge is, so bright,
dark and mixed lesions on CT and MRI take the same path. Arrays are indexed by ray, then radius.
"""

from functools import cache

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.segmentation.lesion.algebra import product
from RadiomicsHCCLib.segmentation.lesion.rays import Profiles
from RadiomicsHCCLib.segmentation.lesion.surface import DIRECTIONS, RADII

# Neighbouring samples are far from independent, so these weights are empirical. They were set on synthetic lesions.
_SIGNAL_WEIGHT = 3.0
_ROUGHNESS_WEIGHT = 1.2
_STEEPNESS_WEIGHT = 0.36
_POLARITY_WEIGHT = 0.3

_STEP = float(RADII[1] - RADII[0])
_SURROUNDINGS = (0.09, 0.36)
"""The shell beyond the guessed edge that is sampled as outside. The gap keeps a missed rim out of it."""
_LOCAL_SHARE_INSIDE = 0.3
_LOCAL_SHARE_OUTSIDE = 0.7
"""A lesion is much the same all round, but it may have liver on one side and fat or lung on another."""
_SECTOR_RADIANS = 0.35
_BINS = 48
_TINY = 1e-12


def edge_evidence(profiles: Profiles, guess: np.ndarray) -> np.ndarray:
    """A log likelihood of the edge at each sample. `guess` is each ray's present probability of the same."""
    passed = np.cumsum(guess, axis=1) - guess / 2
    near, far = (_shifted_outwards(passed, distance) for distance in _SURROUNDINGS)
    inside = (1 - passed) ** 2 * RADII * profiles.in_view + _TINY
    outside = near**2 * (1 - far) * profiles.in_view + _TINY
    return _region_evidence(profiles, inside, outside) + _slope_evidence(profiles, guess, inside + outside)


def _region_evidence(profiles: Profiles, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Evidence that is highest where all before it on the ray looks like lesion, and all after it like surroundings."""
    odds = _SIGNAL_WEIGHT * _log_odds(_standardised(profiles.signal, inside, outside), inside, outside)
    odds += _ROUGHNESS_WEIGHT * _log_odds(_standardised(profiles.roughness, inside, outside), inside, outside)
    odds *= profiles.in_view
    return (np.cumsum(odds, axis=1) - odds / 2) * _STEP


def _slope_evidence(profiles: Profiles, guess: np.ndarray, nearby: np.ndarray) -> np.ndarray:
    """Evidence that is highest on steep slopes, above all those that run the same way as on the rest of the edge."""
    slope = np.gradient(profiles.signal, axis=1)
    slope /= _quantile(np.abs(slope), nearby, 0.7) + _TINY
    steepness = np.abs(slope)
    crest = (steepness / (ndimage.maximum_filter1d(steepness, 7, axis=1) + _TINY)) ** 2
    # Capped, or the liver's edge against lung would outbid any lesion's.
    strength = np.log(np.hypot(1, np.minimum(steepness, 6)))
    polarity = _log_odds(np.arcsinh(slope), guess * profiles.in_view + _TINY, nearby)
    return crest * (_STEEPNESS_WEIGHT * strength + _POLARITY_WEIGHT * polarity)


def _log_odds(values: np.ndarray, wanted: np.ndarray, other: np.ndarray) -> np.ndarray:
    """How much likelier each value is among the samples weighted by `wanted` than among those weighted by `other`."""
    bins = np.rint(np.interp(values, (-3, 3), (0, _BINS - 1))).astype(int) + _BINS * np.arange(len(values))[:, None]
    first, second = _density(bins, wanted, _LOCAL_SHARE_INSIDE), _density(bins, other, _LOCAL_SHARE_OUTSIDE)
    # The guess is partly wrong, so no value is taken as proof.
    floor = 0.1 * (first + second) + 1e-4
    return np.log((first + floor) / (second + floor)).ravel()[bins]


def _density(bins: np.ndarray, weights: np.ndarray, local_share: float) -> np.ndarray:
    """A histogram for each ray: part from the rays around it, part from all."""
    counts = np.bincount(bins.ravel(), weights.ravel(), len(bins) * _BINS).reshape(-1, _BINS)
    local = product(_sectors(), ndimage.gaussian_filter1d(counts, 1.2, axis=1))
    local /= local.sum(axis=1, keepdims=True)
    return local_share * local + (1 - local_share) * local.mean(axis=0)


def _standardised(values: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Rescale values finely near the lesion's own and coarsely for air and bone, whatever their units."""
    offsets = values - _quantile(values, inside, 0.5)
    spread = _quantile(np.abs(offsets), inside / inside.sum() + outside / outside.sum(), 0.5)
    return np.arcsinh(offsets / (spread + 1e-3 * np.abs(offsets).max() + _TINY))


def _quantile(values: np.ndarray, weights: np.ndarray, fraction: float) -> float:
    some_rays = slice(None, None, 7)
    return float(np.quantile(values[some_rays], fraction, weights=weights[some_rays], method="inverted_cdf"))


def _shifted_outwards(values: np.ndarray, distance: float) -> np.ndarray:
    return np.pad(values, ((0, 0), (round(distance / _STEP), 0)))[:, : len(RADII)]


@cache
def _sectors() -> np.ndarray:
    return np.exp((product(DIRECTIONS, DIRECTIONS.T) - 1) / _SECTOR_RADIANS**2)
