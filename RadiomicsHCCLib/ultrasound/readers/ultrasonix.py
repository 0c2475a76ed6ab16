"""Ultrasonix `.rf`, as the vendor's RPread.m reads it: 19 little-endian 32-bit fields, then frames of 16-bit lines."""

from pathlib import Path

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.acquisition import Acquisition, Rf, chosen_frames, if_plausible

_HEADER_BYTES, _RF_TYPE = 76, 16
_TAG_BYTES = 4  # before each frame, until version 6 of the scanner's software


def read(path: Path, frame: int | None) -> Rf:
    size = path.stat().st_size
    if size < _HEADER_BYTES:
        raise InputError("It is truncated within its header.")
    header = np.fromfile(path, "<i4", _HEADER_BYTES // 4).tolist()
    kind, count, lines, samples, bits = header[:5]
    if (kind, bits) != (_RF_TYPE, 16):
        raise InputError(f"Its header gives type {kind} with {bits} bits, and Ultrasonix RF is type 16 with 16 bits.")
    frames, frame_bytes = chosen_frames(count, lines, samples, frame), 2 * lines * samples
    tag = next((each for each in (0, _TAG_BYTES) if size == _HEADER_BYTES + count * (frame_bytes + each)), None)
    if tag is None:
        claimed = _HEADER_BYTES + count * frame_bytes
        raise InputError(f"It has {size:,} bytes, and its header claims {claimed:,}. It is truncated or damaged.")
    layout = np.dtype([("tag", "u1", tag), ("lines", "<i2", (lines, samples))])
    data = np.fromfile(path, layout, frames.stop - frames.start, offset=_HEADER_BYTES + frames.start * layout.itemsize)
    recorded = Acquisition(
        if_plausible("sampling_mhz", header[15] / 1e6), centre_mhz=if_plausible("centre_mhz", header[14] / 1e6)
    )
    return Rf(data["lines"], recorded, (), count, frames.start)
