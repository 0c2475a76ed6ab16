"""MaZda's Haar sub-band energies, over every block inside the region, so that no grid of blocks has to be chosen."""

import numpy as np


def features(slices: np.ndarray) -> np.ndarray:
    """The mean squared coefficient of LL, LH, HL and HH at two scales. The first letter is for the horizontal.

    `slices` holds grey levels, and NaN outside the region. The filters are orthonormal.
    """
    energies, smooth = [], slices
    for gap in (1, 2):
        left, right = smooth[:, :, :-gap], smooth[:, :, gap:]
        bands = [
            (half[:, :-gap] + sign * half[:, gap:]) / 2 for half in (left + right, left - right) for sign in (1, -1)
        ]
        smooth = bands[0]
        whole = np.isfinite(smooth)
        energies += [np.mean(band[whole] ** 2) if whole.any() else np.nan for band in bands]
    return np.array(energies)
