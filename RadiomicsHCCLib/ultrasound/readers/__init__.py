"""RF from the files that scanners and researchers write."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.volumes import volume_suffix
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition, Rf, oscillates
from RadiomicsHCCLib.ultrasound.readers import arrays, clarius, images, ultrasonix

SUFFIXES = (".mha", ".mhd", ".nrrd", ".nhdr", ".mat", ".npy", ".npz", ".raw", ".lzo", ".tar", ".rf")


@dataclass(frozen=True)
class RfSource:
    """An RF file and how to read it. `overrides` take the place of what the file records."""

    path: Path
    overrides: Acquisition = field(default_factory=Acquisition)
    frame: int | None = None  # from 1; without it, all
    variable: str | None = None  # of a file with several arrays
    axes: str = arrays.USUAL_AXES


def read_rf(source: RfSource) -> Rf:
    path, suffix = source.path, source.path.suffix.lower()
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a kind of RF file that is read ({', '.join(SUFFIXES)}).")
    try:
        if volume_suffix(path.name):
            rf = images.read(path, source.frame, source.overrides)
        elif suffix in (".mat", ".npy", ".npz"):
            rf = arrays.read(path, source.frame, source.variable, source.axes)
        else:
            rf = (ultrasonix.read if suffix == ".rf" else clarius.read)(path, source.frame)
        _require_rf(rf.samples)
        rf = replace(
            rf,
            acquisition=source.overrides.over(rf.acquisition),
            frame_gains=() if source.overrides.gain else rf.frame_gains,
        )
        rf.acquisition.needed("sampling_mhz", "line_spacing_mm")
    except InputError as error:
        raise error if str(path) in str(error) else type(error)(f"{path}: {error}") from None
    return rf


def _require_rf(samples: np.ndarray) -> None:
    if not np.isfinite([samples.min(), samples.max()]).all():
        raise InputError("It holds NaN or infinite values.")
    frame = samples[len(samples) // 2]
    if np.ptp(frame.astype(np.float64), axis=1).max() == 0:
        raise InputError("Its lines hold no signal.")
    if not oscillates(frame):
        if frame.shape[0] >= 64 and oscillates(frame.T):
            raise InputError(
                "It oscillates across its lines and not along them. Depth must be its first axis, or give --axes."
            )
        raise InputError(
            "It does not oscillate as RF does, so it is an envelope or a B-mode picture. The maps need the RF itself."
        )
