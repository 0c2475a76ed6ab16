"""Support vector machines, with balanced class weights so that a rare class is not ignored."""

from itertools import combinations, product
from typing import Self

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit, logit
from sklearn.svm import SVC

from RadiomicsHCCLib.models.learning.classifier import Classifier
from RadiomicsHCCLib.models.learning.folds import inner_splits
from RadiomicsHCCLib.models.steps import MeanProbability, Node, RbfKernel, linear
from RadiomicsHCCLib.statistics.roc import auc


def squared_distances(values: np.ndarray) -> np.ndarray:
    return squareform(pdist(values, "sqeuclidean"))


def _balanced(y: np.ndarray) -> np.ndarray:
    counts = np.bincount(y)
    return len(y) / (len(counts) * counts[y])


def rbf_scores(kernel: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, cost: float) -> np.ndarray:
    if np.ptp(y[train]) == 0:
        return np.zeros(len(test))
    fitted = SVC(C=cost, kernel="precomputed").fit(kernel[np.ix_(train, train)], y[train], _balanced(y[train]))
    return kernel[np.ix_(test, train[fitted.support_])] @ fitted.dual_coef_[0] + fitted.intercept_[0]


class RbfSvm(Classifier):
    """An RBF SVM. With `folds`, cost and width are tuned for held-out AUC. A width of 1 is gamma = 1 / features."""

    def __init__(
        self, folds: int | None = None, costs: tuple[float, ...] = (1.0, 10.0), widths: tuple[float, ...] = (1.0, 8.0)
    ) -> None:
        self.folds, self.costs, self.widths = folds, costs, widths

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        cost, width = self._tuned(x, y) if self.folds else (self.costs[0], self.widths[0])
        self.columns_ = x.columns
        self.svc_ = SVC(C=cost, gamma=1 / (width * x.shape[1])).fit(x.to_numpy(), y, _balanced(y))
        return self

    def _tuned(self, x: pd.DataFrame, y: np.ndarray) -> tuple[float, float]:
        distances, splits = squared_distances(x.to_numpy()) / x.shape[1], inner_splits(x, y, self.folds or 2)
        truth = np.concatenate([y[test] == 1 for _, test in splits])

        def merit(setting: tuple[float, float]) -> float:
            kernel = np.exp(-distances / setting[1])
            return auc(truth, np.concatenate([rbf_scores(kernel, y, *split, setting[0]) for split in splits]))

        return max(product(self.costs, self.widths), key=merit)

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        return self.svc_.decision_function(x[self.columns_].to_numpy())

    def nodes(self) -> list[Node]:
        svc = self.svc_
        rows, weights = tuple(map(tuple, svc.support_vectors_.tolist())), tuple(svc.dual_coef_[0].tolist())
        return [Node(RbfKernel(rows, weights, svc.gamma, float(svc.intercept_[0])), list(self.columns_))]

    def describe(self) -> str:
        return "an RBF SVM" + (f" tuned over {self.folds} folds" if self.folds else f" (C = {self.costs[0]:g})")


class LinearSvm(Classifier):
    """A one-against-one linear SVM. A class's score is its mean vote, softened by the margins so that it can rank."""

    takes_several_classes = True

    def __init__(self, cost: float = 0.1) -> None:
        self.cost = cost

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        self.columns_ = x.columns
        self.svc_ = SVC(C=self.cost, kernel="linear", decision_function_shape="ovo").fit(x.to_numpy(), y, _balanced(y))
        return self

    def _sides(self) -> np.ndarray:
        """For each class and pair: 1 if a positive margin is a vote for it, -1 if against, 0 if it takes no part."""
        classes = self.svc_.classes_
        return np.array([[int(each == a) - int(each == b) for a, b in combinations(classes, 2)] for each in classes])

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        margins = self.svc_.decision_function(x[self.columns_].to_numpy())
        if margins.ndim == 1:
            return margins
        votes = np.column_stack([expit(margins * side)[:, side != 0].mean(axis=1) for side in self._sides()])
        return logit(np.clip(votes, 1e-9, 1 - 1e-9))

    def nodes(self) -> list[Node]:
        svc = self.svc_
        margins = [linear(list(self.columns_), *pair) for pair in zip(svc.coef_, svc.intercept_, strict=True)]
        if len(margins) == 1:
            return margins
        votes = (
            [linear([each], [sign]) for each, sign in zip(margins, side, strict=True) if sign] for side in self._sides()
        )
        return [Node(MeanProbability(), each) for each in votes]

    def describe(self) -> str:
        return f"a one-against-one linear SVM (C = {self.cost:g})"
