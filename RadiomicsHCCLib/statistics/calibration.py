"""Calibration of predicted probabilities, and their net benefit for decision curves."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from RadiomicsHCCLib.statistics.estimates import Estimate, proportion, weighted_bootstrap
from RadiomicsHCCLib.statistics.logistic import weights_with_intervals

THRESHOLDS = np.arange(1, 100) / 100


@dataclass(frozen=True)
class Calibration:
    brier: Estimate
    slope: Estimate  # 1 at best; less if the probabilities are too extreme
    observed_to_expected: Estimate  # 1 at best
    deviance: float  # for one row
    deviance_ratio: float  # the share of a constant's deviance that is explained
    groups: list[tuple[float, Estimate]]  # by rising probability: its mean, and the share that was positive


def calibration(truth: np.ndarray, probabilities: np.ndarray, patients: np.ndarray) -> Calibration:
    bounded = np.clip(probabilities, 1e-6, 1 - 1e-6)
    edges = np.quantile(probabilities, np.linspace(0, 1, int(np.clip(len(truth) // 20, 3, 10)) + 1)[1:-1])
    group = np.searchsorted(edges, probabilities)
    return Calibration(
        weighted_bootstrap(lambda samples: samples @ (probabilities - truth) ** 2 / samples.sum(axis=1), patients),
        weights_with_intervals(logit(bounded)[:, None], truth, patients)[1].estimate,
        weighted_bootstrap(lambda samples: samples @ truth / (samples @ probabilities), patients),
        deviance(truth, bounded),
        1 - deviance(truth, bounded) / deviance(truth, np.full(len(truth), truth.mean())),
        [
            (float(probabilities[group == each].mean()), proportion(truth[group == each], patients[group == each]))
            for each in np.unique(group)
        ],
    )


def deviance(truth: np.ndarray, probabilities: np.ndarray) -> float:
    return float(-2 * np.mean(np.log(np.clip(np.where(truth, probabilities, 1 - probabilities), 1e-12, 1))))


def net_benefit(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Return the net benefit at each threshold probability (Vickers and Elkin, Med Decis Making 2006;26:565)."""
    acted = probabilities >= THRESHOLDS[:, None]
    return (acted & truth).mean(axis=1) - (acted & ~truth).mean(axis=1) * THRESHOLDS / (1 - THRESHOLDS)
