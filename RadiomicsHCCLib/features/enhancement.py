"""How bright a lesion and the liver around it are in each phase. It informs a reader, and answers nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Point

_SHELL_MM = (4.0, 14.0)
_BALL_SHARE = 0.75  # of the caliper, where there is no outline
_EDGE_MM = 3.0  # left out, with any capsule; less in a small lesion
_SAMPLES_ACROSS = 64


@dataclass(frozen=True)
class Brightness:
    lesion: float
    liver: float


def enhancement(
    images: Sequence[sitk.Image], centres: Sequence[Point], radius_mm: float, mask: sitk.Image | None = None
) -> list[Brightness | None]:
    """`centres[i]` is the lesion's centre on `images[i]`, and `mask` lies around `centres[0]`.

    The result is None for an image that does not cover the lesion. Liver is the median of a shell around the lesion,
    less the half of it that behaves least like the rest over the phases: vessels, fat and lung.
    """
    reach = 1.5 * radius_mm + _SHELL_MM[1]
    step = 2 * reach / _SAMPLES_ACROSS

    def sample(image: sitk.Image, centre: Point) -> np.ndarray:
        origin = [value - reach + step / 2 for value in centre]
        size, axes = [_SAMPLES_ACROSS] * 3, np.eye(3).ravel().tolist()
        cube = sitk.Resample(
            image, size, sitk.Transform(), sitk.sitkLinear, origin, [step] * 3, axes, np.nan, sitk.sitkFloat32
        )
        return sitk.GetArrayFromImage(cube)

    if mask is None:
        from_centre = np.linalg.norm(np.indices([_SAMPLES_ACROSS] * 3) - (_SAMPLES_ACROSS - 1) / 2, axis=0) * step
        lesion, away_mm = from_centre <= _BALL_SHARE * radius_mm, from_centre - radius_mm
    else:
        lesion = sample(mask, centres[0]) >= 0.5
        away_mm, depth_mm = (ndimage.distance_transform_edt(side) * step for side in (~lesion, lesion))
        lesion = depth_mm > min(_EDGE_MM, depth_mm.max() / 3)
    if not lesion.any():
        raise InputError("The outline does not lie at the caliper. Outline or measure the observation again.")
    cubes = [sample(image, centre) for image, centre in zip(images, centres, strict=True)]
    covered = [np.isfinite(cube[lesion]).mean() > 0.9 for cube in cubes]
    shell = np.array([cube[(away_mm >= _SHELL_MM[0]) & (away_mm <= _SHELL_MM[1])] for cube in cubes])
    usable = shell[covered]
    if not usable.size:
        return [None] * len(cubes)
    whole = np.isfinite(usable).all(axis=0)
    unlike = np.linalg.norm(usable[:, whole] - np.median(usable[:, whole], axis=1, keepdims=True), axis=0)
    liver = shell[:, whole][:, unlike <= np.median(unlike)]
    return [
        Brightness(float(np.nanmean(cube[lesion])), float(np.median(values))) if ok else None
        for cube, values, ok in zip(cubes, liver, covered, strict=True)
    ]
