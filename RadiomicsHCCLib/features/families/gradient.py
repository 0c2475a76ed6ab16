"""MaZda's absolute gradient: central differences, at the pixels whose four neighbours are in the region."""

import numpy as np

from RadiomicsHCCLib.features.families.first_order import moments


def features(slices: np.ndarray) -> np.ndarray:
    """`slices` holds grey levels, and NaN outside the region. A difference spans two pixels and is not halved."""
    down, across = slices[:, 2:, 1:-1] - slices[:, :-2, 1:-1], slices[:, 1:-1, 2:] - slices[:, 1:-1, :-2]
    magnitudes = np.hypot(down, across)[np.isfinite(down + across + slices[:, 1:-1, 1:-1])]
    if not magnitudes.size:
        return np.full(5, np.nan)
    mean, variance, skewness, kurtosis = moments(magnitudes)
    return np.array([mean, variance, skewness, kurtosis - 3 if variance else 0.0, np.mean(magnitudes > 0)])
