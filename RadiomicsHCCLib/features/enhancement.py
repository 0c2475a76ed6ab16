"""How bright a lesion, or a ball of liver, is in each phase. It informs a reader, and answers nothing."""

from collections.abc import Sequence

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid
from RadiomicsHCCLib.terms import Point

_BALL_SHARE = 0.75  # of the caliper, where there is no outline
_EDGE_MM = 3.0  # left out, with any capsule; less in a small lesion
_SAMPLES_ACROSS = 48
_FROM_CENTRE = np.linalg.norm(np.indices([_SAMPLES_ACROSS] * 3) - (_SAMPLES_ACROSS - 1) / 2, axis=0)


def lesion_means(
    images: Sequence[AnyImage], centres: Sequence[Point], radius_mm: float, masked: tuple[sitk.Image, Point] | None
) -> list[float | None]:
    """The lesion's mean on each image, or None where the image does not cover it.

    `centres[i]` is the lesion's centre on `images[i]`. `outline` is a mask with the same centre on it.
    """
    step_mm = 3 * radius_mm / _SAMPLES_ACROSS
    if masked is None:
        inside = step_mm * _FROM_CENTRE <= _BALL_SHARE * radius_mm
    else:
        depth_mm = ndimage.distance_transform_edt(_cube(*masked, step_mm) >= 0.5) * step_mm
        inside = depth_mm > min(_EDGE_MM, depth_mm.max() / 3)
    if not inside.any():
        raise InputError("The outline does not lie at the caliper. Outline or measure the observation again.")
    samples = (_cube(image, centre, step_mm)[inside] for image, centre in zip(images, centres, strict=True))
    return [float(np.nanmean(values)) if _is_covered(values) else None for values in samples]


def ball_median(image: AnyImage, centre: Point, radius_mm: float) -> float | None:
    """The median in a ball around an LPS point, which ignores a small vessel. None if the image does not cover it."""
    values = _cube(image, centre, 2 * radius_mm / _SAMPLES_ACROSS)[_FROM_CENTRE <= _SAMPLES_ACROSS / 2]
    return float(np.nanmedian(values)) if _is_covered(values) else None


def _is_covered(values: np.ndarray) -> bool:
    return bool(np.isfinite(values).mean() > 0.9)


def _cube(image: AnyImage, centre: Point, step_mm: float) -> np.ndarray:
    return Grid.centred([_SAMPLES_ACROSS] * 3, [step_mm] * 3, centre).sample(image)
