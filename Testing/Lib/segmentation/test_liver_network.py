"""The fast network against a literal one, layer for layer as its authors define it in Keras."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import expit

from RadiomicsHCCLib.segmentation.liver.network import Weights, liver_probability


def literal_network(volume, kernels, biases):
    """`volume` is (x, y, z)."""
    layers = zip(kernels, biases, strict=True)

    def conv(x):
        kernel, bias = next(layers)
        padded = np.pad(x, [(side // 2, side // 2) for side in kernel.shape[:3]] + [(0, 0)])
        return bias + sum(
            padded[i : i + x.shape[0], j : j + x.shape[1], k : k + x.shape[2]] @ kernel[i, j, k]
            for i, j, k in np.ndindex(kernel.shape[:3])
        )

    def act(x):
        x = (x - x.mean(axis=(0, 1, 2))) / (x.std(axis=(0, 1, 2)) + 1e-7)
        return np.where(x > 0, x, 0.01 * x)

    def windows(x):
        return sliding_window_view(x, (3, 3, 3), axis=(0, 1, 2))

    levels = [conv(act(conv(volume[..., None])))]
    for _ in range(3):
        levels.append(conv(act(conv(act(windows(levels[-1])[::3, ::3, ::3].max(axis=(4, 5, 6)))))))
    x = levels.pop()
    for skip in reversed(levels):
        x = windows(x.repeat(3, 0).repeat(3, 1).repeat(3, 2)).mean(axis=(4, 5, 6))
        cut = (len(skip) - len(x)) // 2
        x = conv(act(conv(act(np.concatenate([skip[cut:-cut, cut:-cut, cut:-cut], x], axis=-1)))))
    return expit(conv(act(x))[..., 0])


def test_it_equals_the_literal_network_and_reports_progress():
    random = np.random.default_rng(0)
    depths = [1, 3, 1, 3, 1, 3, 3, 3, 3, 1, 3, 1, 3, 1]
    inputs = [1, 2, 2, 2, 2, 2, 2, 2, 4, 2, 4, 2, 4, 2]
    shapes = [(3, 3, depth, count, 2) for depth, count in zip(depths, inputs, strict=True)] + [(1, 1, 1, 2, 1)]
    kernels = tuple(random.normal(size=shape).astype(np.float32) for shape in shapes)
    biases = [random.normal(size=shape[-1]) for shape in shapes]
    volume = np.zeros((81, 54, 54))
    volume[5:70, 5:50, 12:40] = random.normal(size=(65, 45, 28))
    fractions = []
    found = liver_probability(
        volume.transpose(2, 0, 1), Weights(kernels, biases[-1][0]), lambda fraction, _: fractions.append(fraction)
    )
    assert np.abs(found.transpose(1, 2, 0) - literal_network(volume, kernels, biases)).max() < 1e-3
    assert fractions == sorted(fractions)
    assert fractions[-1] == pytest.approx(1)
