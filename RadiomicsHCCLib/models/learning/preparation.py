"""Filtering and scaling of a table before any model sees it, learnt from the training rows alone."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from RadiomicsHCCLib.models.channels import SECOND_READER
from RadiomicsHCCLib.models.model import Formula, ModelInput
from RadiomicsHCCLib.statistics.agreement import icc

MOST_MISSING = 0.2
MOST_MISSING_CLINICAL = 0.5
SKEWED = 10
"""A clinical value whose maximum is this many times its median, as AFP's is, enters as its logarithm.

A 0 is below what the assay detects. It counts as half the smallest other value, and not towards the median.
"""

_FEWEST_PAIRS = 4


class Selector(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """A feature selector. After `fit`, `weights_` holds the importance of each chosen column."""

    weights_: pd.Series

    def transform(self, x: pd.DataFrame) -> pd.DataFrame:
        return x[self.weights_.index]

    def describe(self) -> str:
        """Return the method in words, for the report's Methods and the model's card."""
        return type(self).__name__


class StableFeatures(Selector):
    """Keeps the features whose ICC(2,1) between two readers is above `min_icc`.

    A column that has no second reading passes untested. `load_cohort` has already removed such radiomic features.
    """

    def __init__(self, min_icc: float | None = None) -> None:
        self.min_icc = min_icc

    def fit(self, x: pd.DataFrame, y: np.ndarray | None = None) -> Self:
        names, pairs = reader_pairs(x)
        unstable = names[:0] if self.min_icc is None else names[~(iccs_of_pairs(pairs) > self.min_icc)]
        kept = x.columns[~x.columns.str.startswith(SECOND_READER) & ~x.columns.isin(unstable)]
        self.weights_ = pd.Series(1.0, kept)
        return self


def reader_pairs(x: pd.DataFrame) -> tuple[pd.Index, np.ndarray]:
    """The features that were measured twice, and their values as rows × readers × features."""
    second = x.columns[x.columns.str.startswith(SECOND_READER)]
    names = second.str.removeprefix(SECOND_READER)
    return names, np.stack([x[names].to_numpy(), x[second].to_numpy()], axis=1)


def iccs_of_pairs(pairs: np.ndarray) -> np.ndarray:
    """Return each feature's ICC on the rows with both readings: -inf for a constant, and NaN with too few rows."""
    known, values = np.isfinite(pairs).all(axis=1), np.full(pairs.shape[2], np.nan)
    alike: dict[bytes, list[int]] = {}
    for feature, pattern in enumerate(np.ascontiguousarray(known.T)):
        alike.setdefault(pattern.tobytes(), []).append(feature)
    for features in alike.values():
        if (rows := known[:, features[0]]).sum() >= _FEWEST_PAIRS:
            values[features] = np.nan_to_num(icc(pairs[rows][:, :, features]), nan=-np.inf)
    return values


def feature_iccs(x: pd.DataFrame) -> pd.Series:
    names, pairs = reader_pairs(x)
    return pd.Series(iccs_of_pairs(pairs), names).dropna()


class Standardize(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Drops constant and mostly empty columns, fills gaps with the median, and gives z-scores.

    Values are clipped to the training range, after winsorizing a share of `trim` at each end.
    """

    def __init__(self, clinical: tuple[str, ...] = (), trim: float = 0.0) -> None:
        self.clinical, self.trim = clinical, trim

    def fit(self, x: pd.DataFrame, y: np.ndarray | None = None) -> Self:
        is_clinical = x.columns.isin(self.clinical)
        values = x.to_numpy()
        filled = np.isnan(values).mean(axis=0) <= np.where(is_clinical, MOST_MISSING_CLINICAL, MOST_MISSING)
        lowest, highest = np.fmin.reduce(values), np.fmax.reduce(values)
        kept = filled & (highest - lowest > 1e-9 * np.fmax(abs(lowest), abs(highest)))
        values, lowest, highest = values[:, kept], lowest[kept], highest[kept]
        self.columns_ = x.columns[kept]
        self.log_, self.zero_as_ = is_clinical[kept] & (lowest >= 0), np.zeros(len(lowest))
        for at in np.flatnonzero(self.log_):
            positive = values[values[:, at] > 0, at]
            self.log_[at], self.zero_as_[at] = highest[at] > SKEWED * np.median(positive), positive.min() / 2
        values = self._formulas(values)
        self.range_ = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
        self.fill_ = _medians(values)
        values = np.where(np.isnan(values), self.fill_, values)
        trimmed = (
            np.quantile(values, (self.trim, 1 - self.trim), axis=0, method="nearest") if self.trim else self.range_
        )
        self.within_ = np.where((trimmed[0] < trimmed[1]) & ~is_clinical[kept], trimmed, self.range_)
        values = np.clip(values, *self.within_)
        self.mean_, self.scale_ = values.mean(axis=0), values.std(axis=0)
        return self

    def transform(self, x: pd.DataFrame) -> pd.DataFrame:
        values = self._formulas(x[self.columns_].to_numpy())
        values = np.clip(np.where(np.isnan(values), self.fill_, values), *self.within_)
        return pd.DataFrame((values - self.mean_) / self.scale_, x.index, self.columns_, copy=False)

    def _formulas(self, values: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.log(np.where(values == 0, self.zero_as_, values), out=values.copy(), where=self.log_)

    def model_input(self, column: str) -> ModelInput:
        at = self.columns_.get_loc(column)
        (lowest, highest), (low, high) = self.range_[:, at].tolist(), self.within_[:, at].tolist()
        mean, scale, fill = (float(each[at]) for each in (self.mean_, self.scale_, self.fill_))
        formula = Formula(
            column, {column: 1.0}, bool(self.log_[at]), float(self.zero_as_[at]) if self.log_[at] else None
        )
        return ModelInput(formula, mean, scale, lowest, highest, fill, (low, high))


def _medians(values: np.ndarray) -> np.ndarray:
    """Return each column's median. numpy's nanmedian is slow, so it gets only the columns with gaps."""
    medians = np.median(values, axis=0)
    if (gaps := np.isnan(medians)).any():
        medians[gaps] = np.nanmedian(values[:, gaps], axis=0)
    return medians
