"""RF in MATLAB and NumPy files."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.acquisition import (
    FEWEST_LINES,
    FEWEST_SAMPLES,
    Acquisition,
    Rf,
    chosen_frames,
    if_plausible,
)

USUAL_AXES = "depth,line,frame"
LARGEST_BYTES = 2**31
_RATES = ("fs", "sampling_rate", "sampling_frequency", "sampling_mhz")
_NAMED_WITH_UNITS = ("line_spacing_mm", "probe_radius_mm", "centre_mhz", "first_depth_mm", "sound_m_s")


class _Transposed:
    """A version 7.3 array, which HDF5 holds with its axes reversed. Only what is asked for is read."""

    def __init__(self, dataset: Any) -> None:
        self._dataset, self.shape, self.dtype = dataset, dataset.shape[::-1], dataset.dtype

    def __getitem__(self, index: tuple[slice, ...]) -> np.ndarray:
        return self._dataset[index[::-1]].T


def read(path: Path, frame: int | None, variable: str | None, axes: str) -> Rf:
    axis_names = [name.strip() for name in axes.lower().split(",")]
    if sorted(axis_names) not in (["depth", "line"], ["depth", "frame", "line"]):
        raise InputError(f"--axes lists depth, line and perhaps frame, in the array's order; not '{axes}'.")
    try:
        with ExitStack() as opened:
            return _rf(dict(_variables(path, opened)), frame, variable, axis_names)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # these libraries raise many kinds on a damaged file
        raise InputError(f"It is truncated or damaged: {error}") from error


def _variables(path: Path, opened: ExitStack) -> Iterator[tuple[str, Any]]:
    suffix = path.suffix.lower()
    if suffix == ".npy":
        yield path.stem, np.load(path, mmap_mode="r")
    elif suffix == ".npz":
        archive = opened.enter_context(zipfile.ZipFile(path))
        _require_within_limit(sum(member.file_size for member in archive.infolist()))
        yield from opened.enter_context(np.load(path)).items()
    elif scipy.io.matlab.matfile_version(str(path))[0] == 2:
        import h5py

        found: dict[str, Any] = {}
        opened.enter_context(h5py.File(path, "r")).visititems(found.__setitem__)
        # A dataset may name other files as its storage, and those are not ours to read.
        own = {
            name: each
            for name, each in found.items()
            if isinstance(each, h5py.Dataset) and not each.external and not each.is_virtual
        }
        yield from ((name.replace("/", "."), _Transposed(each)) for name, each in own.items() if each.shape)
    else:
        _require_within_limit(sum(2 * math.prod(shape) for _, shape, _ in scipy.io.whosmat(str(path))))
        yield from _flattened(
            {
                name: value
                for name, value in scipy.io.loadmat(str(path), simplify_cells=True).items()
                if name[:2] != "__"
            }
        )


def _require_within_limit(size_bytes: int) -> None:
    if size_bytes > LARGEST_BYTES:
        raise InputError(f"It claims more than the limit of {LARGEST_BYTES // 2**30} GB. Save fewer frames.")


def _flattened(values: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """List the variables, with the fields of structures and the items of cells as `scan.rf` and `frames.2`."""
    for name, value in values.items():
        if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
            value = dict(enumerate(value if isinstance(value, list) else value.ravel(), start=1))
        yield from (
            _flattened(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else [(f"{prefix}{name}", np.asarray(value))]
        )


def _rf(variables: dict[str, Any], frame: int | None, variable: str | None, axis_names: list[str]) -> Rf:
    large = [
        name
        for name, each in variables.items()
        if math.prod(each.shape) >= FEWEST_LINES * FEWEST_SAMPLES and sum(n > 1 for n in each.shape) > 1
    ]
    if variable not in large if variable else len(large) != 1:
        raise InputError(
            f"Name the array that is the RF, with --variable. Its large arrays are: {', '.join(large) or 'none'}."
        )
    array = variables[variable or large[0]]
    if array.dtype.kind not in "iuf":
        raise InputError("It is complex, as IQ data is, or not numbers. The maps need the RF itself.")
    axis_names = [name for name in axis_names if name != "frame" or len(array.shape) > 2]
    if len(array.shape) != len(axis_names):
        raise InputError(f"It has {len(array.shape)} axes. Beamformed RF has depth, lines and perhaps frames.")
    sizes = dict(zip(axis_names, array.shape, strict=True))
    frames = chosen_frames(sizes.get("frame", 1), sizes["line"], sizes["depth"], frame)
    samples = np.array(array[tuple(frames if name == "frame" else slice(None) for name in axis_names)])
    samples = samples.transpose([axis_names.index(name) for name in ("frame", "line", "depth") if name in axis_names])
    numbers = {
        name.rpartition(".")[2].lower(): float(np.ravel(each[(slice(None),) * len(each.shape)])[0])
        for name, each in variables.items()
        if math.prod(each.shape) == 1 and each.dtype.kind in "iufb"
    }
    # No rate can be true both in Hz and in MHz.
    rates = {
        rate
        for name in _RATES
        if name in numbers
        for unit in (1, 1e-6)
        if (rate := if_plausible("sampling_mhz", numbers[name] * unit))
    }
    named: dict[str, Any] = {name: numbers.get(name) for name in _NAMED_WITH_UNITS}
    recorded = Acquisition(rates.pop() if len(rates) == 1 else None, **named)
    return Rf(
        samples.reshape(-1, *samples.shape[-2:]),
        recorded,
        (),
        sizes.get("frame", 1),
        frames.start,
        synthetic=bool(numbers.get("synthetic")),
    )
