"""A value with its 95% interval, and the ways of getting one that several statistics share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

Z = float(stats.norm.ppf(0.975))
RESAMPLES = 1000


@dataclass(frozen=True)
class Estimate:
    """A value with the ends of its 95% confidence interval. Each is NaN where it is not defined."""

    value: float = math.nan
    low: float = math.nan
    high: float = math.nan


def numbered(patients: np.ndarray) -> np.ndarray:
    return np.unique(patients, return_inverse=True)[1]


def is_clustered(patients: np.ndarray) -> bool:
    return len(np.unique(patients)) < len(patients)


def patient_sums(values: np.ndarray, patients: np.ndarray) -> np.ndarray:
    return np.bincount(numbered(patients), values)


def proportion(hits: np.ndarray, patients: np.ndarray) -> Estimate:
    """Clopper and Pearson's interval, on the effective sample size where a patient has several rows."""
    if not len(hits):
        return Estimate()
    share, size = float(np.mean(hits)), float(len(hits))
    if is_clustered(patients):
        residuals = patient_sums(hits - share, patients)
        count = len(residuals)
        variance = count / max(count - 1, 1) * np.sum(residuals**2) / size**2
        size = float(np.clip(share * (1 - share) / variance, count, size)) if variance > 1e-15 else count
    low, high = proportion_confint(share * size, size, method="beta")
    return Estimate(share, float(low), float(high))


def bootstrap(statistic: Callable[[np.ndarray], float], patients: np.ndarray) -> Estimate:
    """A percentile interval over whole patients. `statistic` takes the rows of a sample, and may give NaN."""
    rows = np.arange(len(patients))
    return weighted_bootstrap(
        lambda samples: np.array([statistic(np.repeat(rows, each)) for each in samples]), patients
    )


def weighted_bootstrap(statistic: Callable[[np.ndarray], np.ndarray], patients: np.ndarray) -> Estimate:
    """A faster `bootstrap`: `statistic` takes many samples at once, each as the number of times it holds every row."""
    patients = numbered(patients)
    count, random = patients.max() + 1, np.random.default_rng(0)
    draws = (random.multinomial(count, np.full(count, 1 / count), RESAMPLES // 10) for _ in range(10))
    with np.errstate(all="ignore"):
        value = float(statistic(np.ones((1, len(patients)), int))[0])
        values = np.concatenate([statistic(times[:, patients]) for times in draws])
    values = values[np.isfinite(values)]
    if len(values) < RESAMPLES / 2 or np.ptp(values) < 1e-12:  # no spread shows only that the sample is small
        return Estimate(value)
    low, high = np.quantile(values, (0.025, 0.975))
    return Estimate(value, float(low), float(high))


def corrected_resampled_t(values: np.ndarray, folds: int) -> tuple[Estimate, float]:
    """The mean over repeated folds, and its p-value against 0.

    Folds share training data, so their plain standard error is too small. This is Nadeau and Bengio's corrected
    resampled t (Machine Learning 2003;52:239), which takes in the variance of refitting.
    """
    values = values[np.isfinite(values)]
    mean, error = float(values.mean()), math.sqrt((1 / len(values) + 1 / (folds - 1)) * values.var(ddof=1))
    t = stats.t(len(values) - 1)
    reach = float(t.ppf(0.975)) * error
    p = float(2 * t.sf(abs(mean) / error)) if error > 1e-12 else 1.0 if abs(mean) < 1e-12 else math.nan
    return Estimate(mean, mean - reach, mean + reach), p


def bonferroni(p_values: Sequence[float]) -> list[float]:
    """Return Bonferroni-corrected p-values. A NaN stays NaN, and does not count as a test."""
    adjusted = np.array(p_values, float)
    made = np.isfinite(adjusted)
    if made.any():
        adjusted[made] = multipletests(adjusted[made], method="bonferroni")[1]
    return adjusted.tolist()
