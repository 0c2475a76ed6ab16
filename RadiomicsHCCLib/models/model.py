"""A model is one JSON file that says what it needs, what it learnt from and how well it did."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from RadiomicsHCCLib.features import FeatureSettings
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.storage import read_record, write_record
from RadiomicsHCCLib.terms import Agent, Modality, Phase

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Formula:
    """A product of features, each to a power; or the natural logarithm of that."""

    label: str
    powers: dict[str, float]
    log: bool = False

    def value(self, features: Mapping[str, float]) -> float:
        """NaN where it is undefined."""
        try:
            product = math.prod(math.pow(features[name], power) for name, power in self.powers.items())
            return math.log(product) if self.log else product
        except (ValueError, OverflowError):
            return math.nan

    def shown(self, value: float) -> float:
        """The value in the feature's own unit."""
        return math.exp(value) if self.log else value


@dataclass(frozen=True)
class ModelInput:
    """`mean`, `scale`, `lowest` and `highest` describe the training data."""

    formula: Formula
    coefficient: float
    mean: float
    scale: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Auc:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} (95% CI {self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class Validation:
    auc: Auc
    baselines: dict[str, Auc]
    tumors: int
    positives: int
    method: str


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    positive: str
    negative: str
    modality: Modality
    phase: Phase
    agents: frozenset[Agent]  # empty where the training data does not say
    extraction: FeatureSettings
    inputs: tuple[ModelInput, ...]
    intercept: float
    threshold: float
    validation: Validation
    limits: tuple[str, ...]
    provenance: dict[str, str]
    synthetic: bool = False
    holds_patient_rows: bool = False

    @property
    def features(self) -> list[str]:
        return list(dict.fromkeys(name for item in self.inputs for name in item.formula.powers))

    def card(self) -> list[str]:
        validation = self.validation
        share = validation.positives / validation.tumors
        return [
            *(["Trained on synthetic data."] if self.synthetic else []),
            f"Input: an accepted outline on {self.phase.label} phase {self.modality.label}.",
            f"AUC {validation.auc}. {validation.method}",
            *(f"{name}: AUC {auc}." for name, auc in validation.baselines.items()),
            f"Trained on {validation.tumors} tumors, {share:.0%} of them {self.positive}.",
            *self._gain_caveats(),
            *self.limits,
            *(f"{name}: {text}" for name, text in self.provenance.items()),
        ]

    def _gain_caveats(self) -> list[str]:
        raw = [item.formula.label for item in self.inputs if depends_on_gain(self.extraction, item.formula.powers)]
        if not raw or self.modality is Modality.CT:
            return []
        return [f"These inputs depend on the scanner's gain, and do not carry to another scanner: {', '.join(raw)}."]


def load_model(path: Path) -> Model:
    return read_record(path, Model, FORMAT_VERSION)


def save_model(model: Model, path: Path) -> None:
    write_record(path, model, FORMAT_VERSION)
