"""What a recipe says: what to measure, what to fit, and how its paper validated."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.learning.folds import Split, splits, stratified_group_folds
from RadiomicsHCCLib.models.learning.scorers import Scorer
from RadiomicsHCCLib.tables import Table

MOST_LEFT_OUT_IN_TURN = 60
_GROUPS_LEFT_OUT = 10


@dataclass(frozen=True)
class Design:
    """The columns that a cohort offers."""

    channels: dict[Channel, pd.Index]
    clinical: tuple[str, ...]
    classes: tuple[str, ...]
    table: Table

    def features(self, *names: str) -> pd.Index:
        """Of the channels with these names, or of all."""
        chosen = (columns for channel, columns in self.channels.items() if not names or channel.name in names)
        return pd.Index([name for columns in chosen for name in columns], dtype=str)

    def named(self, model: str, channel: Channel) -> str:
        return f"{model}, {channel.label}" if channel.name else model


@dataclass(frozen=True)
class AnalysisPlan:
    """One analysis. Its first model is the one that it is about, and the others stand beside it."""

    models: Sequence[Scorer]
    title: str = ""
    positive: int | None = None  # to ask about one of several classes, against the rest
    rows: Callable[[Table], np.ndarray] | None = None


@dataclass(frozen=True)
class ValidationScheme:
    """`tested` of `parts` equal parts are held out; without `tested`, each in turn; without `parts`, each patient."""

    parts: int | None = None
    tested: int | None = None

    def label(self, patients: int) -> str:
        if self.tested and self.parts:
            return f"one split, {1 - self.tested / self.parts:.0%} of the patients to train"
        if self.parts:
            return f"{self.parts} folds, once, with the scores pooled"
        if patients > MOST_LEFT_OUT_IN_TURN:
            return "a tenth of the patients left out in turn, in place of one at a time, with the scores pooled"
        return "one patient left out in turn, with the scores pooled"

    def splits(self, y: np.ndarray, patients: np.ndarray, seed: int) -> list[Split]:
        if self.parts is None and len(np.unique(patients)) <= MOST_LEFT_OUT_IN_TURN:
            return list(splits(patients))
        part = stratified_group_folds(y, patients, self.parts or _GROUPS_LEFT_OUT, [seed, 2**31])
        return (
            [(np.flatnonzero(part >= self.tested), np.flatnonzero(part < self.tested))]
            if self.tested
            else list(splits(part))
        )


@dataclass(frozen=True)
class Recipe:
    name: str
    paper: str
    preset: str
    channels: tuple[Channel, ...]
    analyses: Callable[[Design], list[AnalysisPlan]]
    paper_validation: ValidationScheme | None = None
    min_icc: float | None = None
    trim: float = 0.0
    clinical: tuple[str, ...] = ()  # taken where the table has a column of that name
    tests: tuple[str, ...] = ()  # readers and guidelines to compare with, likewise
    subgroups: tuple[str, ...] = ()
    prediagnostic: bool = False  # its regions lie on the exam before the lesion was seen
    cancers_only: bool = False
    limits: tuple[str, ...] = ()
