"""The mean and SD by which intensities are normalized."""

import math
from dataclasses import dataclass

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import Normalization, Population

_ROUNDING = 1e-13


@dataclass(frozen=True)
class Spread:
    mean: float
    sd: float


def image_spread(voxels: np.ndarray) -> Spread:
    """The mean and SD by ITK's formula. Their last bit decides the bin of a whole number that lies on an edge."""
    planes = (plane.astype(np.float64).ravel() for plane in voxels)  # so that the whole image is never copied
    sums = [(plane.sum(), np.square(plane, out=plane).sum()) for plane in planes]
    total, squares = map(math.fsum, zip(*sums, strict=True))
    variance = (squares - total * total / voxels.size) / max(voxels.size - 1, 1)
    return Spread(total / voxels.size, math.sqrt(variance) if variance > _ROUNDING * squares / voxels.size else 0.0)


def normalize(voxels: np.ndarray, spread: Spread, how: Normalization) -> np.ndarray:
    if spread.sd == 0:
        subject = "image" if how.population is Population.IMAGE else "body"
        raise InputError(f"The {subject} has one intensity, or none above the air's, so it cannot be normalized.")
    scores = voxels.astype(np.float64)
    scores -= spread.mean
    scores *= 1 / spread.sd
    if how.clip_sd is not None:
        np.clip(scores, -how.clip_sd, how.clip_sd, out=scores)
    scores *= how.scale
    return scores
