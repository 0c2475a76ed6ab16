"""The liver U-Net of Tang et al. 2020, run with numpy alone.

A feature volume is a series of planes, each (x, y, channel), from feet to head. Working plane by plane frees memory as
it goes, and gives each core work of its own. The padding above and below a scan is one plane many times over. It stays
one object through the layers, so that it is computed and stored once.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from scipy.special import expit

from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.segmentation.liver import winograd
from RadiomicsHCCLib.segmentation.threads import Threads

INPUT_SHAPE = (162, 189, 162)
"""(z, x, y), as in training. Each layer normalises over the whole volume, so another size would shift its output."""
MARGIN = 13
"""The output is smaller than the input by this many voxels on every side."""

_POOL = 3
_LEAK = 0.01
_T = TypeVar("_T")


@dataclass(frozen=True)
class Weights:
    """The network's kernels (x, y, z, in, out) and its last bias. Normalising cancels the other layers' biases."""

    kernels: tuple[np.ndarray, ...]
    bias: float


@dataclass(frozen=True)
class _Features:
    """Planes, which can be gone through only once, and what makes one of them the input of the next layer."""

    planes: Iterator[Any]
    activate: Callable[[Any], np.ndarray]
    shape: tuple[int, ...]  # (z, x, y)


def liver_probability(volume: np.ndarray, weights: Weights, progress: Progress = silent) -> np.ndarray:
    """Run the network on a `volume` (z, x, y) in RAS, whose sides are multiples of 27 voxels."""
    from threadpoolctl import threadpool_limits  # Slicer does not bundle it, and its own process imports this file.

    # The products are too small for BLAS's own threads, which would lose time waiting for each other.
    with threadpool_limits(1, "blas"), Threads() as threads:
        return _Network(weights, threads, _work(volume.shape, weights), progress).run(volume)


@dataclass
class _Network:
    weights: Weights
    threads: Threads
    work: float
    progress: Progress
    done: float = 0.0

    def run(self, volume: np.ndarray) -> np.ndarray:
        kernels, skips = list(self.weights.kernels), []
        planes: list[np.ndarray] = []
        for plane in volume.astype(np.float32):
            planes.append(planes[-1] if planes and np.array_equal(plane, planes[-1]) else plane)
        features = _Features(iter(planes), np.atleast_3d, volume.shape)
        for border in (13, 4, 1):  # Each upsampling loses a border, which is cut from the features kept for it.
            features = self.layer(kernels.pop(0), features)
            skip, features = self.descend(kernels.pop(0), features, border)
            skips.append(skip)
        features = self.layer(kernels.pop(0), features)
        while skips:
            coarse = np.stack([*self.convolve(kernels.pop(0), [features], np.asarray)])
            features = self.layer(kernels.pop(0), skips.pop(), _upsampled(coarse))
        features, last = self.layer(kernels.pop(0), features), kernels.pop().reshape(-1)
        sums = self.threads.starmap(lambda plane: features.activate(plane) @ last, zip(features.planes))
        return expit(np.stack([*sums]) + np.float32(self.weights.bias))

    def layer(self, kernel: np.ndarray, *inputs: _Features) -> _Features:
        results = self.convolve(kernel, inputs, lambda plane: (plane, _moments(plane)))
        return _normalised(*map(deque, zip(*results, strict=True)))

    def descend(self, kernel: np.ndarray, features: _Features, border: int) -> tuple[_Features, _Features]:
        """Return a layer without its `border`, and pooled. The whole of it would take too much memory."""

        def split(plane: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return plane[border:-border, border:-border].copy(), _pooled(_pooled(plane).swapaxes(0, 1)).swapaxes(0, 1)

        inner, flat = zip(*self.convolve(kernel, [features], split), strict=True)
        pooled = _pooled(np.stack(flat))
        skip, coarse = (
            _normalised(deque(each), self.threads.starmap(_moments, zip(each)))
            for each in (inner[border:-border], pooled)
        )
        return skip, coarse

    def convolve(
        self, kernel: np.ndarray, inputs: Sequence[_Features], finish: Callable[[np.ndarray], _T]
    ) -> Iterator[_T]:
        """Correlate with a 3 × 3 × 1 or 3 × 3 × 3 kernel, with zeros beyond the edges, and `finish` each plane."""
        taps, shape = winograd.transform_kernel(kernel), inputs[0].shape

        def transform(*planes: Any) -> np.ndarray:
            return winograd.transform_plane([each.activate(plane) for each, plane in zip(inputs, planes, strict=True)])

        transformed = self.threads.starmap(transform, zip(*(each.planes for each in inputs), strict=True))
        windows = _with_neighbours(transformed) if len(taps) > 1 else zip(transformed)
        results = self.threads.starmap(lambda *planes: finish(winograd.correlate(planes, taps, shape[1:])), windows)
        for result in results:
            self.done += shape[1] * shape[2] * kernel.size
            self.progress(min(self.done / self.work, 1.0), "Outlining the liver")
            yield result


def _with_neighbours(planes: Iterator[np.ndarray]) -> Iterator[tuple[np.ndarray | None, ...]]:
    window: tuple[np.ndarray | None, ...] = (None, None, next(planes))
    for plane in chain(planes, [None]):
        yield (window := (*window[1:], plane))


def _moments(plane: np.ndarray) -> np.ndarray:
    """Return the mean and the variance of each channel."""
    # Rounding in a float32 sum would swamp the variance of a nearly constant channel, so centre it first.
    middle = plane[len(plane) // 2, plane.shape[1] // 2]
    centred = plane.reshape(len(plane), -1) - np.tile(middle, plane.shape[1])
    sums = np.stack([centred.sum(axis=0), np.einsum("xv,xv->v", centred, centred)])
    offset, square = sums.reshape(2, *plane.shape[1:]).mean(axis=1, dtype=float) / len(plane)
    return np.stack([middle + offset, square - offset**2])


def _normalised(planes: deque[np.ndarray], moments: Iterable[np.ndarray]) -> _Features:
    """Normalise each channel over the volume, then apply a leaky ReLU. Going through the result empties `planes`."""
    (means, variances), shape = np.stack([*moments], axis=1), (len(planes), *planes[0].shape[:2])
    scales = _scales(variances.mean(axis=0) + means.var(axis=0))
    # Repeated along y, these make numpy's innermost loop a whole row.
    mean, scale = (np.tile(each.astype(np.float32), (shape[2], 1)) for each in (means.mean(axis=0), scales))

    def activate(plane: np.ndarray) -> np.ndarray:
        normal = plane - mean
        normal *= scale
        return _leaky(normal)

    return _Features((planes.popleft() for _ in range(shape[0])), activate, shape)


def _upsampled(coarse: np.ndarray) -> _Features:
    """Put two linearly interpolated voxels between neighbours, so a side of n becomes 3n − 2, and activate that."""
    z, x, y = stretches = [_stretch(side) for side in coarse.shape[:3]]
    # Interpolation is linear, so the moments of its result follow from the coarse voxels, which are 27 times fewer.
    shares = np.einsum("z,x,y->zxy", *(each.mean(axis=0) for each in stretches))
    centred = coarse - np.tensordot(shares.astype(float), coarse, 3).astype(np.float32)
    zz, xx, yy = (each.T @ each / len(each) for each in stretches)
    mixed = yy @ np.einsum("Zz,Xx,zxyc->ZXyc", zz, xx, centred, optimize=True)
    centred *= _scales((centred * mixed).sum(axis=(0, 1, 2), dtype=float)).astype(np.float32)

    def activate(along_z: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(along_z)
        return _leaky(np.tensordot(x, y @ np.tensordot(along_z[used], centred[used], 1), 1))

    return _Features(iter(z), activate, (len(z), len(x), len(y)))


def _stretch(side: int) -> np.ndarray:
    """Return the matrix that upsamples one axis."""
    return np.maximum(1 - np.abs(np.arange(_POOL * side - 2)[:, None] / _POOL - np.arange(side)), 0).astype(np.float32)


def _pooled(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, _POOL, *values.shape[1:]).max(axis=1)


def _scales(variances: np.ndarray) -> np.ndarray:
    return 1 / (np.sqrt(np.maximum(variances, 0)) + 1e-7)


def _leaky(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, _LEAK * values, out=values)


def _work(shape: tuple[int, ...], weights: Weights) -> float:
    """The number of multiplications in all the 3 × 3 layers, if they were direct sums."""
    down = [math.prod(side // _POOL**level for side in shape) for level in range(4)]
    up = [math.prod((side - 27) // _POOL**level + 1 for side in shape) for level in (2, 1, 0)]
    return float(np.repeat(down + up, 2).astype(float) @ [kernel.size for kernel in weights.kernels[:-1]])
