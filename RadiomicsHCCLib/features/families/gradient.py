"""MaZda's absolute gradient: central differences, at the pixels whose four neighbours are in the region."""

import numpy as np

from RadiomicsHCCLib.features.family import Basis, Family, words


def features(slices: np.ndarray) -> dict[str, float]:
    """`slices` holds grey levels, and NaN outside the region. A difference spans two pixels and is not halved."""
    from RadiomicsHCCLib.features.kernels.first_order import statistics

    down, across = slices[:, 2:, 1:-1] - slices[:, :-2, 1:-1], slices[:, 1:-1, 2:] - slices[:, 1:-1, :-2]
    magnitudes = np.hypot(down, across)[np.isfinite(down + across + slices[:, 1:-1, 1:-1])]
    if not magnitudes.size:
        return dict.fromkeys(GRADIENT.features, np.nan)
    found = statistics(magnitudes, np.empty(0))._asdict() | {"NonZeroShare": float(np.mean(magnitudes > 0))}
    return {name: found[name] for name in GRADIENT.features}


GRADIENT = Family(
    "gradient",
    words("Mean Variance Skewness ExcessKurtosis NonZeroShare"),
    Basis.SLICES,
    lambda roi: features(roi.slices),
)
