"""MaZda's Haar sub-band energies, over every block inside the region, so that no grid of blocks has to be chosen."""

import numpy as np

from RadiomicsHCCLib.features.family import Basis, Family, words

_BANDS = words("LL LH HL HH")


def features(slices: np.ndarray) -> dict[str, float]:
    """The mean squared coefficient of LL, LH, HL and HH at two scales. The first letter is for the horizontal.

    `slices` holds grey levels, and NaN outside the region. The filters are orthonormal.
    """
    energies, smooth = {}, slices
    for gap in (1, 2):
        left, right = smooth[:, :, :-gap], smooth[:, :, gap:]
        bands = [
            (half[:, :-gap] + sign * half[:, gap:]) / 2 for half in (left + right, left - right) for sign in (1, -1)
        ]
        smooth = bands[0]
        whole = np.isfinite(smooth)
        for name, band in zip(_BANDS, bands, strict=True):
            energies[f"Energy{name}Scale{gap}"] = float(np.mean(band[whole] ** 2)) if whole.any() else np.nan
    return energies


_NAMES = tuple(f"Energy{band}Scale{scale}" for scale in (1, 2) for band in _BANDS)
HAAR = Family("haar", _NAMES, Basis.SLICES, lambda roi: features(roi.slices))
