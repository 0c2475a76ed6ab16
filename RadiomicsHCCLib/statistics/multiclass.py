"""How well calls among several classes match the truth."""

from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.statistics.accuracy import Accuracy, accuracy
from RadiomicsHCCLib.statistics.agreement import cross_table, kappa
from RadiomicsHCCLib.statistics.estimates import Estimate, bootstrap, proportion


@dataclass(frozen=True)
class Multiclass:
    confusion: np.ndarray  # a row for each true class
    accuracy: Estimate
    balanced_accuracy: Estimate
    macro_f1: Estimate
    kappa: Estimate
    each_class: list[Accuracy]  # against the rest


def multiclass(truth: np.ndarray, calls: np.ndarray, classes: int, patients: np.ndarray) -> Multiclass:
    def table(rows: np.ndarray) -> np.ndarray:
        return cross_table(truth[rows], calls[rows], classes)

    def mean_over_classes(rows: np.ndarray, f1: bool) -> float:
        counts = table(rows)
        present, totals = counts.sum(axis=1) > 0, counts.sum(axis=1)
        return float(np.mean((counts.diagonal() / ((totals + counts.sum(axis=0)) / 2 if f1 else totals))[present]))

    return Multiclass(
        table(np.arange(len(truth))),
        proportion(truth == calls, patients),
        bootstrap(lambda rows: mean_over_classes(rows, f1=False), patients),
        bootstrap(lambda rows: mean_over_classes(rows, f1=True), patients),
        kappa(truth, calls, classes, patients),
        [accuracy(truth == each, calls == each, patients) for each in range(classes)],
    )
