"""How often a yes-or-no call is right, and whether two tests on the same lesions differ."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.stats.contingency_tables import mcnemar

from RadiomicsHCCLib.statistics.estimates import Estimate, patient_sums, proportion

_EXACT_BELOW = 25


@dataclass(frozen=True)
class Accuracy:
    tp: int
    fn: int
    fp: int
    tn: int
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate

    @property
    def f1(self) -> float:
        return 2 * self.tp / (2 * self.tp + self.fp + self.fn) if self.tp + self.fp + self.fn else math.nan

    @property
    def mcc(self) -> float:
        margins = (self.tp + self.fp) * (self.tp + self.fn) * (self.tn + self.fp) * (self.tn + self.fn)
        return (self.tp * self.tn - self.fp * self.fn) / math.sqrt(margins) if margins else math.nan


def accuracy(truth: np.ndarray, calls: np.ndarray, patients: np.ndarray) -> Accuracy:
    right = truth == calls
    tp, fn, fp, tn = (int(np.sum(a & b)) for a in (truth, ~truth) for b in (calls, ~calls))
    among = (truth, ~truth, calls, ~calls, np.ones_like(truth))
    return Accuracy(tp, fn, fp, tn, *(proportion(right[rows], patients[rows]) for rows in among))


@dataclass(frozen=True)
class McNemar:
    p: float
    statistic: float = math.nan  # chi-squared with continuity correction, if the test was not exact


def mcnemar_test(first: np.ndarray, second: np.ndarray, patients: np.ndarray) -> McNemar:
    """Test whether two paired proportions differ, by McNemar's test. It is exact below 25 discordant patients.

    A patient counts once, by the net difference over their rows (as in Obuchowski, Stat Med 1998;17:1495).
    """
    if not len(first):
        return McNemar(math.nan)
    differences = patient_sums(first.astype(int) - second, patients).astype(int)
    sizes, total = np.abs(differences[differences != 0]), abs(int(differences.sum()))
    exact = len(sizes) < _EXACT_BELOW
    if sizes.max(initial=1) == 1:
        result = mcnemar([[0, np.sum(differences > 0)], [np.sum(differences < 0), 0]], exact=exact)
        return McNemar(float(result.pvalue) if total else 1.0, math.nan if exact else float(result.statistic))
    if exact:
        chances = np.ones(1)  # of each total, if every patient's difference could as well have had the other sign
        for size in sizes:
            chances = np.convolve(chances, [0.5, *np.zeros(2 * size - 1), 0.5])
        return McNemar(float(chances[np.abs(np.arange(len(chances)) - sizes.sum()) >= total].sum()))
    statistic = max(total - sizes.mean(), 0) ** 2 / np.sum(sizes**2)
    return McNemar(float(stats.chi2.sf(statistic, 1)), float(statistic))


def predictive_value_p(truth: np.ndarray, first: np.ndarray, second: np.ndarray, patients: np.ndarray) -> float:
    """Whether two tests' calls are right equally often: the score test of Leisenring et al., Biometrics 2000;56:345."""
    if not first.any() or not second.any():
        return math.nan
    rows = np.concatenate([np.flatnonzero(first), np.flatnonzero(second)])
    is_second = np.arange(len(rows)) >= first.sum()
    scores = patient_sums((is_second - is_second.mean()) * (truth[rows] - truth[rows].mean()), patients[rows])
    variance = np.sum(scores**2)
    return float(stats.chi2.sf(scores.sum() ** 2 / variance, 1)) if variance > 1e-12 else 1.0
