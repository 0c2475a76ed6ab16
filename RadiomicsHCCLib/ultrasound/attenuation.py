"""Attenuation from how the echoes' spectrum tilts with depth: the slope of the spectral log difference.

Brighter or darker scatterers, like a gain, raise or lower a whole spectrum and leave its slope as it is. Noise does
flatten the slope, and more so where the echoes are dark, so only frequencies well above the noise count.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

_ABOVE_NOISE_DB = 13.0
_BELOW_PEAK_DB = 30.0  # Lower down, a gate's spectrum holds mostly what leaks from its peak.
_NOISE_QUANTILE = 0.25
_FEWEST_FREQUENCIES = 3
_STRIPS = 6


def log_differences(spectra: np.ndarray, band: slice, apart: int) -> np.ndarray:
    """The loss in dB from each gate to the one `apart` deeper. `spectra` are powers by line, gate and frequency."""
    levels = 10 * np.log10(np.maximum(spectra[..., band], 1e-300))
    return levels[:, :-apart] - levels[:, apart:]


def slopes_db_per_mhz(
    differences: np.ndarray, spectra: np.ndarray, frequencies_mhz: np.ndarray, band: slice, apart: int, lines: int
) -> np.ndarray:
    """The slope of each difference, or NaN where its echoes are weak. Their strength is judged over `lines` lines."""
    averaged = ndimage.uniform_filter1d(spectra, lines, axis=0, mode="reflect")
    noise = np.quantile(averaged, _NOISE_QUANTILE, axis=-1, keepdims=True)
    floor = np.maximum(
        noise * 10 ** (_ABOVE_NOISE_DB / 10), averaged.max(axis=-1, keepdims=True) / 10 ** (_BELOW_PEAK_DB / 10)
    )
    clear = (averaged[..., band] > floor) & (spectra[..., band] > 0)
    weights = clear[:, :-apart] & clear[:, apart:]
    counts = weights.sum(axis=-1)
    usable = counts >= max(_FEWEST_FREQUENCIES, weights.shape[-1] / 2)
    in_band = frequencies_mhz[band]
    offsets = (in_band - (weights @ in_band / np.maximum(counts, 1))[..., None]) * weights
    covariance, variance = (offsets * differences).sum(axis=-1), (offsets**2).sum(axis=-1)
    return np.divide(covariance, variance, out=np.full(usable.shape, np.nan), where=usable)


@dataclass(frozen=True)
class Attenuation:
    """One estimate in dB/cm/MHz for each frame, line and pair of gates. Speckle scatters them widely."""

    estimates: np.ndarray  # NaN where the echoes are weak
    gates: np.ndarray  # the samples at the middles of each pair's upper gates, and of its lower ones
    window: tuple[int, int]  # the lines and pairs that a value of the map averages

    def smoothed(self, frame: int) -> np.ndarray:
        known = ~np.isnan(self.estimates[frame])
        total, share = (
            ndimage.uniform_filter(each, self.window, mode="reflect")
            for each in (np.nan_to_num(self.estimates[frame]), known.astype(float))
        )
        return np.divide(total, share, out=np.full(known.shape, np.nan), where=known & (share > 0.5))

    def within(self, region: np.ndarray) -> tuple[float, float] | None:
        """The mean of the pairs that lie in the region, and its standard error. None if they are few."""
        upper, lower = self.gates
        estimates = self.estimates[region[..., upper] & region[..., lower]]
        known = estimates[~np.isnan(estimates)]
        if known.size < max(estimates.size / 2, math.prod(self.window) / 4, _STRIPS):
            return None
        # Gates of one line share their speckle, so only strips of lines are independent.
        strips = [strip.mean() for strip in np.array_split(known, _STRIPS)]
        return float(known.mean()), float(np.std(strips, ddof=1) / math.sqrt(_STRIPS))
