"""The feature selectors of the published studies."""

from typing import Self

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy

from RadiomicsHCCLib.models.learning.folds import inner_splits, targets
from RadiomicsHCCLib.models.learning.lasso_path import lasso_path
from RadiomicsHCCLib.models.learning.linear_models import LassoLogistic
from RadiomicsHCCLib.models.learning.preparation import Selector

_INFORMATION_BINS = 4


class LassoSelector(Selector):
    """The features that a logistic LASSO or elastic net keeps; with several classes, for any against the rest."""

    def __init__(self, folds: int = 10, l1_ratio: float = 1.0) -> None:
        self.folds, self.l1_ratio = folds, l1_ratio

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        splits = inner_splits(x, y, self.folds)
        paths = [lasso_path(x.to_numpy(), truth, splits, self.l1_ratio) for truth in targets(y)]
        weights = np.array([path.weights[path.best] for path in paths])
        strongest = weights[np.abs(weights).argmax(axis=0), np.arange(x.shape[1])]
        self.path_, self.weights_ = paths[-1], pd.Series(strongest, x.columns).iloc[_chosen(strongest)]
        return self

    def describe(self) -> str:
        return f"selection by {LassoLogistic(self.folds, self.l1_ratio).describe()}"


class MazdaSelector(Selector):
    """MaZda's selection: the union of the best `each` by Fisher's coefficient, mutual information and POE+ACC."""

    def __init__(self, each: int = 10) -> None:
        self.each = each

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        values, truth = x.to_numpy(), y == 1
        fisher = fisher_coefficients(values, truth)
        best = (np.argsort(-merit, kind="stable")[: self.each] for merit in (fisher, mutual_information(values, truth)))
        chosen = np.unique(np.concatenate([*best, poe_acc(values, truth, self.each)]))
        self.weights_ = pd.Series(fisher, x.columns).iloc[chosen]
        return self

    def describe(self) -> str:
        return f"the best {self.each} features each by Fisher's coefficient, mutual information and POE+ACC"


def fisher_coefficients(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each feature's variance between the classes, divided by its variance within them."""
    share = truth.mean()
    between = share * (1 - share) * (values[truth].mean(axis=0) - values[~truth].mean(axis=0)) ** 2
    return between / (share * values[truth].var(axis=0) + (1 - share) * values[~truth].var(axis=0) + 1e-12)


def mutual_information(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each feature's mutual information in bits, by quartile. scikit-learn's is too slow on wide tables."""
    edges = np.sort(values, axis=0)[np.arange(1, _INFORMATION_BINS) * len(values) // _INFORMATION_BINS - 1]
    bins = (values > edges[:, None]).sum(axis=0)
    joint = np.array(
        [[(bins[rows] == each).sum(axis=0) for each in range(_INFORMATION_BINS)] for rows in (truth, ~truth)]
    )
    joint = joint / len(values)
    entropy = stats.entropy(joint.sum(axis=0)) + stats.entropy(joint.sum(axis=1)) + xlogy(joint, joint).sum(axis=(0, 1))
    return entropy / np.log(2)


def error_probabilities(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The share of rows that each feature's best single cut gets wrong."""
    order = np.argsort(values, axis=0)
    wrong = (~truth).sum() + np.cumsum(np.where(truth, 1, -1)[order], axis=0)
    can_cut = np.diff(np.take_along_axis(values, order, axis=0), axis=0, append=np.inf) > 0
    return np.where(can_cut, np.minimum(wrong, len(values) - wrong), len(values)).min(axis=0) / len(values)


def poe_acc(values: np.ndarray, truth: np.ndarray, count: int) -> np.ndarray:
    """Choose features one by one, by least probability of error (POE) plus average correlation coefficient (ACC)."""
    error, centred = error_probabilities(values, truth), values - values.mean(axis=0)
    unit = centred / (np.linalg.norm(centred, axis=0) + 1e-12)
    correlation = (np.ptp(values, axis=0) == 0) * float(count)  # a constant correlates with nothing, and is of no use
    chosen: list[int] = []
    for _ in range(min(count, values.shape[1])):
        cost = error + correlation / max(len(chosen), 1)
        cost[chosen] = np.inf
        chosen.append(int(cost.argmin()))
        correlation = correlation + np.abs(unit[:, chosen[-1]] @ unit)
    return np.array(chosen)


def _chosen(weights: np.ndarray) -> np.ndarray:
    return np.flatnonzero(weights) if weights.any() else np.array([0])
