"""What all our classifiers share."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from RadiomicsHCCLib.models.steps import Node, linear


class Classifier(ClassifierMixin, BaseEstimator):
    """A classifier whose decision function is higher for the positive class, or has a column for each of several."""

    takes_several_classes = False

    def fit(self, x: pd.DataFrame, y: np.ndarray) -> Self:
        raise NotImplementedError

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        raise NotImplementedError

    def nodes(self) -> list[Node]:
        """Return the decision function as steps for a model file, with a node for each of its columns."""
        raise NotImplementedError

    def describe(self) -> str:
        """Return the method in words, for the report's Methods and the model's card."""
        return type(self).__name__


class LinearClassifier(Classifier):
    weights_: pd.Series
    intercept_: float

    def decision_function(self, x: pd.DataFrame) -> np.ndarray:
        return x[self.weights_.index].to_numpy(float) @ self.weights_.to_numpy() + self.intercept_

    def nodes(self) -> list[Node]:
        return [linear(list(self.weights_.index), self.weights_.to_numpy(), self.intercept_)]
