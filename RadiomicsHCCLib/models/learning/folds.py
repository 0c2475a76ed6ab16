"""Stratified folds of whole patients."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # Slicer's own process loads this file with the recipes
    import pandas as pd

Split = tuple[np.ndarray, np.ndarray]
"""The training rows and the test rows."""


def stratified_group_folds(
    labels: np.ndarray, patients: np.ndarray, folds: int, seed: int | list[int] = 0
) -> np.ndarray:
    """Return each row's fold, from 0. A patient's rows stay together, and the classes are spread evenly.

    Unlike scikit-learn's StratifiedGroupKFold, this gives every fold both of two classes whenever that is possible.
    """
    _, owner = np.unique(patients, return_inverse=True)
    has = np.zeros((owner.max() + 1, labels.max() + 1), bool)
    has[owner, labels] = True
    mean_class = has @ np.arange(has.shape[1]) / has.sum(axis=1)  # patients with both lie between the others
    order = np.lexsort((np.random.default_rng(seed).random(len(has)), *has.T, mean_class))
    return (np.argsort(order) % folds)[owner]


def splits(fold_of_row: np.ndarray) -> Iterator[Split]:
    for fold in np.unique(fold_of_row):
        yield np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)


def patients_by_class(labels: np.ndarray, patients: np.ndarray) -> list[int]:
    return [len(np.unique(patients[labels == each])) for each in range(labels.max() + 1)]


def inner_splits(x: "pd.DataFrame", y: np.ndarray, folds: int) -> list[Split]:
    """Return the splits for tuning inside a fit: `folds` of them, or fewer if a class has too few patients."""
    patients = x.index.to_numpy()
    return list(splits(stratified_group_folds(y, patients, max(min(folds, *patients_by_class(y, patients)), 2))))


def targets(y: np.ndarray) -> list[np.ndarray]:
    """Return the truth for each column of a decision function: the positive class, or each of several classes."""
    return [y == each for each in range(int(y.max() == 1), y.max() + 1)]
