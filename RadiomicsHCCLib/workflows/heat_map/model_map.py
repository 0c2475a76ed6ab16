"""The heat map of a model from `train-map`: its score in each window of the liver."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from scipy.special import expit

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models import heat
from RadiomicsHCCLib.models.heat import HeatMap, HotSpot
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.workflows.case.case_regions import CaseRegions
from RadiomicsHCCLib.workflows.heat_map.liver_windows import LiverWindows, liver_windows

_SCALE = "The score is the model's log odds above this liver's median. It is not a probability."
_SCALE_OF_FORMAT_1 = "Score, from 0 to 100. It is not a probability."
_ROWS_AT_ONCE = 8192


def model_map(
    regions: CaseRegions, exam: Exam, model: Model, threads: int, progress: Progress
) -> tuple[HeatMap, sitk.Image]:
    assert model.extraction and model.search
    found = liver_windows(regions, exam, model.channels, model.extraction, threads, model.search.whole_liver)
    odds = log_odds(model, found.features(model.features, progress=progress))
    volume, spots = score_volume(found, odds)
    card, threshold, windows = tuple(model.card()), model.search.threshold, int(found.scored.sum())
    scale, highest = (_SCALE, heat.top_of_colours(threshold, spots)) if found.is_whole else (_SCALE_OF_FORMAT_1, 100.0)
    record = HeatMap(model.title, scale, card, found.image_id, threshold, highest, tuple(spots), windows, found.covered)
    return replace(record, notes=tuple(_notes(model, odds, spots))), volume


def _notes(model: Model, odds: np.ndarray, spots: Sequence[HotSpot]) -> Iterator[str]:
    assert model.search and model.validation
    controls, lesions = model.validation.counts
    # An SVM's log odds level off among the lesions, so little can rise above a median that is already there.
    if model.search.whole_liver and np.median(odds) > np.log(lesions / controls):
        yield (
            "To this model most of the liver looks like a lesion, as fat, noise or a very large tumor can make it. "
            "A lesion may then not stand out, so a lack of spots means nothing."
        )
    if sum(spot.score >= model.search.threshold for spot in spots) >= heat.MOST_SPOTS:
        yield f"Only the {heat.MOST_SPOTS} highest spots are listed, and a large tumor takes several of them."


def score_volume(found: LiverWindows, odds: np.ndarray) -> tuple[sitk.Image, list[HotSpot]]:
    """Return the scores and their peaks, from a model's log odds in every scored window."""
    scores, spacing_mm = np.zeros(found.scored.shape), found.base.prepared.spacing_mm
    scores[found.scored] = odds
    scores = heat.smoothed(scores, found.scored, spacing_mm)
    peaks = heat.peaks(scores, found.scored, spacing_mm)
    # Fat or the timing of a scan moves all of a liver's log odds, and no one threshold would then suit two livers.
    scores = scores - np.median(scores[found.scored]) if found.is_whole else 100 * expit(scores)
    scores = np.where(found.scored, np.maximum(scores, 1e-6), 0)
    volume = found.base.image(scores.astype(np.float32))
    return volume, [HotSpot(volume.TransformIndexToPhysicalPoint(peak[::-1]), float(scores[peak])) for peak in peaks]


def log_odds(model: Model, features: Mapping[str, np.ndarray]) -> np.ndarray:
    values = np.column_stack([features[name] for name in model.features])
    lowest, highest, scale = np.array([(item.lowest, item.highest, item.scale) for item in model.inputs]).T
    typical = np.nanmedian(values, axis=0)
    if np.mean(np.maximum(lowest - typical, typical - highest) > model.tolerance.sd * scale) > model.tolerance.share:
        raise InputError(
            "This liver's usual texture lies far outside the model's training range, so the map is withheld."
        )
    return np.concatenate(
        [model.log_odds(values[at : at + _ROWS_AT_ONCE])[:, 0] for at in range(0, len(values), _ROWS_AT_ONCE)]
    )
