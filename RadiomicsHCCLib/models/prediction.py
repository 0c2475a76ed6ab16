"""A model applied to an outlined lesion."""

from contextlib import suppress
from dataclasses import dataclass

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import measure
from RadiomicsHCCLib.models import outline_changes
from RadiomicsHCCLib.models.model import Auc, Model
from RadiomicsHCCLib.models.scoring import Score, score
from RadiomicsHCCLib.progress import Progress, silent

FORMAT_VERSION = 1
_DRIVERS_SHOWN = 5


@dataclass(frozen=True)
class Prediction:
    """It keeps its model's card, so that it can be read when that model is gone."""

    model: str
    title: str
    positive: str
    negative: str
    auc: Auc
    card: tuple[str, ...]
    score: Score
    outline_range: tuple[float, float] | None
    features: dict[str, float]
    notes: tuple[str, ...] = ()
    made_from: str = ""  # a digest of the outline and the images, to tell when it is out of date

    @property
    def headline(self) -> str:
        if self.score.probability is None:
            return "Probability withheld: this lesion is far outside the model's training range"
        return f"Probability of {self.positive}, as against {self.negative}: {self.score.probability:.0%}"

    def details(self) -> list[str]:
        lines = []
        if self.outline_range:
            low, high = self.outline_range
            lines.append(f"With the outline {outline_changes.DESCRIPTION}: {low:.0%} to {high:.0%}.")
        lines.append(f"The model's cross-validated AUC is {self.auc}.")
        lines += [f"Outside the training range: {text}." for text in self.score.outside_range]
        return [*lines, *self.notes]

    def driver_rows(self) -> list[tuple[str, str, str, str]]:
        """Feature, its value, the typical training value, and its effect."""
        return [
            (
                driver.label,
                _figure(driver.value),
                _figure(driver.typical),
                f"{driver.log_odds:+.2f} ({'for' if driver.log_odds > 0 else 'against'} {self.positive})",
            )
            for driver in self.score.drivers[:_DRIVERS_SHOWN]
        ]


def _figure(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def predict(model: Model, image: sitk.Image, mask: sitk.Image, progress: Progress = silent) -> Prediction:
    progress(0, "Extracting features")
    measured = measure(image, mask, model.extraction.only(model.features), progress=progress)
    features = measured.values
    result = score(model, features)
    outline_range, notes = None, list(measured.flags)
    if result.probability is not None:
        progress(0.2, "Trying small changes of the outline")
        varied = [_probability(model, image, changed) for changed in outline_changes.small_changes(mask)]
        probabilities = [result.probability, *(value for value in varied if value is not None)]
        outline_range = (min(probabilities), max(probabilities))
        if None in varied:
            notes.append("Some small changes of the outline leave the training range, and are not in that span.")
    return Prediction(
        model=model.name,
        title=model.title,
        positive=model.positive,
        negative=model.negative,
        auc=model.validation.auc,
        card=tuple(model.card()),
        score=result,
        outline_range=outline_range,
        features={name: features[name] for name in model.features},
        notes=tuple(notes),
    )


def _probability(model: Model, image: sitk.Image, mask: sitk.Image) -> float | None:
    with suppress(InputError):  # a small lesion can shrink to nothing
        return score(model, measure(image, mask, model.extraction.only(model.features)).values).probability
    return None
