"""Logistic and discriminant classifiers."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from RadiomicsHCCLib.models.learning.classifier import LinearClassifier
from RadiomicsHCCLib.models.learning.folds import inner_splits
from RadiomicsHCCLib.models.learning.lasso_path import lasso_path
from RadiomicsHCCLib.statistics.logistic import coefficients, entry_p_values


class Prevalence(LinearClassifier):
    """Predicts the share of positive rows. It stands in for a model that has no feature left."""

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        self.weights_, self.intercept_ = pd.Series(0.0, x.columns[:0]), float(logit(np.mean(y == 1)))
        return self


class Logistic(LinearClassifier):
    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        intercept, *weights = coefficients(x.to_numpy(float), y == 1)
        self.weights_, self.intercept_ = pd.Series(weights, x.columns, float), float(intercept)
        return self

    def describe(self) -> str:
        return "logistic regression"


class StepwiseLogistic(Logistic):
    """Forward selection by the score test, among the columns that pass a univariate screen.

    The first `kept` columns are always in. Without any, the strongest column enters whatever its p.
    """

    def __init__(self, screen_p: float = 0.05, entry_p: float = 0.05, kept: int = 0) -> None:
        self.screen_p, self.entry_p, self.kept = screen_p, entry_p, kept

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        values, truth, patients = x.to_numpy(float), y == 1, x.index.to_numpy()
        alone = entry_p_values(values[:, :0], values, truth, patients)
        chosen = list(range(self.kept)) or np.argsort(alone, kind="stable")[:1].tolist()
        while candidates := [index for index in np.flatnonzero(alone < self.screen_p).tolist() if index not in chosen]:
            p_values = entry_p_values(values[:, chosen], values[:, candidates], truth, patients)
            if p_values.min() >= self.entry_p:
                break
            chosen.append(candidates[p_values.argmin()])
        return super().fit(x.iloc[:, chosen], y)

    def describe(self) -> str:
        screen = f"univariate p < {self.screen_p}, " if self.screen_p < 1 else ""
        return f"forward stepwise logistic regression ({screen}entry at p < {self.entry_p})"


class LassoLogistic(LinearClassifier):
    """Logistic LASSO, at the penalty with the least held-out deviance. `l1_ratio` below 1 gives an elastic net."""

    def __init__(self, folds: int = 10, l1_ratio: float = 1.0) -> None:
        self.folds, self.l1_ratio = folds, l1_ratio

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        self.path_ = path = lasso_path(x.to_numpy(), y == 1, inner_splits(x, y, self.folds), self.l1_ratio)
        weights = pd.Series(path.weights[path.best], x.columns)
        self.weights_, self.intercept_ = weights[weights != 0], float(path.intercepts[path.best])
        return self

    def describe(self) -> str:
        kind = "LASSO" if self.l1_ratio == 1 else f"elastic net (L1 share {self.l1_ratio})"
        return f"logistic {kind}, at the least deviance over {self.folds} folds"


class RidgeLogistic(LinearClassifier):
    """Ridge logistic regression, fitted on principal components because a wide table has few of them."""

    def __init__(self, folds: int = 5) -> None:
        self.folds = folds

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        values = x.to_numpy()
        mean = values.mean(axis=0)
        axes = _principal_axes(values - mean)
        path = lasso_path((values - mean) @ axes, y == 1, inner_splits(x, y, self.folds), l1_ratio=0)
        self.weights_ = pd.Series(axes @ path.weights[path.best], x.columns)
        self.intercept_ = float(path.intercepts[path.best] - mean @ self.weights_.to_numpy())
        return self

    def describe(self) -> str:
        return f"ridge logistic regression, at the least deviance over {self.folds} folds"


def _principal_axes(centred: np.ndarray) -> np.ndarray:
    if centred.shape[1] <= len(centred):
        return np.linalg.eigh(centred.T @ centred)[1]
    squares, loadings = np.linalg.eigh(centred @ centred.T)
    kept = squares > 1e-9 * squares[-1]
    return centred.T @ (loadings[:, kept] / np.sqrt(squares[kept]))


class Lda(LinearClassifier):
    """Linear discriminant analysis, with Ledoit-Wolf shrinkage because texture features are highly correlated."""

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        weights, self.intercept_ = _discriminant(x.to_numpy(), y, "auto")
        self.weights_ = pd.Series(weights, x.columns)
        return self

    def describe(self) -> str:
        return "linear discriminant analysis with Ledoit-Wolf shrinkage"


class SubspaceLda(LinearClassifier):
    """The mean of discriminants that each see a random half of the features."""

    def __init__(self, learners: int = 30) -> None:
        self.learners = learners

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        values, random = x.to_numpy(), np.random.default_rng(0)
        size = max(min((x.shape[1] + 1) // 2, len(x) // 4), 1)
        subspaces = [tuple(np.sort(random.choice(x.shape[1], size, replace=False))) for _ in range(self.learners)]
        fits = {subspace: _discriminant(values[:, subspace], y, 0.05) for subspace in set(subspaces)}
        total = np.zeros(x.shape[1])
        for subspace in subspaces:
            total[list(subspace)] += fits[subspace][0]
        self.weights_ = pd.Series(total / self.learners, x.columns)
        self.intercept_ = float(np.mean([fits[subspace][1] for subspace in subspaces]))
        return self

    def describe(self) -> str:
        return f"an ensemble of {self.learners} random-subspace discriminants"


def _discriminant(values: np.ndarray, y: np.ndarray, shrinkage: float | str) -> tuple[np.ndarray, float]:
    with warnings.catch_warnings(action="ignore"):  # of a class with one row in an inner fold
        fitted = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(values, y)
    return fitted.coef_[0], float(fitted.intercept_[0])
