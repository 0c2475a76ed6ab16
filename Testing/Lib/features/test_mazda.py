"""MaZda's own families, on textures whose parameters are known."""

import numpy as np
import pytest
from scipy import signal

from RadiomicsHCCLib.features import extract, load_settings
from RadiomicsHCCLib.features.families import autoregressive, gradient, haar
from Testing.Lib.features.oracle import whole

ROWS, COLUMNS = np.indices((16, 16))


def values(family, slices):
    return list(family.features(slices).values())


def test_gradient_of_a_ramp():
    # Central differences over two pixels: 6 and 8, so 10.
    assert values(gradient, (3.0 * ROWS + 4 * COLUMNS)[None]) == pytest.approx([10, 0, 0, 0, 1])


def test_gradient_of_an_edge_is_a_bernoulli_variable():
    p = 2 / 14  # two of the fourteen inner columns see the step
    spread = p * (1 - p)
    expected = [5 * p, 25 * spread, (1 - 2 * p) / np.sqrt(spread), (1 - 6 * spread) / spread, p]
    assert values(gradient, 5.0 * (COLUMNS >= 8)[None]) == pytest.approx(expected)


def test_autoregressive_weights_are_recovered_through_the_preset():
    left, upper_left, upper, upper_right = weights = (0.45, -0.2, 0.3, 0.15)
    noise = np.random.default_rng(0).standard_normal((250, 250))
    texture = np.zeros_like(noise)
    for row in range(1, len(noise)):
        above = np.pad(texture[row - 1], 1)
        drive = noise[row] + upper_left * above[:-2] + upper * above[1:-1] + upper_right * above[2:]
        texture[row] = signal.lfilter([1], [1, -left], drive)
    found = extract(*whole(500 + 40 * texture[None]), load_settings("mazda"))
    assert [found[f"original_autoregressive_Theta{k}"] for k in (1, 2, 3, 4)] == pytest.approx(weights, abs=0.015)
    assert found["original_autoregressive_Sigma"] == pytest.approx(1 / texture.std(), rel=0.02)


@pytest.mark.parametrize(
    ("texture", "energies"),
    [
        (np.full((16, 16), 3.0), [36, 0, 0, 0, 144, 0, 0, 0]),
        ((-1.0) ** ROWS, [0, 4, 0, 0, 0, 0, 0, 0]),
        ((-1.0) ** COLUMNS, [0, 0, 4, 0, 0, 0, 0, 0]),
        ((-1.0) ** (ROWS + COLUMNS), [0, 0, 0, 4, 0, 0, 0, 0]),
    ],
)
def test_haar_energy_lies_in_the_band_of_the_pattern(texture, energies):
    assert values(haar, texture[None]) == pytest.approx(energies)


def test_haar_energy_of_white_noise_is_its_variance_in_every_band():
    assert values(haar, np.random.default_rng(0).normal(0, 3, (4, 200, 200))) == pytest.approx([9] * 8, rel=0.04)


@pytest.mark.parametrize("family", [gradient, autoregressive, haar])
def test_pixels_outside_the_region_do_not_count(family):
    slices = np.random.default_rng(1).normal(30, 5, (2, 12, 12))
    assert family.features(np.pad(slices, 3, constant_values=np.nan)) == pytest.approx(family.features(slices))


@pytest.mark.parametrize(("angle", "across"), [(0, ROWS), (45, ROWS + COLUMNS), (90, COLUMNS), (135, ROWS - COLUMNS)])
def test_stripes_have_no_contrast_along_their_own_direction(angle, across):
    found = extract(*whole(100.0 + 20 * (across % 4)[None]), load_settings("mazda"))
    assert [each for each in (0, 45, 90, 135) if found[f"original_glcm_Contrast_{each}deg"] == 0] == [angle]


def test_six_bits_span_three_sd_on_each_side():
    found = extract(*whole(np.random.default_rng(0).normal(500, 70, (3, 100, 100))), load_settings("mazda"))
    assert found["original_glcm_SumSquares_0deg"] == pytest.approx((64 / 6) ** 2, rel=0.02)
    assert found["original_firstorder_99Percentile"] == pytest.approx(500 + 2.326 * 70, rel=0.01)
