"""The liver U-Net of Tang et al. 2020, run with numpy alone.

A feature volume is a list of planes, each (x, y, channel), from feet to head. Working plane by plane keeps each matrix
product large enough for BLAS, frees memory as it goes, and leaves room to report progress.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from RadiomicsHCCLib.progress import Progress, silent

Planes = list[np.ndarray]

INPUT_SHAPE = (162, 189, 162)
"""(z, x, y), as in training. Each layer normalises over the whole volume, so another size would shift its output."""
MARGIN = 13
"""The output is smaller than the input by this many voxels on every side."""

_POOL = 3
_LEAK = 0.01


@dataclass(frozen=True)
class Weights:
    """The network's kernels (x, y, z, in, out) and its last bias. Normalising cancels the other layers' biases."""

    kernels: tuple[np.ndarray, ...]
    bias: float


def liver_probability(volume: np.ndarray, weights: Weights, progress: Progress = silent) -> np.ndarray:
    """Run the network on a `volume` (z, x, y) in RAS, whose sides are multiples of 27 voxels."""
    kernels = iter(weights.kernels)
    done, total = 0.0, _work(volume.shape, weights)

    def layer(planes: Iterable[np.ndarray]) -> Planes:
        kernel = next(kernels)

        def report(voxels: int) -> None:
            nonlocal done
            done += voxels * kernel.size
            progress(min(done / total, 1.0), "Outlining the liver")

        return convolve(planes, kernel, report)

    features = layer(activate(layer(volume.astype(np.float32)[..., None])))
    skips = []
    for level in range(3):
        pooled = pool(features)
        # Each upsampling loses a border, which is cut from the features kept for it.
        skips.append(_crop(features, (13, 4, 1)[level]))
        features = layer(activate(layer(activate(pooled))))
    while skips:
        features = layer(activate(layer(_join(skips.pop(), features))))
    last = next(kernels).reshape(-1)
    return expit(
        np.stack([np.einsum("xyc,c->xy", plane, last) for plane in activate(features)]) + np.float32(weights.bias)
    )


def convolve(planes: Iterable[np.ndarray], kernel: np.ndarray, report: Callable[[int], None]) -> Planes:
    """Correlate with a 3 × 3 × 1 or 3 × 3 × 3 kernel, with zeros beyond the edges."""
    depth, channels = kernel.shape[2], kernel.shape[4]
    matrix = kernel.transpose(0, 1, 3, 2, 4).reshape(-1, depth * channels)
    result: Planes = []
    previous = None
    for z, plane in enumerate(planes):
        # The padding above and below the scan is many equal planes.
        if previous is None or not np.array_equal(plane, previous):
            shares = _convolve_plane(plane, matrix).reshape(*plane.shape[:2], depth, channels)
        previous = plane
        for tap in reversed(range(depth)):
            target = z + depth // 2 - tap
            if target == len(result):
                result.append(shares[:, :, tap].copy())
            elif target >= 0:
                result[target] += shares[:, :, tap]
        report(plane.shape[0] * plane.shape[1])
    return result[: len(result) - depth // 2]


def activate(planes: Planes) -> Iterator[np.ndarray]:
    """Normalise each channel over the volume, then apply a leaky ReLU. This empties `planes`."""
    return _activate(_drain(planes), *_moments(planes))


def pool(planes: Planes) -> Planes:
    pooled = []
    for z in range(0, len(planes), _POOL):
        plane = np.maximum.reduce(planes[z : z + _POOL])
        rows, columns, channels = plane.shape
        pooled.append(plane.reshape(rows // _POOL, _POOL, columns // _POOL, _POOL, channels).max(axis=(1, 3)))
    return pooled


def upsample(planes: Planes) -> Iterator[np.ndarray]:
    """Put two linearly interpolated voxels between neighbours, so a side of n becomes 3n − 2."""
    below = None
    for plane in planes:
        above = np.ascontiguousarray(_stretch(_stretch(plane.swapaxes(0, 1)).swapaxes(0, 1)))
        if below is not None:
            step = (above - below) / _POOL
            yield below + step
            yield above - step
        yield above
        below = above


def _convolve_plane(plane: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    windows = sliding_window_view(np.pad(plane, ((1, 1), (1, 1), (0, 0))), (3, 3), axis=(0, 1))
    # One product a plane. On a busy machine, BLAS's threads lose time waiting for each other in every product.
    return windows.transpose(0, 1, 3, 4, 2).reshape(-1, len(matrix)) @ matrix


def _join(skip: Planes, coarse: Planes) -> Iterator[np.ndarray]:
    # Upsampling twice costs less than holding its result.
    upsampled = _activate(upsample(coarse), *_moments(upsample(coarse)))
    return (np.concatenate(pair, axis=-1) for pair in zip(activate(skip), upsampled, strict=True))


def _moments(planes: Iterable[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    means, variances = [], []
    for plane in planes:
        rows = plane.reshape(-1, plane.shape[-1])
        # Rounding in a float32 sum would swamp the variance of a nearly constant channel, so centre it first.
        centred = rows - rows[len(rows) // 2]
        offset = np.einsum("vc->c", centred).astype(float) / len(rows)
        means.append(rows[len(rows) // 2] + offset)
        variances.append(np.einsum("vc,vc->c", centred, centred) / len(rows) - offset**2)
    deviation = np.sqrt(np.maximum(np.mean(variances, axis=0) + np.var(means, axis=0), 0))
    return np.mean(means, axis=0).astype(np.float32), (1 / (deviation + 1e-7)).astype(np.float32)


def _activate(planes: Iterable[np.ndarray], mean: np.ndarray, scale: np.ndarray) -> Iterator[np.ndarray]:
    for plane in planes:
        normal = plane - mean
        normal *= scale
        yield np.maximum(normal, _LEAK * normal, out=normal)


def _drain(planes: Planes) -> Iterator[np.ndarray]:
    while planes:
        yield planes.pop(0)


def _crop(planes: Planes, border: int) -> Planes:
    inner = slice(border, -border)
    return [plane[inner, inner].copy() for plane in _drain(planes)][inner]


def _stretch(values: np.ndarray) -> np.ndarray:
    result = np.empty((_POOL * len(values) - 2, *values.shape[1:]), np.float32)
    step = (values[1:] - values[:-1]) / _POOL
    result[::_POOL], result[1::_POOL], result[2::_POOL] = values, values[:-1] + step, values[1:] - step
    return result


def _work(shape: tuple[int, ...], weights: Weights) -> float:
    """The number of multiplications in all the 3 × 3 layers."""
    down = [math.prod(side // _POOL**level for side in shape) for level in range(4)]
    up = [math.prod((side - 27) // _POOL**level + 1 for side in shape) for level in (2, 1, 0)]
    return float(np.repeat(down + up, 2).astype(float) @ [kernel.size for kernel in weights.kernels[:-1]])
