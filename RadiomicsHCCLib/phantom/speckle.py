"""Simulated RF: random scatterers, a Gaussian pulse, and attenuation that rises in step with frequency."""

from pathlib import Path

import numpy as np
import scipy  # which loads scipy.signal, in half a second, only once it is used
from scipy import fft, ndimage

from RadiomicsHCCLib.storage import replacing
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition, Rf
from RadiomicsHCCLib.ultrasound.scan_conversion import Geometry, outline_through

CURVED_PROBE = Acquisition(sampling_mhz=20.0, line_spacing_mm=0.45, probe_radius_mm=50.0, centre_mhz=3.5)
_BLOCK, _PADDED = 32, 128  # samples; within a block, attenuation is taken as even


def simulate(
    attenuation: np.ndarray,
    acquisition: Acquisition,
    rng: np.random.Generator,
    strength: np.ndarray | float = 1.0,
    bandwidth: float = 0.6,
) -> Rf:
    """`attenuation` is in dB/cm/MHz, by line and sample. `bandwidth` is at −6 dB, over the centre frequency."""
    sampling_mhz, centre_mhz = acquisition.needed("sampling_mhz", "centre_mhz")
    (lines, samples), hop = attenuation.shape, _BLOCK // 2
    sample_cm = Rf(attenuation[None], acquisition).sample_mm / 10
    scatterers = ndimage.gaussian_filter1d(rng.standard_normal(attenuation.shape), 0.6, axis=0) * strength
    round_trip = 2 * sample_cm * np.cumsum(attenuation, axis=1)
    frequencies = fft.rfftfreq(_PADDED, 1 / sampling_mhz)
    pulse = 0.5 ** ((2 * (frequencies - centre_mhz) / (bandwidth * centre_mhz)) ** 2)
    padded, echoes = np.pad(scatterers, ((0, 0), (hop, _BLOCK))), np.zeros((lines, samples + 2 * _PADDED))
    margin, window = (_PADDED - _BLOCK) // 2, scipy.signal.windows.hann(_BLOCK, sym=False)
    for start in range(0, samples + hop, hop):
        block = np.pad(padded[:, start : start + _BLOCK] * window, ((0, 0), (margin, margin)))
        loss_db = round_trip[:, min(start, samples - 1), None] * frequencies
        echoes[:, start : start + _PADDED] += fft.irfft(fft.rfft(block) * pulse * 10 ** (-loss_db / 20))
    return Rf(1000 * echoes[None, :, hop + margin : hop + margin + samples], acquisition, synthetic=True)


def liver_with_lesion(invades: bool, rng: np.random.Generator) -> tuple[Rf, np.ndarray]:
    """A lesion that attenuates more if it invades, and the four points on its edge."""
    blank = Rf(np.zeros((1, 112, 2304)), CURVED_PROBE)
    centre, (across, down) = (rng.uniform(-8, 8), rng.uniform(42, 56)), rng.uniform(12, 18, 2)
    points = np.add(centre, [(-across, 0), (0, -down), (across, 0), (0, down)])
    inside = Geometry.of(blank).region(outline_through(points.tolist()))
    attenuation = np.where(inside, rng.normal(0.95 if invades else 0.5, 0.1), rng.normal(0.5, 0.04))
    return simulate(attenuation, CURVED_PROBE, rng, np.where(inside, rng.uniform(0.45, 0.75), 1)), points


def save(rf: Rf, path: Path) -> None:
    recorded = {name: value for name, value in vars(rf.acquisition).items() if value is not None}
    with replacing(path) as scratch:
        np.savez(scratch, rf=rf.samples[0].T.astype(np.float32), synthetic=True, **recorded)
