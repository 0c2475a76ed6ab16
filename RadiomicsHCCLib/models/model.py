"""A model is one JSON file that says what it needs, what it learnt from and how well it did."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.models.channels import Channel, Region
from RadiomicsHCCLib.models.harmonisation import Harmonisation
from RadiomicsHCCLib.models.prognosis import Prognosis
from RadiomicsHCCLib.models.steps import Neighbours, RbfKernel, Step, run
from RadiomicsHCCLib.models.training_rows import TrainingRows
from RadiomicsHCCLib.storage import digest, read_record, write_record
from RadiomicsHCCLib.terms import Agent, Modality, OutlineMethod

FORMAT_VERSION = 2
LEAST_OUTLINE_SHARE = 0.1
"""A model knows a way of making outlines if at least this share of its training rows were made so."""

_ROWS_AT_ONCE = 500
_HOLDS_ROWS = "The file holds feature values of training patients; share it as such."
_SHAPE = re.compile(r"(?:^|[\W_])shape(?:2d)?[\W_]+(\w+)", re.IGNORECASE)
# Volume and diameter agree between our one-line outline and drawn ones; sphericity, elongation and flatness do not.
_SIZE = re.compile(r"(mesh|voxel)?volume|maximum([23]d)?diameter.*", re.IGNORECASE)


@dataclass(frozen=True)
class Formula:
    """A product of features, each to a power; or the natural logarithm of that."""

    label: str
    powers: dict[str, float]
    log: bool = False
    zero_as: float | None = field(default=None, metadata={"added": True})  # since 0 has no logarithm

    def value(self, features: Mapping[str, float]) -> float:
        """Return the formula's value for these features, or NaN where it is undefined."""
        try:
            product = math.prod(math.pow(features[name], power) for name, power in self.powers.items())
            return math.log(product or self.zero_as or 0) if self.log else product
        except (ValueError, OverflowError):
            return -math.inf if self.log and all(features[name] == 0 for name in self.powers) else math.nan

    def shown(self, value: float) -> float:
        """Return a value of the formula in the feature's own unit, by undoing any logarithm."""
        return math.exp(value) if self.log else value


@dataclass(frozen=True)
class ModelInput:
    """`mean`, `scale`, `lowest` and `highest` describe the training data, or follow from a paper's scaling."""

    formula: Formula
    mean: float
    scale: float
    lowest: float
    highest: float
    fill: float | None = None  # stands in for a missing value
    held_within: tuple[float, float] | None = None  # so that the model does not extrapolate

    def before(self, slope: float, shift: float) -> "ModelInput":
        """Return the input for values that have yet to be multiplied by `slope` and moved by `shift`."""

        def back(value: float) -> float:
            return (value - shift) / slope

        fill = None if self.fill is None else back(self.fill)
        within = self.held_within and (back(self.held_within[0]), back(self.held_within[1]))
        return ModelInput(
            self.formula, back(self.mean), self.scale / slope, back(self.lowest), back(self.highest), fill, within
        )


@dataclass(frozen=True)
class Tolerance:
    """The score is withheld if over `share` of the inputs lie over `sd` deviations outside the training range."""

    sd: float
    share: float


@dataclass(frozen=True)
class Auc:
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.2f} (95% CI {self.low:.2f} to {self.high:.2f})"


@dataclass(frozen=True)
class Validation:
    auc: Auc  # of a survival model, the C-index
    baselines: dict[str, Auc]
    counts: tuple[int, ...]  # of training rows, by class; or the censored, and those with the event
    unit: str  # what a row is, in the plural
    method: str


@dataclass(frozen=True)
class MapThreshold:
    """The threshold of a model for heat maps, with a sentence on how it did in whole livers."""

    threshold: float  # of a hot spot's score
    validation: str
    # A model of format 1 knows neither the capsule nor vessels, and its threshold is for scores as they come.
    whole_liver: bool = field(default=False, metadata={"added": True})


@dataclass(frozen=True)
class Published:
    """Marks a paper's formula that the user entered. Its one output is the Rad-score."""

    citation: str
    logistic: bool  # whether the Rad-score is log odds; otherwise it gives no probability
    cutoff: float | None = None  # above this Rad-score it calls the positive class

    @property
    def notice(self) -> str:
        return f"Entered by the user, and neither checked nor validated by RadiomicsHCC. Source: {self.citation}"


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    classes: tuple[str, ...]  # of two, the positive one is last
    modality: Modality | None  # None, like no agents and no extraction, where the training table does not say
    agents: frozenset[Agent]
    extraction: FeatureSettings | None
    channels: tuple[Channel, ...]
    inputs: tuple[ModelInput, ...]
    steps: tuple[Step, ...]
    outputs: tuple[int, ...]  # log odds: of the positive class, or of each of several against the rest
    threshold: float | None  # above this probability it calls the positive class
    tolerance: Tolerance
    validation: Validation | None  # None for a published formula
    limits: tuple[str, ...]
    provenance: dict[str, str]
    clinical: dict[str, tuple[str, ...]] = field(default_factory=dict)  # by column, the levels of one that is text
    search: MapThreshold | None = None
    cancers_only: bool = False
    synthetic: bool = False
    holds_patient_rows: bool = False
    # Training rows, by how their outlines were made. It is empty where the training table did not say.
    outlines: dict[OutlineMethod, int] = field(default_factory=dict, metadata={"added": True})
    published: Published | None = field(default=None, metadata={"added": True})
    survival: Prognosis | None = field(default=None, metadata={"added": True})  # its classes are then risk groups
    harmonisation: Harmonisation | None = field(default=None, metadata={"added": True})
    trained_on: TrainingRows | None = field(default=None, metadata={"added": True})
    treated_share: float = field(default=0.0, metadata={"added": True})  # of the training rows

    def __post_init__(self) -> None:
        has_rows = any(isinstance(step.operation, RbfKernel | Neighbours) for step in self.steps)
        object.__setattr__(self, "holds_patient_rows", has_rows)
        if (self.validation is None) == (self.published is None):
            raise InputError("it must have either a validation or the source of a published formula.")
        sizes = len(self.validation.counts) if self.validation else 2, max(len(self.outputs), 2)
        with suppress(ValueError, IndexError, ZeroDivisionError), np.errstate(all="ignore"):
            typical = self.log_odds(np.array([[item.mean for item in self.inputs]]))
            if sizes == (len(self.classes),) * 2 and np.isfinite(typical).all() and min(self.outputs) >= 0:
                return
        raise InputError("its inputs, steps and classes do not fit together.")

    @cached_property
    def digest(self) -> str:
        """The hash by which a stored result knows its model. Fields that a later format adds do not change it."""
        return digest(_without_unused_additions(self))

    @cached_property
    def features(self) -> list[str]:
        """The feature columns that the model needs, without the clinical ones."""
        clinical = {
            *self.clinical,
            *(level_name(name, each) for name, levels in self.clinical.items() for each in levels),
        }
        return list(dict.fromkeys(name for item in self.inputs for name in item.formula.powers if name not in clinical))

    @cached_property
    def input_names(self) -> list[str]:
        """The names of all the values that the model takes, with one for each level of a text column."""
        return list(dict.fromkeys(name for item in self.inputs for name in item.formula.powers))

    @property
    def asked_for(self) -> dict[str, tuple[str, ...]]:
        """The columns that no image gives, with the levels of those that are text: clinical values, and the centre."""
        return self.clinical | ({self.harmonisation.column: self.harmonisation.centres} if self.harmonisation else {})

    @cached_property
    def by_centre(self) -> tuple["Model", ...]:
        """A harmonised model as a plain one for each centre, whose inputs are scaled in that centre's own values."""
        if (harmonisation := self.harmonisation) is None:
            return ()
        models = []
        for each in harmonisation.adjustments:
            lines = dict(zip(harmonisation.features, zip(each.slopes, each.shifts, strict=True), strict=True))
            inputs = tuple(item.before(*lines.get(next(iter(item.formula.powers)), (1, 0))) for item in self.inputs)
            models.append(replace(self, inputs=inputs, harmonisation=None))
        return tuple(models)

    def features_of(self, channel: Channel) -> list[str]:
        """Return the names of the features that the model needs from this channel, without the channel's prefix."""
        return [name.removeprefix(channel.prefix) for name in self.features if name.startswith(channel.prefix)]

    @property
    def scores_the_liver(self) -> bool:
        return any(channel.region.is_parenchyma for channel in self.channels)

    def why_not_for_images(self) -> str | None:
        if any(channel.method for channel in self.channels):
            return "This model is for raw ultrasound."
        if self.features and (self.extraction is None or self.modality is None):
            return (
                "The model's training table did not say how its features were measured, so it can score only tables. "
                "Train on a table from `extract` to use a model on images."
            )
        if any(channel.phase is None for channel in self.channels):
            return "The model does not name a phase of CT or MRI. For a table of one phase, train with --phases PHASE."
        return None

    def why_not_for_regions(self) -> str | None:
        if any(channel.region is Region.WINDOW for channel in self.channels):
            return "This model was trained on a map's windows, and would be wrong on an outline. Use it for a map."
        return self.why_not_for_images()

    @cached_property
    def shape_inputs(self) -> list[str]:
        """The model's shape features other than volume and diameter. They depend on how an outline was made."""
        return [name for name in self.features if (shape := _SHAPE.search(name)) and not _SIZE.fullmatch(shape[1])]

    def why_not_for_outline(self, method: OutlineMethod) -> str | None:
        """Why the model must not score an outline that was made in this way; None if it may."""
        least = LEAST_OUTLINE_SHARE * self._training_rows
        if not self.shape_inputs or not self._knows_its_outlines or self.outlines.get(method, 0) >= least:
            return None
        others = f" and {len(self.shape_inputs) - 1} more" if len(self.shape_inputs) > 1 else ""
        usual = max(self.outlines, key=self.outlines.__getitem__)
        is_old = usual is OutlineMethod.OLD_LINE
        remedy = "Draw those outlines again, and train it again." if is_old else "Make the outline in that way."
        return (
            f"The model uses shape features ({self.shape_inputs[0]}{others}), and this outline was {method.label}. "
            f"It learnt from outlines {usual.label}, whose shapes differ. {remedy}"
        )

    def why_not_for_treatment(self, is_treated: bool) -> str | None:
        """Why the model must not score a lesion that has been treated, or one that has not; None if it may."""
        if (share := self.treated_share if is_treated else 1 - self.treated_share) >= LEAST_OUTLINE_SHARE:
            return None
        return f"The model has seen {'hardly any' if share else 'no'} {'' if is_treated else 'un'}treated lesion."

    @property
    def outline_caution(self) -> str:
        """The caution for every score of a model that uses shape but does not record how its outlines were made."""
        if self._knows_its_outlines or not self.shape_inputs:
            return ""
        return (
            "The model uses shape features and does not record how its training outlines were made. "
            "Its score holds only for outlines made in the same way."
        )

    @property
    def _knows_its_outlines(self) -> bool:
        return 2 * sum(self.outlines.values()) > self._training_rows

    @property
    def _training_rows(self) -> int:
        return sum(self.validation.counts) if self.validation else 0

    @property
    def gives_probability(self) -> bool:
        return self.published is None or self.published.logistic

    @property
    def measure(self) -> str:
        """What the figures of its validation are."""
        return "C-index" if self.survival else "AUC"

    @property
    def range_name(self) -> str:
        """What to call the range of values that the model knows."""
        return "expected range" if self.published else "training range"

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        """Return the log odds. `values` has a row for each lesion and a column for each input, with NaN for a gap."""
        fill, low, high, mean, scale = self._scaling
        standardized = (np.clip(np.where(np.isnan(values), fill, values), low, high) - mean) / scale
        return run(self.steps, standardized)[:, list(self.outputs)]

    @cached_property
    def input_shares(self) -> np.ndarray:
        """Each input's share in the score's variance, from a typical row with that input one SD up and one SD down."""
        mean, scale = self._scaling[3:]
        swings = []
        for start in range(0, len(mean), _ROWS_AT_ONCE):
            steps = np.eye(min(_ROWS_AT_ONCE, len(mean) - start), len(mean), start) * scale
            swings += ((self.log_odds(mean + steps) - self.log_odds(mean - steps)) ** 2).sum(axis=1).tolist()
        return np.array(swings) / (sum(swings) or 1)

    @cached_property
    def _scaling(self) -> np.ndarray:
        rows = [
            (item.fill, *(item.held_within or (-math.inf, math.inf)), item.mean, item.scale) for item in self.inputs
        ]
        return np.array(rows, float).reshape(-1, 5).T

    def with_phase_in_names(self) -> "Model":
        """Return the model for a table whose features begin with their phase, as `extract` names those of cases."""
        if len(self.channels) != 1 or self.channels[0].name or not (phase := self.channels[0].phase):
            return self
        channel = replace(self.channels[0], name=phase.value)
        names = {name: channel.prefix + name for name in self.features}

        def renamed(formula: Formula) -> Formula:
            return replace(formula, powers={names.get(name, name): power for name, power in formula.powers.items()})

        def prefixed(features: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(channel.prefix + name for name in features)

        inputs = tuple(replace(item, formula=renamed(item.formula)) for item in self.inputs)
        harmonisation, rows = self.harmonisation, self.trained_on
        return replace(
            self,
            channels=(channel,),
            inputs=inputs,
            harmonisation=harmonisation and replace(harmonisation, features=prefixed(harmonisation.features)),
            trained_on=rows and replace(rows, columns=prefixed(rows.columns)),
        )

    def card(self) -> list[str]:
        return [
            *([self.published.notice] if self.published else []),
            *(["Trained on synthetic data. It does not run on real patients."] if self.synthetic else []),
            *([self.survival.meaning()] if self.survival else []),
            f"Input: {self._input_text()}.",
            *dict.fromkeys(channel.definition for channel in self.channels if channel.is_added),
            *([f"{self.treated_share:.0%} of its training lesions had been treated."] if self.treated_share else []),
            *([self.search.validation] if self.search else []),
            *self._validation_lines(),
            *self._published_lines(),
            *([self.harmonisation.card_line] if self.harmonisation else []),
            *self._outline_lines(),
            *self._gain_caveats(),
            *([_HOLDS_ROWS] if self.holds_patient_rows else []),
            *self.limits,
            *(f"{name}: {text}" for name, text in self.provenance.items()),
        ]

    def _validation_lines(self) -> list[str]:
        if (validation := self.validation) is None:
            return []
        total = self._training_rows
        shares = [
            f"{count / total:.0%} of them {name}" for name, count in zip(self.classes, validation.counts, strict=True)
        ]
        if self.survival:
            shares = [f"{validation.counts[1]} of them with {self.survival.event}"]
        return [
            f"{self.measure} {validation.auc}. {validation.method}",
            *(f"{name}: {self.measure} {auc}." for name, auc in validation.baselines.items()),
            f"Trained on {total} {validation.unit}, {listed(shares[len(shares) == 2 :])}.",
        ]

    def _published_lines(self) -> list[str]:
        if (published := self.published) is None:
            return []
        outcome = self.classes[1]
        meaning = (
            f"is the log odds of {outcome}" if published.logistic else f"rises with {outcome}, and is no probability"
        )
        cutoff = "" if published.cutoff is None else f" Above {published.cutoff:.6g} it calls {outcome}."
        return [f"The Rad-score {meaning}.{cutoff}"]

    def _input_text(self) -> str:
        parts = []
        if phases := list(dict.fromkeys(phase.label for channel in self.channels for phase in channel.phases)):
            regions = listed(list(dict.fromkeys(channel.region.label for channel in self.channels)))
            agents = f" with {' or '.join(sorted(agent.label for agent in self.agents))}" if self.agents else ""
            parts.append(
                f"{regions} on {listed(phases)} phase {self.modality.label if self.modality else 'images'}{agents}"
            )
        elif any(channel.method for channel in self.channels):
            parts.append(
                f"{listed(dict.fromkeys(channel.region.label for channel in self.channels))} "
                f"({listed(channel.label for channel in self.channels)})"
            )
        elif self.features:
            noun = "features" if len(self.features) > 1 else "feature"
            parts.append(f"{len(self.features)} {noun}, made as its training table's were")
        return "; ".join((*parts, *([listed(list(self.clinical))] if self.clinical else []))) or "none"

    def _outline_lines(self) -> list[str]:
        counts = "; ".join(f"{count} {method.label}" for method, count in self.outlines.items())
        return list(filter(None, [counts and f"Training outlines: {counts}.", self.outline_caution]))

    def _gain_caveats(self) -> list[str]:
        if self.extraction is None or self.modality is Modality.CT:
            return []
        bare = {channel.prefix + name: name for channel in self.channels for name in self.features_of(channel)}
        raw = [
            formula.label
            for formula in (item.formula for item in self.inputs)
            if formula.powers.keys() <= bare.keys()
            and depends_on_gain(self.extraction, {bare[name]: power for name, power in formula.powers.items()})
        ]
        names = ", ".join(raw[:12]) + (f" and {len(raw) - 12} more" if len(raw) > 12 else "")
        caveat = f"These inputs depend on the scanner's gain, and do not carry to another scanner: {names}."
        return [caveat] if raw else []


def _without_unused_additions(value: Any) -> Any:
    """Leave out each field that is marked as added after format 1, where it is empty or has its default."""
    if isinstance(value, tuple) and value and is_dataclass(value[0]):
        return [_without_unused_additions(item) for item in value]
    if not is_dataclass(value):
        return value
    return {
        each.name: _without_unused_additions(getattr(value, each.name))
        for each in fields(value)
        if not (each.metadata.get("added") and getattr(value, each.name) in (each.default, {}))
    }


def level_name(column: str, level: str) -> str:
    """The input that is 1 where a text column has this value."""
    return f"{column} = {level}"


def probabilities(log_odds: np.ndarray) -> np.ndarray:
    """Turn a model's log odds into probabilities, with a column for each class."""
    chances = expit(np.column_stack([-log_odds, log_odds]) if log_odds.shape[1] == 1 else log_odds)
    return chances / chances.sum(axis=1, keepdims=True)


def load_model(path: Path) -> Model:
    return read_record(path, Model, FORMAT_VERSION)


def save_model(model: Model, path: Path) -> None:
    write_record(path, model, FORMAT_VERSION)
