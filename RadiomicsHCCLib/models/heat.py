"""A heat map's record and hot spots, the atypia score, and free-response ROC (FROC) matching."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.terms import Point

FORMAT_VERSION = 1
MOST_SPOTS = 20
SPOTS_APART_MM = 20.0
_SMOOTHING_MM = 2.5
_TYPICAL_SHARE = 0.85


@dataclass(frozen=True)
class HotSpot:
    centre: Point
    score: float


@dataclass(frozen=True)
class HeatMap:
    """The stored record of a map. The score volume is a file beside it, and is 0 where nothing was scored."""

    title: str
    scale: str  # what the score is
    card: tuple[str, ...]
    image: str  # that it lies on
    threshold: float
    highest: float  # the top of its colours
    spots: tuple[HotSpot, ...]  # the highest first; also some below the threshold
    windows: int
    covered: float  # the share of the liver that lies in some window
    notes: tuple[str, ...] = ()
    made_from: str = ""

    @property
    def summary(self) -> str:
        count = sum(spot.score >= self.threshold for spot in self.spots)
        spots = "1 spot" if count == 1 else f"{count or 'No'} spots"
        return (
            f"{spots} at or above {self.threshold:.3g}, in {self.windows:,} windows "
            f"that reach {self.covered:.0%} of the liver. The rest, at the capsule and vessels, was not searched."
        )


def smoothed(scores: np.ndarray, scored: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """Smooth the scored voxels. Sparse ones are pulled towards the median, so that one odd window makes no spot."""
    sigmas, typical = _SMOOTHING_MM / spacing_mm, np.median(scores[scored])
    weights = ndimage.gaussian_filter(scored.astype(float), sigmas, mode="constant")
    excess = ndimage.gaussian_filter(np.where(scored, scores - typical, 0), sigmas, mode="constant")
    return typical + excess / np.maximum(weights, 0.75)


def peaks(scores: np.ndarray, scored: np.ndarray, spacing_mm: np.ndarray) -> list[tuple[int, ...]]:
    """Return the indices of the highest local maxima that lie more than `SPOTS_APART_MM` apart."""
    scores = np.where(scored, scores, -np.inf)
    candidates = np.argwhere(scored & (scores == ndimage.maximum_filter(scores, 5)))
    candidates = candidates[np.argsort(-scores[tuple(candidates.T)], kind="stable")]
    kept: list[tuple[int, ...]] = []
    while len(candidates) and len(kept) < MOST_SPOTS:
        kept.append(tuple(candidates[0].tolist()))
        candidates = candidates[np.linalg.norm((candidates - candidates[0]) * spacing_mm, axis=1) > SPOTS_APART_MM]
    return kept


def atypia(values: np.ndarray) -> np.ndarray:
    """Return each row's Mahalanobis distance from the typical rows, divided by the median distance."""
    spread = np.subtract(*np.quantile(values, (0.9, 0.1), axis=0))
    scaled = (values - np.median(values, axis=0))[:, spread > 0] / spread[spread > 0]
    if not scaled.shape[1]:
        return np.zeros(len(values))
    distances = np.linalg.norm(scaled, axis=1)
    for _ in range(3):
        typical = scaled[distances <= np.quantile(distances, _TYPICAL_SHARE)]
        covariance = np.atleast_2d(np.cov(typical.T))
        variances, axes = np.linalg.eigh(covariance + 0.05 * np.diag(covariance.diagonal() + 1e-9))
        distances = np.linalg.norm((scaled - typical.mean(axis=0)) @ axes / np.sqrt(variances), axis=1)
    return distances / np.median(distances)


@dataclass(frozen=True)
class FrocMatch:
    """The hot spots of one liver, matched to its known lesions."""

    lesion_scores: tuple[float, ...]  # of the best spot on each; -inf if none lies on it
    lesion_ranks: tuple[float, ...]  # from 1; inf likewise
    false_scores: tuple[float, ...]


def match_spots(
    spots: Sequence[HotSpot], lesions: Sequence[np.ndarray], ignored: Sequence[np.ndarray], reach_mm: float
) -> FrocMatch:
    """Match spots, highest first, to the lesions within `reach_mm` of them.

    Each region is an array of points in mm. A spot that lies only on an `ignored` region is neither true nor false.
    """

    def lies_on(spot: HotSpot, points: np.ndarray) -> bool:
        return bool(np.linalg.norm(points - spot.centre, axis=1).min(initial=np.inf) <= reach_mm)

    def lies_on_any(spot: HotSpot, regions: Sequence[np.ndarray]) -> bool:
        return any(lies_on(spot, points) for points in regions)

    counted = [spot for spot in spots if lies_on_any(spot, lesions) or not lies_on_any(spot, ignored)]
    ranks = [
        next((rank for rank, spot in enumerate(counted, start=1) if lies_on(spot, points)), 0) for points in lesions
    ]
    return FrocMatch(
        tuple(counted[rank - 1].score if rank else -np.inf for rank in ranks),
        tuple(rank or np.inf for rank in ranks),
        tuple(spot.score for spot in counted if not lies_on_any(spot, lesions)),
    )


def threshold_for(searches: Sequence[FrocMatch], false_spots_a_liver: float) -> float:
    """Return the lowest threshold that gives no more than this many false spots per liver."""
    false = sorted((score for each in searches for score in each.false_scores), reverse=True)
    allowed = int(false_spots_a_liver * len(searches))
    return float(np.nextafter(false[allowed], np.inf)) if allowed < len(false) else min(false, default=0.0)
