"""A model's probability for one set of feature values, and what drove it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from scipy.special import expit

from RadiomicsHCCLib.models.model import Model, ModelInput

FAR_OUTSIDE_SD = 0.5
"""How far beyond the training range, in training standard deviations, an input may lie."""


@dataclass(frozen=True)
class Driver:
    label: str
    value: float
    typical: float
    log_odds: float  # what it adds, compared with a typical training tumor


@dataclass(frozen=True)
class Score:
    probability: float | None  # None when withheld
    drivers: tuple[Driver, ...] = ()  # strongest first
    outside_range: tuple[str, ...] = ()


def score(model: Model, features: Mapping[str, float]) -> Score:
    values = [(item, item.formula.value(features)) for item in model.inputs]
    if far := [_describe(item, value) for item, value in values if _excess(item, value) > FAR_OUTSIDE_SD]:
        return Score(None, outside_range=tuple(far))
    drivers = [
        Driver(
            item.formula.label,
            item.formula.shown(value),
            item.formula.shown(item.mean),
            item.coefficient * (value - item.mean) / item.scale,
        )
        for item, value in values
    ]
    return Score(
        float(expit(model.intercept + sum(driver.log_odds for driver in drivers))),
        tuple(sorted(drivers, key=lambda driver: -abs(driver.log_odds))),
        tuple(_describe(item, value) for item, value in values if _excess(item, value) > 0),
    )


def _excess(item: ModelInput, value: float) -> float:
    return math.inf if math.isnan(value) else max(item.lowest - value, value - item.highest) / item.scale


def _describe(item: ModelInput, value: float) -> str:
    shown = item.formula.shown
    found = "undefined" if math.isnan(value) else f"{shown(value):.3g}"
    return f"{item.formula.label} is {found} (training range {shown(item.lowest):.3g} to {shown(item.highest):.3g})"
