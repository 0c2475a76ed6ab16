"""An exam's heat map: a model's score, or without one how far each window lies from that patient's own parenchyma."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk
from scipy import ndimage
from scipy.special import expit

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings, load_settings
from RadiomicsHCCLib.features.settings import Binning
from RadiomicsHCCLib.models import heat
from RadiomicsHCCLib.models.heat import HeatMap, HotSpot
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.workflows.case.case_regions import CaseRegions
from RadiomicsHCCLib.workflows.heat_map import stored

if TYPE_CHECKING:
    from RadiomicsHCCLib.workflows.heat_map.liver_windows import LiverWindows

ATYPIA_THRESHOLD = 3.0
_ATYPIA_BINS = 5.0  # a twentieth of the body's SD on MR, and 5 HU on CT
_MEAN = "original_firstorder_Mean"
# None of them grows with the number of voxels, so a clipped window is judged like a whole one.
_SKEWED = ("original_firstorder_Variance", "original_glcm_Contrast")
_ATYPIA_FEATURES = (
    _MEAN,
    *_SKEWED,
    "original_firstorder_Skewness",
    "original_glcm_Correlation",
    "original_glrlm_RunPercentage",
)
_SHADING_MM = 70.0
_ROWS_AT_ONCE = 8192


def make_map(
    opened: OpenCase,
    exam: Exam,
    model: Model | None,
    aligned: bool = False,
    threads: int = 1,
    progress: Progress = silent,
) -> HeatMap:
    """Make the exam's map with `model`, or of atypia for None, and store it in the read's folder.

    `aligned` says that the exam's phases need no registration.
    """
    # Slicer's own process imports this file to name the job, and cannot load numba.
    from RadiomicsHCCLib.workflows.heat_map.liver_windows import liver_windows

    if refusal := stored.why_refused(exam, model):
        raise InputError(refusal)
    regions, channels = CaseRegions(opened, aligned, part(progress, 0, 0.5)), stored.channels_for(exam, model)
    settings = model.extraction if model else _atypia_settings(exam)
    assert settings
    found = liver_windows(regions, exam, channels, settings, threads)
    sliding = part(progress, 0.5, 0.95)
    volume, spots = score_volume(found, model, sliding)
    if model:
        assert model.search
        title, scale, card = model.title, "Score, from 0 to 100. It is not a probability.", tuple(model.card())
        threshold, highest = model.search.threshold, 100.0
    else:
        title, card = "Texture atypia (unvalidated)", _atypia_card(found)
        scale = "Atypia: the distance from this liver's usual texture, which scores 1."
        threshold, highest = ATYPIA_THRESHOLD, float(np.ceil(max(spots[0].score, 2 * ATYPIA_THRESHOLD)))
    windows = int(found.scored.sum())
    record = HeatMap(title, scale, card, found.image_id, threshold, highest, tuple(spots), windows, found.covered)
    if exam.synthetic:
        record = replace(record, notes=("This patient is synthetic, so the map means nothing.",))
    return stored.save_map(opened, exam, model, record, volume)


def score_volume(
    found: "LiverWindows", model: Model | None, progress: Progress = silent
) -> tuple[sitk.Image, list[HotSpot]]:
    scores, spacing_mm = np.zeros(found.scored.shape), found.base.prepared.spacing_mm
    scores[found.scored] = _log_odds(found, model, progress) if model else _atypia(found, progress)
    scores = heat.smoothed(scores, found.scored, spacing_mm)
    peaks = heat.peaks(scores, found.scored, spacing_mm)
    scores = np.where(found.scored, np.maximum(100 * expit(scores) if model else scores, 1e-6), 0)
    volume = found.base.image(scores.astype(np.float32))
    return volume, [HotSpot(volume.TransformIndexToPhysicalPoint(peak[::-1]), float(scores[peak])) for peak in peaks]


def _log_odds(found: "LiverWindows", model: Model, progress: Progress) -> np.ndarray:
    features = found.features(model.features, progress=progress)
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


def _atypia_settings(exam: Exam) -> FeatureSettings:
    return replace(
        load_settings("analysis-kit", exam.modality).only(_ATYPIA_FEATURES), binning=Binning(value=_ATYPIA_BINS)
    )


def _atypia(found: "LiverWindows", progress: Progress) -> np.ndarray:
    features, columns = found.features(progress=progress), []
    for channel in found.phases:
        for name in _ATYPIA_FEATURES:
            values = features[channel.prefix + name]
            columns.append(
                _without_shading(values, found) if name == _MEAN else np.log1p(values) if name in _SKEWED else values
            )
    return heat.atypia(np.column_stack(columns))


def _without_shading(means: np.ndarray, found: "LiverWindows") -> np.ndarray:
    """Remove the coil's brightness gradient, which is estimated from the windows that do not stand out."""
    sides = 2 * np.rint(_SHADING_MM / found.base.prepared.spacing_mm / 2).astype(int) + 1

    def blurred(values: np.ndarray) -> np.ndarray:
        voxels = np.zeros(found.scored.shape, np.float32)
        voxels[found.scored] = values
        once = ndimage.uniform_filter(voxels, sides, mode="constant")
        return ndimage.uniform_filter(once, sides // 2 | 1, mode="constant")[found.scored]

    residual = means - np.median(means)
    for _ in range(4):
        plain = np.abs(residual) <= np.quantile(np.abs(residual), 0.85)
        residual = residual - blurred(residual * plain) / np.maximum(blurred(plain), 1e-3)
    return residual


def _atypia_card(found: "LiverWindows") -> tuple[str, ...]:
    phases = ", ".join(channel.label for channel in found.phases)
    return (
        "Unvalidated: no model and no other patient is involved. It shows what is unusual in this liver, whether "
        "tumor, cyst, fat, a small vessel or an artefact.",
        f"Six measures of brightness and texture in 10 mm windows, on these images: {phases}.",
        f"The threshold of {ATYPIA_THRESHOLD:g} is a starting point, and was not learnt.",
    )
