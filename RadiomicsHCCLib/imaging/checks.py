"""The checks on an image's size and values, whichever kind of file it comes from."""

import math

import numpy as np

from RadiomicsHCCLib.errors import InputError

MAX_VOXELS = 2**29
"""The size limit of one image: 512 × 512 × 2048 voxels."""


def require_within_limit(size: tuple[int, ...], source: str) -> None:
    if math.prod(size) > MAX_VOXELS:
        raise InputError(f"{source} claims {size_words(size)} voxels, more than the limit of {MAX_VOXELS:,}.")


def require_finite(voxels: np.ndarray, source: str) -> None:
    if voxels.dtype.kind == "f" and not np.isfinite([voxels.min(), voxels.max()]).all():
        raise InputError(f"{source} holds NaN or infinite values. Replace them with numbers and try again.")


def unreadable_voxels(source: str) -> InputError:
    return InputError(f"{source} is truncated or damaged: its voxels could not be read. Copy it again.")


def size_words(size: tuple[int, ...]) -> str:
    return " × ".join(map(str, size))
