"""Philips scales each MR series to fill its range of stored values, so equal signal gets unequal numbers.

The signal is the displayed value over the product of the rescale slope and the private scale slope (2005,100E).
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from RadiomicsHCCLib.imaging.dicom.frames import Frame
from RadiomicsHCCLib.imaging.dicom.stacks import Stack

_ROUNDING = 1e-3


def on_one_scale(compared: Sequence[Stack]) -> list[Stack]:
    """The stacks on the scale that most of them have. Those that have it already, or state none, are unchanged."""
    scales = Counter(scale for stack in compared if (scale := stack.frames[0].values_per_signal))
    if not scales:
        return list(compared)
    ((common, _),) = scales.most_common(1)
    return [_rescaled(stack, common) for stack in compared]


def _rescaled(stack: Stack, scale: float) -> Stack:
    factors = [scale / (frame.values_per_signal or scale) for frame in stack.frames]
    if all(math.isclose(factor, 1, rel_tol=_ROUNDING) for factor in factors):
        return stack
    note = (
        f"Its values were multiplied by {factors[0]:.4g}, as Philips's scale slope requires, "
        "so that its signal can be compared with the other phases'."
    )
    return Stack(tuple(map(_multiplied, stack.frames, factors)), (*stack.notes, note))


def _multiplied(frame: Frame, factor: float) -> Frame:
    scale = frame.values_per_signal and frame.values_per_signal * factor
    return replace(frame, slope=frame.slope * factor, intercept=frame.intercept * factor, values_per_signal=scale)
