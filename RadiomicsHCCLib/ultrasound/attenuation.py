"""Attenuation from how the echoes' spectrum tilts with depth: the slope of the spectral log difference.

Brighter or darker scatterers, like a gain, raise or lower a whole spectrum and leave its slope as it is. Noise does
flatten the slope, and more so where the echoes are dark, so only frequencies well above the noise count.
"""

import numpy as np
from scipy import ndimage

_ABOVE_NOISE_DB = 13.0
_BELOW_PEAK_DB = 30.0  # Lower down, a gate's spectrum holds mostly what leaks from its peak.
_NOISE_QUANTILE = 0.25
_FEWEST_FREQUENCIES = 3


def log_differences(spectra: np.ndarray, band: slice, apart: int) -> np.ndarray:
    """The loss in dB from each gate to the one `apart` deeper. `spectra` are powers by line, gate and frequency."""
    levels = 10 * np.log10(np.maximum(spectra[..., band], 1e-300))
    return levels[:, :-apart] - levels[:, apart:]


def slopes_db_per_mhz(
    differences: np.ndarray, spectra: np.ndarray, frequencies_mhz: np.ndarray, band: slice, apart: int, lines: int
) -> np.ndarray:
    """The slope of the differences, averaged over `lines` lines and `apart` gates either way. NaN in weak echoes."""
    averaged = ndimage.uniform_filter1d(spectra, max(lines // 3, 1), axis=0, mode="reflect")
    noise = np.quantile(averaged, _NOISE_QUANTILE, axis=-1, keepdims=True)
    floor = np.maximum(
        noise * 10 ** (_ABOVE_NOISE_DB / 10), averaged.max(axis=-1, keepdims=True) / 10 ** (_BELOW_PEAK_DB / 10)
    )
    clear = (averaged[..., band] > floor) & (spectra[..., band] > 0)
    weights = clear[:, :-apart] & clear[:, apart:]
    counts = weights.sum(axis=-1)
    usable = counts >= max(_FEWEST_FREQUENCIES, weights.shape[-1] / 2)
    in_band = frequencies_mhz[band]
    offsets = (in_band - (weights @ in_band / np.maximum(counts, 1))[..., None]) * weights * usable[..., None]

    def smoothed(values: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter(values, (min(lines, len(values)), 2 * apart + 1), mode="reflect")

    covariance, variance = smoothed((offsets * differences).sum(axis=-1)), smoothed((offsets**2).sum(axis=-1))
    known = usable & (smoothed(usable.astype(float)) > 0.5)
    return np.divide(covariance, variance, out=np.full(known.shape, np.nan), where=known)
