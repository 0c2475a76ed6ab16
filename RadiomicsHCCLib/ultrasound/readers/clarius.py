"""Clarius `.raw` with its sidecars, loose or in the scanner's archive (github.com/clariusdev/raw)."""

import io
import re
import struct
import tarfile
from collections.abc import Callable, Collection
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.acquisition import SOUND_M_S, Acquisition, Gain, Rf, chosen_frames
from RadiomicsHCCLib.ultrasound.readers.lzop import unpack

_HEADER = struct.Struct("<5I")
_LARGEST_SIDECAR_BYTES = 2**24
_NUMBER = r"(-?\d+(?:\.\d+)?)"

Opener = Callable[[str], IO[bytes]]


def read(path: Path, frame: int | None) -> Rf:
    if path.suffix.lower() != ".tar":
        beside = [each.name for each in path.parent.iterdir()]
        return _read(path.name, beside, lambda name: (path.parent / name).open("rb"), frame)
    try:
        with tarfile.open(path, "r:") as archive:  # read in place, so that nothing in it is ever written to disk
            members = {PurePosixPath(each.name).name: each for each in archive if each.isfile() and not each.issparse()}
            found = [name for name in members if re.search(r"_rf\.raw(\.lzo)?$", name) and not name.startswith("._")]
            if len({name.removesuffix(".lzo") for name in found}) != 1:
                raise InputError(f"It holds {len(found)} RF files, and one is needed. Was RF mode on during the scan?")
            return _read(found[0], members, lambda name: archive.extractfile(members[name]) or io.BytesIO(), frame)
    except tarfile.TarError as error:
        raise InputError(f"It is truncated, or not a Clarius archive: {error}.") from error


def _read(name: str, names: Collection[str], opener: Opener, frame: int | None) -> Rf:
    def text(*candidates: str) -> str:
        for each in filter(names.__contains__, candidates):
            with opener(each) as file:
                return file.read(_LARGEST_SIDECAR_BYTES).decode(errors="replace")
        return ""

    stem = re.sub(r"(?i)\.raw(\.lzo)?$", "", name)
    sidecar = text(f"{stem}.yml")
    if (kind := re.search(r"(?m)^type:\s*(.+?)\s*$", sidecar)) and kind[1].upper() != "RF":
        raise InputError(f"Its sidecar says that it is {kind[1]:.40} data. The maps need the RF itself.")
    with opener(name) as file:
        data, count, first = _frames(io.BytesIO(unpack(file)) if name.lower().endswith(".lzo") else file, frame)
    size = re.search(r"samples per line:\s*(\d+), number of lines:\s*(\d+)", sidecar)
    if size and (int(size[2]), int(size[1])) != data["lines"].shape[1:]:
        raise InputError(f"Its size is not the one in {stem}.yml. Are they of one scan?")
    sampling_mhz, delay = _value(sidecar, "sampling rate", "MHz"), _value(sidecar, "delay samples")
    depth_mm = delay * SOUND_M_S / (2000 * sampling_mhz) if sampling_mhz and delay else None
    nominal = re.search(r"(?m)^tgc:(.*)", sidecar)
    recorded = Acquisition(
        sampling_mhz,
        centre_mhz=_value(sidecar, "transmit frequency", "MHz"),
        first_depth_mm=depth_mm,
        gain=_gain(nominal[1]) if nominal else None,
    )
    # In RF mode the scanner logs its automatic gain with the envelope's frames.
    log = text(*(f"{each}{ending}" for each in (stem, re.sub("_rf$", "_env", stem)) for ending in (".tgc", ".tgc.yml")))
    curves = {
        int(time): curve for time, rest in re.findall(r"timestamp:\s*(\d{1,20})(.*)", log) if (curve := _gain(rest))
    }
    gains = (
        tuple(curves[min(curves, key=lambda each: abs(each - time))] for time in data["time"].tolist())
        if curves
        else ()
    )
    steered = any(float(angle) for angle in re.findall(rf"angle:\s*{_NUMBER}", sidecar))
    return Rf(data["lines"], recorded, gains, count, first, steered=steered)


def _frames(file: IO[bytes], frame: int | None) -> tuple[np.ndarray, int, int]:
    header, size = file.read(_HEADER.size), file.seek(0, io.SEEK_END)
    if len(header) < _HEADER.size:
        raise InputError("It is truncated within its header.")
    _, count, lines, samples, sample_bytes = _HEADER.unpack(header)
    if size != (claimed := _HEADER.size + count * (8 + lines * samples * sample_bytes)):
        raise InputError(
            f"It has {size:,} bytes, and its header claims {claimed:,}. It is truncated, or not Clarius data."
        )
    if sample_bytes != 2:
        kind = "an envelope" if sample_bytes == 1 else "IQ data"
        raise InputError(f"Its samples have {sample_bytes} byte(s), so it is {kind}. The maps need the RF itself.")
    frames = chosen_frames(count, lines, samples, frame)
    layout = np.dtype([("time", "<u8"), ("lines", "<i2", (lines, samples))])
    file.seek(_HEADER.size + frames.start * layout.itemsize)
    return np.frombuffer(file.read((frames.stop - frames.start) * layout.itemsize), layout), count, frames.start


def _value(sidecar: str, name: str, unit: str = "") -> float | None:
    found = re.search(rf"(?m)^{name}:\s*{_NUMBER}\s*{unit}\s*$", sidecar)
    return float(found[1]) if found else None


def _gain(text: str) -> Gain | None:
    points = re.findall(rf"{_NUMBER}\s*mm\s*,\s*{_NUMBER}\s*dB", text)
    return Acquisition(gain=tuple((float(mm), float(db)) for mm, db in points)).gain or None
