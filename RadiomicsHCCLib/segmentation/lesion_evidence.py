"""How well each radius along each ray would do as the lesion's edge.

Nothing is assumed of the lesion's appearance. It is learnt from the image, given a belief about where the edge is.
"""

from functools import cache

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.segmentation.lesion_rays import Profiles
from RadiomicsHCCLib.segmentation.lesion_surface import DIRECTIONS, RADII

_BINS = 48
_BLUR = 1.2
_STEP = float(RADII[1] - RADII[0])
_REGION = 6.0
_ROUGH = 1.0
_EDGE = 0.6
_POLAR = 0.5
_FLOOR = 0.1
_SHELL = 0.45
_GAP = 0.06
_LOCAL = 0.5
_LOCAL_IN = 0.3
_SECTOR = 8.0
_SAT = 1.0
_SPAN = 3.0


def edge_evidence(profiles: Profiles, belief: np.ndarray) -> np.ndarray:
    passed = np.cumsum(belief, axis=1) - belief / 2
    inside = (1 - passed) ** 2 * RADII * profiles.in_view
    outside = _later(passed, _GAP) ** 2 * (1 - _later(passed, _SHELL)) * profiles.in_view

    signal = _standardised(profiles.signal, inside, outside)
    odds = _REGION * _log_odds(signal, inside, outside)
    odds += _ROUGH * _log_odds(_standardised(profiles.roughness, inside, outside), inside, outside)
    odds *= profiles.in_view
    region = (np.cumsum(odds, axis=1) - odds / 2) * _STEP

    slope = np.gradient(profiles.signal, axis=1)
    steep = np.abs(slope)
    typical = _quantile(steep, inside + outside, 0.7) + 1e-12
    crest = (steep / (ndimage.maximum_filter1d(steep, 7, axis=1) + 1e-12)) ** 2
    edge = crest * np.log1p(np.minimum(steep / (_SAT * typical), 6) ** 2) / 2
    polarity = _log_odds(np.arcsinh(slope / typical), belief * profiles.in_view, inside + outside)
    return region + _EDGE * edge + _POLAR * polarity * crest


def _later(passed: np.ndarray, distance: float) -> np.ndarray:
    steps = round(distance / _STEP)
    return np.pad(passed, ((0, 0), (steps, 0)))[:, : len(RADII)]


def _quantile(values: np.ndarray, weights: np.ndarray, fraction: float) -> float:
    return float(np.quantile(values[::3], fraction, weights=weights[::3] + 1e-12, method="inverted_cdf"))


def _standardised(values: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    middle = _quantile(values, inside, 0.5)
    spread = _quantile(np.abs(values - middle), inside / inside.sum() + outside / outside.sum(), 0.5) + 1e-12
    return np.arcsinh((values - middle) / spread)


def _log_odds(values: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    place = (np.clip(values / _SPAN, -1, 1) + 1) / 2 * (_BINS - 1)
    bins = np.rint(place).astype(int) + _BINS * np.arange(len(values))[:, None]
    densities = []
    for weights, local in ((inside, _LOCAL_IN), (outside, _LOCAL)):
        counts = np.bincount(bins.ravel(), weights.ravel(), len(values) * _BINS).reshape(-1, _BINS)
        counts = ndimage.gaussian_filter1d(counts, _BLUR, axis=1) + 1e-9
        nearby = _sectors() @ counts
        densities.append(
            local * nearby / nearby.sum(axis=1, keepdims=True) + (1 - local) * counts.sum(axis=0) / counts.sum()
        )
    floor = _FLOOR * (densities[0] + densities[1]) + 1e-4
    return np.log((densities[0] + floor) / (densities[1] + floor)).ravel()[bins]


@cache
def _sectors() -> np.ndarray:
    return np.exp(_SECTOR * (DIRECTIONS @ DIRECTIONS.T - 1))
