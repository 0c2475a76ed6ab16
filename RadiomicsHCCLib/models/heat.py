"""A heat map's record and hot spots, and free-response ROC (FROC) matching."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.terms import Point

FORMAT_VERSION = 2  # It only adds fields with defaults to the spots, so format 1 needs no migration.
MOST_SPOTS = 20
SPOTS_APART_MM = 20.0
_SMOOTHING_MM = 2.5
_SURENESS = 1.645  # standard errors, for a one-sided 95% limit


@dataclass(frozen=True)
class HotSpot:
    """`centre` lies on the map's image. Only the map of focal lesions measures its spots."""

    centre: Point
    score: float
    size_mm: float | None = None
    seen: str = ""  # how it stands out, such as "dark on portal"
    image: str = ""  # that shows it best, and that the caliper lies on
    caliper: tuple[Point, Point] | None = None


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
    windows: int  # the number of places that were scored
    covered: float  # the share of the liver in which a lesion could be found
    notes: tuple[str, ...] = ()
    made_from: str = ""

    @property
    def summary(self) -> str:
        count = sum(spot.score >= self.threshold for spot in self.spots)
        spots = "1 spot" if count == 1 else f"{count or 'No'} spots"
        percent = int(round(100 * self.covered, 6))  # rounded down, so that 100% means all of it
        searched = f"{spots} at or above {self.threshold:.3g}, in the {percent}% of the liver that was searched."
        return searched if self.covered >= 0.9 else f"{searched} A lesion in the rest cannot be found."


def top_of_colours(threshold: float, spots: Sequence[HotSpot]) -> float:
    return float(np.ceil(max([2 * threshold, *(spot.score for spot in spots)])))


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
    """Return the lowest threshold at which livers like these can be expected to have no more false spots than this.

    The upper 95% confidence limit of their mean count must be within it, since the mean itself is exceeded by every
    second new cohort. The counts are taken to vary at least as much as Poisson's.
    """
    false = sorted({score for each in searches for score in each.false_scores}, reverse=True)
    for score in false:
        counts = np.array([sum(other >= score for other in each.false_scores) for each in searches])
        variance = max(counts.var(ddof=1) if len(counts) > 1 else 0, counts.mean())
        if counts.mean() + _SURENESS * np.sqrt(variance / len(counts)) > false_spots_a_liver:
            return float(np.nextafter(score, np.inf))
    return min(false, default=0.0)


def safe_threshold(unseen: Sequence[FrocMatch], final: Sequence[FrocMatch], false_spots_a_liver: float) -> float:
    """Return a threshold that holds in the searches by the folds' models, `unseen`, and in those by the `final` one.

    Neither does alone: the final model errs in places of its own, and has learnt from these livers. It must also
    hold in the livers with a lesion taken by themselves, since healthy ones may have fewer false spots.
    """
    groups = [*(unseen, final), *([each for each in group if each.lesion_scores] for group in (unseen, final))]
    return max(threshold_for(group, false_spots_a_liver) for group in groups)
