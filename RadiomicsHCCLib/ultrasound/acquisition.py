"""Beamformed RF lines, and how they were acquired."""

import math
from dataclasses import dataclass, fields, replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError

SOUND_M_S = 1540.0
MOST_SAMPLES = 2**26
"""In the frames that are used at once: 64 frames of 256 lines by 4096."""
FEWEST_SAMPLES, FEWEST_LINES = 128, 4
_RF_AUTOCORRELATION = -0.15
# For each value: its option, what it is, and the range in which it can be true.
_VALUES = {
    "sampling_mhz": ("--sampling-mhz", "sampling rate in MHz", 2.0, 2000.0),
    "line_spacing_mm": ("--line-spacing-mm", "distance between lines in mm", 0.002, 5.0),
    "probe_radius_mm": ("--probe-radius-mm", "probe's radius in mm (0 if it is linear)", 0.0, 200.0),
    "centre_mhz": ("--centre-mhz", "centre frequency in MHz", 0.5, 100.0),
    "first_depth_mm": ("--first-depth-mm", "depth of the first sample in mm", 0.0, 300.0),
    "sound_m_s": ("--sound-m-s", "speed of sound in m/s", 1300.0, 1800.0),
}

Gain = tuple[tuple[float, float], ...]
"""Time-gain compensation, as depths in mm with their gain in dB."""


class MissingValueError(InputError):
    """A value of the acquisition is needed that neither the file nor the user has given."""


@dataclass(frozen=True)
class Acquisition:
    """How RF was acquired. A value that is not known is None. The line spacing is that at the probe's face."""

    sampling_mhz: float | None = None
    line_spacing_mm: float | None = None
    probe_radius_mm: float | None = None
    centre_mhz: float | None = None
    first_depth_mm: float | None = None
    sound_m_s: float | None = None
    gain: Gain | None = None

    def __post_init__(self) -> None:
        for name, (_, what, low, high) in _VALUES.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                raise InputError(f"The {what} cannot be {value:g}: it lies between {low:g} and {high:g}.")
        depths = [depth for depth, _ in self.gain or ()]
        if depths != sorted(set(depths)) or not all(abs(db) <= 200 and math.isfinite(mm) for mm, db in self.gain or ()):
            raise InputError("A gain curve needs rising depths in mm, each with its gain in dB.")

    def over(self, recorded: "Acquisition") -> "Acquisition":
        """Return the `recorded` values, with those that are set here in their place."""
        return replace(
            recorded, **{each.name: value for each in fields(self) if (value := getattr(self, each.name)) is not None}
        )

    def needed(self, *names: str) -> list[float]:
        if lacking := [_VALUES[name] for name in names if getattr(self, name) is None]:
            asked = " and ".join(f"the {what} ({option})" for option, what, _, _ in lacking)
            raise MissingValueError(f"The file does not record {asked}. Give {'them' if len(lacking) > 1 else 'it'}.")
        return [getattr(self, name) for name in names]


def if_plausible(name: str, value: float) -> float | None:
    _, _, low, high = _VALUES[name]
    return value if low <= value <= high else None


@dataclass(frozen=True)
class Rf:
    samples: np.ndarray  # frames, lines, depth
    acquisition: Acquisition
    frame_gains: tuple[Gain, ...] = ()  # where each frame had its own
    frames_in_file: int = 1
    first_frame: int = 0
    grid: sitk.Image | None = None  # the file's own, with all its frames
    steered: bool = False
    synthetic: bool = False

    @property
    def sample_mm(self) -> float:
        (sampling_mhz,) = self.acquisition.needed("sampling_mhz")
        return (self.acquisition.sound_m_s or SOUND_M_S) / (2000 * sampling_mhz)

    @property
    def line_mm(self) -> float:
        return self.acquisition.needed("line_spacing_mm")[0]

    @property
    def depths_mm(self) -> np.ndarray:
        return (self.acquisition.first_depth_mm or 0) + self.sample_mm * np.arange(self.samples.shape[2])

    def as_received(self, frame: int) -> np.ndarray:
        """Return a frame's lines without their offset, and with the recorded gain undone."""
        lines = self.samples[frame].astype(np.float64)
        lines -= lines.mean(axis=1, keepdims=True)
        if gain := (self.frame_gains and self.frame_gains[frame]) or self.acquisition.gain:
            lines /= 10 ** (np.interp(self.depths_mm, *np.array(gain).T) / 20)
        return lines

    def image(self, voxels: np.ndarray) -> sitk.Image:
        """Make an image on the RF grid, in which x is depth, y the line and z the frame."""
        image = sitk.GetImageFromArray(voxels)
        image.SetSpacing((self.sample_mm, self.line_mm, 1.0))
        image.SetOrigin((float(self.depths_mm[0]), 0.0, float(self.first_frame)))
        if self.grid is not None:
            own = self.grid.GetSpacing()
            image.SetOrigin(self.grid.TransformIndexToPhysicalPoint((0, 0, self.first_frame)))
            image.SetDirection(self.grid.GetDirection())
            image.SetSpacing(own if np.allclose(own[:2], image.GetSpacing()[:2]) else (*image.GetSpacing()[:2], own[2]))
        return image


def oscillates(lines: np.ndarray) -> bool:
    """Whether lines oscillate as RF does: half a period on, RF has the other sign, and an envelope never has."""
    lines = lines[:: max(len(lines) // 32, 1)].astype(np.float64)
    lines -= lines.mean(axis=1, keepdims=True)
    power = ndimage.uniform_filter1d(lines**2, max(lines.shape[1] // 16, 8), axis=1)
    lines /= np.sqrt(np.maximum(power, 1e-9 * power.max() + 1e-300))  # so that every depth has its say
    spectrum = np.mean(np.abs(np.fft.rfft(lines, 2 * lines.shape[1])) ** 2, axis=0)
    correlation = np.fft.irfft(spectrum)[: max(lines.shape[1] // 24, 4)]
    return bool(correlation.min() < _RF_AUTOCORRELATION * correlation[0])


def chosen_frames(count: int, lines: int, samples: int, frame: int | None) -> slice:
    """Check a file's size before it is read, and return the frames to read. `frame` counts from 1; None means all."""
    if samples < FEWEST_SAMPLES or lines < FEWEST_LINES or count < 1:
        raise InputError(
            f"It has {count} frame(s) of {lines} lines with {samples} samples, and RF needs at least {FEWEST_LINES} "
            f"lines of {FEWEST_SAMPLES}. Check that depth is its first axis."
        )
    if frame is not None and not 1 <= frame <= count:
        raise InputError(f"It has no frame {frame}: its frames are 1 to {count}.")
    if lines * samples * (1 if frame else count) > MOST_SAMPLES:
        cure = " Choose one frame, with --frame." if not frame and count > 1 else ""
        raise InputError(
            f"Its {count} × {lines} × {samples} samples are more than the limit of {MOST_SAMPLES:,}.{cure}"
        )
    return slice(frame - 1, frame) if frame else slice(0, count)
