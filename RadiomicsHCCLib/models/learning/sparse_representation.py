"""Dong et al. 2019: features ranked by their mean weight in sparse fits to many random subsets of the patients."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from sklearn.linear_model import orthogonal_mp

from RadiomicsHCCLib.models.learning.folds import inner_splits, stratified_group_folds
from RadiomicsHCCLib.models.learning.preparation import Selector
from RadiomicsHCCLib.models.learning.svm import rbf_scores, squared_distances
from RadiomicsHCCLib.statistics.roc import auc

COUNTS = (1, 2, 3, 5, 8, 12, 20, 30, 50)


class SparseSelector(Selector):
    """Keeps the top k features, for the k whose SVM does best. Each fold that tests k is left out of the ranking."""

    def __init__(self, threshold: float = 0.004, folds: int = 5, subsets: int = 5, nonzero: int = 8) -> None:
        self.threshold, self.folds, self.subsets, self.nonzero = threshold, folds, subsets, nonzero

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        values, patients, weights, results = x.to_numpy(), x.index.to_numpy(), [], []
        for train, test in inner_splits(x, y, self.folds):
            weights.append(self._mean_weights(values[train], y[train], patients[train]))
            ranked = self._ranked(weights[-1])
            results.append([_svm_performance(values[:, ranked[:count]], y, train, test) for count in COUNTS])
        self.by_count_ = pd.DataFrame(
            np.mean(results, axis=0), COUNTS, ["AUC", "accuracy", "sensitivity", "specificity"]
        )
        mean = np.mean(weights, axis=0)
        self.weights_ = pd.Series(mean, x.columns).iloc[self._ranked(mean)[: self.by_count_["AUC"].fillna(0).idxmax()]]
        return self

    def _mean_weights(self, values: np.ndarray, y: np.ndarray, patients: np.ndarray) -> np.ndarray:
        part, total = stratified_group_folds(y, patients, self.subsets, seed=1), np.zeros(values.shape[1])
        for left_out in range(self.subsets):
            subset, signs = values[part != left_out], 2.0 * y[part != left_out] - 1
            subset -= subset.mean(axis=0)
            norms = np.sqrt(np.einsum("ij,ij->j", subset, subset)) + 1e-9
            subset /= norms
            nonzero = max(min(self.nonzero, len(subset) // 4, values.shape[1]), 1)
            with warnings.catch_warnings(action="ignore"):  # it stops early on features that repeat each other
                fitted = orthogonal_mp(subset, signs - signs.mean(), n_nonzero_coefs=nonzero, copy_X=False)
            total += fitted / norms
        return total / self.subsets

    def _ranked(self, weights: np.ndarray) -> np.ndarray:
        order = np.argsort(-np.abs(weights), kind="stable")
        return order[: max(np.sum(np.abs(weights) >= self.threshold), 1)]

    def describe(self) -> str:
        return (
            f"ranking by sparse representation ({self.folds * self.subsets} subsets, threshold {self.threshold}), "
            f"with the number of features chosen over {self.folds} folds"
        )


def _svm_performance(values: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> tuple[float, ...]:
    scores = rbf_scores(np.exp(-squared_distances(values) / values.shape[1]), y, train, test, 1.0)
    truth = y[test] == 1
    right = (scores > 0) == truth
    return auc(truth, scores), right.mean(), right[truth].mean(), right[~truth].mean()
