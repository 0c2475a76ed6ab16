"""MaZda's autoregressive model: a pixel as a weighted sum of four earlier neighbours, plus noise."""

import numpy as np

from RadiomicsHCCLib.features.family import Basis, Family, words


def features(slices: np.ndarray) -> dict[str, float]:
    """The weights of the left, upper left, upper and upper right neighbours, and the noise's SD over the region's.

    `slices` holds grey levels, and NaN outside the region.
    """
    centred = np.pad(slices - np.nanmean(slices), ((0, 0), (1, 0), (1, 1)), constant_values=np.nan)
    row, above = centred[:, 1:], centred[:, :-1]
    samples = np.stack([row[..., 1:-1], row[..., :-2], above[..., :-2], above[..., 1:-1], above[..., 2:]], axis=-1)
    samples = samples[np.isfinite(samples).all(axis=-1)]
    pixels, neighbours = samples[:, 0], samples[:, 1:]
    if len(pixels) <= neighbours.shape[1]:
        return dict.fromkeys(AUTOREGRESSIVE.features, np.nan)
    weights = np.linalg.lstsq(neighbours, pixels)[0]
    noise, spread = np.sqrt(np.mean((pixels - neighbours @ weights) ** 2)), np.nanstd(slices)
    return {f"Theta{n}": weight for n, weight in enumerate(weights, 1)} | {"Sigma": noise / spread if spread else 0.0}


AUTOREGRESSIVE = Family(
    "autoregressive", words("Theta1 Theta2 Theta3 Theta4 Sigma"), Basis.SLICES, lambda roi: features(roi.slices)
)
