"""B-mode, the three maps of Dong et al. 2019, and the attenuation.

The maps are direct energy attenuation (DEA), the standard deviation of the spectrum difference (SDSD) and the omega of
the Nakagami distribution (OND). The paper's appendix is lost, so their definitions are ours. Echogenicity moves DEA as
much as attenuation does, so it is a feature, and has no unit of attenuation.
"""

import re
from dataclasses import dataclass

import numpy as np
import scipy  # which loads scipy.signal, in half a second, only once it is used
from scipy import fft, ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.acquisition import Rf
from RadiomicsHCCLib.ultrasound.attenuation import Attenuation, log_differences, slopes_db_per_mhz

DYNAMIC_RANGE_DB = 60.0
USABLE_DB = 12.0
FEATURE_MAPS = ("dea", "sdsd", "ond")
ATTENUATION = "attenuation"
UNITS = {"dea": "arbitrary units", "sdsd": "dB", "ond": "amplitude²", ATTENUATION: "dB/cm/MHz"}
_SMOOTHED_WIDTHS = 3  # Speckle moves a spectrum's slope far more than its level.
_QUIETEST = 1e-14  # of the greatest power


@dataclass(frozen=True)
class Length:
    value: float
    in_wavelengths: bool = True

    @classmethod
    def parse(cls, text: str) -> "Length":
        found = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*(mm|wl|λ)\s*", text.lower())
        if not found or not float(found[1]):
            raise InputError(f"'{text}' is not a window size. Write it as 4mm, or in wavelengths as 10wl.")
        return cls(float(found[1]), found[2] != "mm")

    def mm(self, wavelength_mm: float) -> float:
        return self.value * (wavelength_mm if self.in_wavelengths else 1)


@dataclass(frozen=True)
class MapSettings:
    gate: Length = Length(10.0)  # along a line
    width: Length = Length(10.0)  # across lines
    separation: Length = Length(16.0)  # of the two gates' centres


@dataclass(frozen=True)
class Reference:
    """A uniform phantom, scanned with the same settings."""

    rf: Rf
    attenuation: float  # dB/cm/MHz


@dataclass(frozen=True)
class Maps:
    values: dict[str, np.ndarray]  # bmode and those of UNITS, shaped like the RF
    measured: slice  # the depths whose gates fit; beyond, DEA and SDSD repeat the nearest, and attenuation is NaN
    wavelength_mm: float
    attenuation: Attenuation


def envelope(lines: np.ndarray) -> np.ndarray:
    samples = lines.shape[-1]
    return np.abs(scipy.signal.hilbert(lines, fft.next_fast_len(samples + samples // 8))[..., :samples])


def b_mode(rf: Rf, frame: int) -> np.ndarray:
    """The B-mode picture of a frame, in dB below its brightest sample, with the scanner's gain left in."""
    lines = rf.samples[frame].astype(np.float32)
    amplitudes = envelope(lines - lines.mean(axis=1, keepdims=True))
    return 20 * np.log10(np.maximum(amplitudes / (amplitudes.max() or 1), 10 ** (-DYNAMIC_RANGE_DB / 20)))


def parameter_maps(rf: Rf, settings: MapSettings, reference: Reference | None = None) -> Maps:
    gates = _Gates(rf, settings)
    scanner = gates.of_reference(reference) if reference else None
    values = {name: np.empty(rf.samples.shape, np.float32) for name in ("bmode", *UNITS)}
    attenuation = gates.no_attenuation_yet()
    for frame in range(len(rf.samples)):
        lines = rf.as_received(frame)
        spectra = gates.spectra(lines)
        loss, centre_mhz, difference = gates.compare(gates.averaged(spectra))
        omega = gates.omega(lines)
        if scanner:
            loss, difference, omega = loss - scanner.loss, difference - scanner.difference, omega / scanner.omega
        values["bmode"][frame], values["ond"][frame] = b_mode(rf, frame), omega
        values["dea"][frame] = gates.on_every_sample(loss / (gates.round_trip_cm * centre_mhz))
        attenuation.estimates[frame] = gates.attenuation(spectra, scanner.log_differences if scanner else 0.0)
        values[ATTENUATION][frame] = gates.on_every_sample(attenuation.smoothed(frame))
        values["sdsd"][frame] = gates.on_every_sample(difference.std(axis=-1))
    values[ATTENUATION][..., : gates.measured.start] = values[ATTENUATION][..., gates.measured.stop :] = np.nan
    return Maps(values, gates.measured, gates.wavelength_mm, attenuation)


@dataclass(frozen=True)
class _ScannerResponse:
    """What the scanner itself adds at each depth."""

    loss: np.ndarray
    difference: np.ndarray
    omega: np.ndarray
    log_differences: np.ndarray


class _Gates:
    """Hann-windowed gates, four to a gate's length."""

    def __init__(self, rf: Rf, settings: MapSettings) -> None:
        self._rf, (lines, samples) = rf, rf.samples.shape[1:]
        (sampling_mhz,), middle = rf.acquisition.needed("sampling_mhz"), rf.as_received(len(rf.samples) // 2)
        self.wavelength_mm = (
            2 * rf.sample_mm * sampling_mhz / (rf.acquisition.centre_mhz or _centre_mhz(middle, sampling_mhz))
        )
        self.length = round(settings.gate.mm(self.wavelength_mm) / rf.sample_mm)
        self._hop = max(self.length // 4, 1)
        self._apart = max(round(settings.separation.mm(self.wavelength_mm) / rf.sample_mm / self._hop), 1)
        self._lines = min(2 * round(settings.width.mm(self.wavelength_mm) / rf.line_mm / 2) + 1, lines)
        pairs = (samples - self.length) // self._hop + 1 - self._apart
        if settings.gate.mm(self.wavelength_mm) < 3 * self.wavelength_mm or pairs < 2:
            raise InputError(
                f"A gate must be at least 3 wavelengths ({3 * self.wavelength_mm:.2f} mm), and two gates with their "
                f"separation must fit into the lines' {samples * rf.sample_mm:.1f} mm. Change the window sizes."
            )
        self.middles = (self.length - 1) / 2 + self._hop * (np.arange(pairs) + self._apart / 2)
        self.measured = slice(int(self.middles[0]), int(self.middles[-1]) + 1)
        self.round_trip_cm = 2 * self._apart * self._hop * rf.sample_mm / 10
        self.frequencies_mhz = fft.rfftfreq(fft.next_fast_len(self.length, real=True), 1 / sampling_mhz)
        self.band, self._passed = _around_peak(_typical(self.spectra(middle)), USABLE_DB, 2.5 * USABLE_DB)

    def spectra(self, lines: np.ndarray) -> np.ndarray:
        """The power spectra, by line, gate and frequency."""
        gates = np.lib.stride_tricks.sliding_window_view(lines, self.length, axis=1)[:, :: self._hop]
        gates = (gates - gates.mean(axis=-1, keepdims=True)) * scipy.signal.windows.hann(self.length, sym=False)
        return np.abs(fft.rfft(gates, fft.next_fast_len(self.length, real=True))) ** 2

    def averaged(self, spectra: np.ndarray) -> np.ndarray:
        return ndimage.uniform_filter1d(spectra, self._lines, axis=0, mode="reflect")

    def compare(self, spectra: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From each gate to the deeper one: the loss in dB, their centre frequency, and the loss by frequency."""
        spectra = np.maximum(spectra, _QUIETEST * spectra.max() + 1e-300)
        energy = spectra[..., self._passed].sum(axis=-1)
        centre_mhz = spectra[..., self._passed] @ self.frequencies_mhz[self._passed] / energy
        levels, above, below = 10 * np.log10(spectra[..., self.band]), slice(-self._apart), slice(self._apart, None)
        loss = 10 * np.log10(energy[:, above] / energy[:, below])
        return loss, (centre_mhz[:, above] + centre_mhz[:, below]) / 2, levels[:, above] - levels[:, below]

    def log_differences(self, spectra: np.ndarray) -> np.ndarray:
        return log_differences(spectra, self.band, self._apart)

    def attenuation(self, spectra: np.ndarray, scanners_own: np.ndarray | float) -> np.ndarray:
        """The attenuation in dB/cm/MHz, by line and pair of gates."""
        differences = self.log_differences(spectra) - scanners_own
        slopes = slopes_db_per_mhz(differences, spectra, self.frequencies_mhz, self.band, self._apart, self._lines)
        return slopes / self.round_trip_cm

    def no_attenuation_yet(self) -> Attenuation:
        frames, lines, _ = self._rf.samples.shape
        centres = np.rint(self.middles + self._hop * self._apart * np.array([[-0.5], [0.5]])).astype(int)
        window = min(_SMOOTHED_WIDTHS * self._lines, lines), 2 * self._apart + 1
        return Attenuation(np.full((frames, lines, len(self.middles)), np.nan), centres, window)

    def omega(self, lines: np.ndarray) -> np.ndarray:
        return np.maximum(
            ndimage.uniform_filter(envelope(lines) ** 2, (self._lines, self.length | 1), mode="reflect"), 0
        )

    def on_every_sample(self, values: np.ndarray) -> np.ndarray:
        at = np.interp(np.arange(self._rf.samples.shape[2]), self.middles, np.arange(len(self.middles)))
        first = np.minimum(at.astype(int), len(self.middles) - 2)
        return values[:, first] + (at - first) * (values[:, first + 1] - values[:, first])

    def of_reference(self, reference: Reference) -> _ScannerResponse:
        own, other = self._rf, reference.rf
        if other.samples.shape[2] != own.samples.shape[2] or not np.allclose(
            own.depths_mm, other.depths_mm, atol=own.sample_mm
        ):
            raise InputError("The reference phantom must be scanned with the same depth and sampling rate.")
        if not 0 <= reference.attenuation <= 3:
            raise InputError(f"A phantom's attenuation of {reference.attenuation:g} dB/cm/MHz is not plausible.")
        frames = range(len(other.samples))
        spectra = np.mean([self.spectra(other.as_received(frame)).mean(axis=0) for frame in frames], axis=0)
        loss, centre_mhz, difference = self.compare(spectra[None])
        its_own = reference.attenuation * self.round_trip_cm
        omega = np.mean([self.omega(other.as_received(frame)).mean(axis=0) for frame in frames], axis=0)
        by_frame = [self.log_differences(self.spectra(other.as_received(frame))).mean(axis=0) for frame in frames]
        return _ScannerResponse(
            loss - its_own * centre_mhz,
            difference - its_own * self.frequencies_mhz[self.band],
            np.maximum(omega, _QUIETEST * omega.max()),
            np.mean(by_frame, axis=0) - its_own * self.frequencies_mhz[self.band],
        )


def _typical(spectra: np.ndarray) -> np.ndarray:
    """The mean spectrum, with every depth counting alike."""
    by_depth = spectra.mean(axis=0)
    return np.mean(by_depth / (by_depth.sum(axis=1, keepdims=True) + 1e-300), axis=0)


def _around_peak(spectrum: np.ndarray, *drops_db: float) -> list[slice]:
    """For each drop, the unbroken band within that of the peak; at least three frequencies, and never 0 Hz."""
    peak, bands = int(np.clip(2 + spectrum[2:].argmax(), 2, len(spectrum) - 2)), []
    for drop_db in drops_db:
        weak = np.flatnonzero(spectrum < spectrum[peak] * 10 ** (-drop_db / 10))
        low, high = weak[weak < peak].max(initial=0) + 1, weak[weak > peak].min(initial=len(spectrum))
        bands.append(slice(min(low, peak - 1), max(high, peak + 2)))
    return bands


def _centre_mhz(lines: np.ndarray, sampling_mhz: float) -> float:
    frequencies, _, spectra = scipy.signal.spectrogram(lines, sampling_mhz, "hann", min(256, lines.shape[1] // 2))
    typical = _typical(spectra.transpose(0, 2, 1))
    (band,) = _around_peak(typical, USABLE_DB)
    return float(typical[band] @ frequencies[band] / typical[band].sum())
