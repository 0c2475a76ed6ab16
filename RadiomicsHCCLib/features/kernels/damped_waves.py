"""A recursive filter whose response to a point is a sum of damped waves, on both sides of it."""

import numpy as np

from RadiomicsHCCLib.features.kernels.compilation import kernel


def wave_table(poles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Describe the filter in which a value k rows away counts by the real part of `sum(weights * poles**k)`."""
    return np.column_stack([poles, weights, 1 / (1 - poles)]).view(np.float64)


@kernel
def filter_by_waves(waves: np.ndarray, first: int, lines: np.ndarray, out: np.ndarray, sums: np.ndarray) -> None:
    """Filter each column of `lines`, whose two end values go on for ever, and write the rows from `first` to `out`.

    `waves` comes from `wave_table`, and `sums` is room for three rows.
    """
    real, imaginary, unwanted = sums[0], sums[1], sums[2]
    for sweep in range(2 * len(waves)):  # down and up for each wave
        wave, is_up = waves[sweep // 2], sweep % 2
        pole_re, pole_im, weight_re, weight_im = wave[0], wave[1], wave[2], wave[3]
        row, step = (len(lines) - 1, -1) if is_up else (0, 1)
        for at in range(len(real)):
            real[at], imaginary[at], unwanted[at] = lines[row, at] * wave[4], lines[row, at] * wave[5], 0.0
        for _ in range(len(lines) - first if is_up else first + len(out)):
            values, total = lines[row], out[row - first] if first <= row < first + len(out) else unwanted
            for at in range(len(real)):
                re = pole_re * real[at] - pole_im * imaginary[at]
                im = pole_re * imaginary[at] + pole_im * real[at]
                real[at], imaginary[at] = re + values[at], im
                # Only the way down counts a row's own value.
                total[at] = (total[at] if sweep else 0.0) + weight_re * (re if is_up else real[at]) - weight_im * im
            row += step
