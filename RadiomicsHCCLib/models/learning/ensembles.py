"""Classifiers that are not linear in their features, and the mean of several."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier

from RadiomicsHCCLib.models.learning.classifier import Classifier
from RadiomicsHCCLib.models.steps import Forest, Neighbours, Node, linear


class NearestNeighbours(Classifier):
    """k-nearest neighbours. scikit-learn's own breaks ties by a rule that a model file could not repeat."""

    def __init__(self, count: int = 10) -> None:
        self.count = count

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        self.columns_ = x.columns
        rows = tuple(map(tuple, x.to_numpy().tolist()))
        self.neighbours_ = Neighbours(rows, tuple((y == 1).tolist()), max(min(self.count, len(x) // 3), 1))
        return self

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        return self.neighbours_(x[self.columns_].to_numpy())

    def nodes(self) -> list[Node]:
        return [Node(self.neighbours_, list(self.columns_))]

    def describe(self) -> str:
        return f"up to {self.count} nearest neighbours"


class ExtraTrees(Classifier):
    def __init__(self, trees: int = 200, smallest_leaf: int = 2) -> None:
        self.trees, self.smallest_leaf = trees, smallest_leaf

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        forest = ExtraTreesClassifier(self.trees, min_samples_leaf=self.smallest_leaf, random_state=0)
        self.columns_, self.forest_ = x.columns, forest.fit(x.to_numpy(), y)
        importances = np.sum([tree.tree_.compute_feature_importances() for tree in forest.estimators_], axis=0)
        self.weights_ = pd.Series(importances, x.columns)[importances > 0]
        return self

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        return self.forest_.predict_proba(x[self.columns_].to_numpy())[:, 1]

    def nodes(self) -> list[Node]:
        trees = [each.tree_ for each in self.forest_.estimators_]
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        offsets = np.repeat(roots, [tree.node_count for tree in trees])
        feature, threshold, shares, left, right = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "value", "children_left", "children_right")
        )
        inner, used = feature >= 0, np.unique(feature[feature >= 0])
        if not inner.any():
            return [linear([], [], shares[:, 0, 1].mean())]
        forest = Forest(
            tuple(roots.tolist()),
            argument=tuple(np.where(inner, np.searchsorted(used, feature), -1).tolist()),
            value=tuple(np.where(inner, threshold, shares[:, 0, 1]).tolist()),
            left=tuple(np.where(inner, left + offsets, -1).tolist()),
            right=tuple(np.where(inner, right + offsets, -1).tolist()),
        )
        return [Node(forest, list(self.columns_[used]))]

    def describe(self) -> str:
        return f"{self.trees} extremely randomized trees"


class Mean(Classifier):
    """Averages its members' scores, each divided by its standard deviation on the training rows."""

    def __init__(self, members: Sequence[Classifier]) -> None:
        self.members = members

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        self.members_ = [clone(member).fit(x, y) for member in self.members]
        spreads = np.array([member.decision_function(x).std() for member in self.members_])
        self.shares_ = np.where(spreads > 1e-9, 1 / np.maximum(spreads, 1e-9), 0) / len(spreads)
        sizes = [member.weights_.abs() for member in self.members_ if hasattr(member, "weights_")]
        self.weights_ = pd.concat([size / np.linalg.norm(size) for size in sizes], axis=1).sum(axis=1)
        return self

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        return np.column_stack([member.decision_function(x) for member in self.members_]) @ self.shares_

    def nodes(self) -> list[Node]:
        return [linear([member.nodes()[0] for member in self.members_], self.shares_)]

    def describe(self) -> str:
        return f"the mean of the standardized scores of {'; '.join(member.describe() for member in self.members)}"
