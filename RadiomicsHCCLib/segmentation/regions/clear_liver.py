"""The liver that a map model of format 1 searches: off the capsule and the vessels, but with its lesions."""

import math

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.segmentation.regions.space import Workspace
from RadiomicsHCCLib.segmentation.regions.vessels import outliers

CAPSULE_MM = 5.0
_WIDEST_VESSEL_MM, _SMALL_NODULE_MM, _GAP_MM = 18.0, 11.0, 2.5
_LEAST_COMPACTNESS = 0.22  # of a lesion: its volume over that of the ball around it. A tube thrice its width has 0.17.
_MARGIN_MM = 2.0


def clear_liver(image: sitk.Image, liver: sitk.Image) -> sitk.Image:
    """Return the liver without its capsule and vessels. Only what stands out and is thin and long is a vessel."""
    space = Workspace.around(liver, "liver", CAPSULE_MM)
    organ = space.union(liver)
    bright, dark = outliers(space, space.values(image), organ)
    # A mottled or rimmed lesion stands out in patches, and may touch a vessel: join the patches, cut thin links.
    joined = ndimage.binary_fill_holes(space.shrink(space.grow(bright | dark, _GAP_MM), _GAP_MM))
    masses, nodules = (space.grow(space.shrink(joined, mm / 2), mm / 2) for mm in (_WIDEST_VESSEL_MM, _SMALL_NODULE_MM))
    lesions = space.grow(masses | (nodules & ~_elongated(nodules, space)), _MARGIN_MM)
    tubes = _elongated(bright & ~lesions, space) | _elongated(dark & ~lesions, space)
    clear = space.shrink(organ, CAPSULE_MM) & (lesions | ~space.grow(tubes, _MARGIN_MM))
    if not clear.any():
        raise InputError("No liver is left clear of the capsule and vessels. Check the liver's outline.")
    return space.mask(clear)


def _elongated(voxels: np.ndarray, space: Workspace) -> np.ndarray:
    parts, count = ndimage.label(voxels, np.ones((3, 3, 3)))
    is_tube = np.zeros(count + 1, bool)
    for label, box in enumerate(ndimage.find_objects(parts), start=1):
        points = np.argwhere(parts[box] == label) * space.spacing_mm
        points -= points.mean(axis=0)
        length_mm = np.ptp(points @ np.linalg.eigh(points.T @ points)[1][:, -1]) + space.spacing_mm.min()
        is_tube[label] = len(points) * space.voxel_mm3 < _LEAST_COMPACTNESS * math.pi / 6 * length_mm**3
    return is_tube[parts]
