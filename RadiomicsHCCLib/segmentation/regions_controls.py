"""Control regions of normal liver, as in Sun et al. 2022, but with the lesion's size and shape.

Controls that differ from lesions in size let a model tell them apart without looking at the tissue.
"""

from collections.abc import Sequence

import numpy as np
import scipy  # which loads scipy.signal, in half a second, only once it is used
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import bounding_box, corners
from RadiomicsHCCLib.segmentation.regions import CAPSULE_MARGIN_MM
from RadiomicsHCCLib.segmentation.regions.space import Workspace
from RadiomicsHCCLib.segmentation.regions.vessels import vessels

LESION_CLEARANCE_MM = 10.0
MAX_VESSEL_SHARE = 0.05
"""Hardly any stretch of liver a few centimetres wide is wholly without vessels."""


def normal_controls(
    image: sitk.Image,
    liver: sitk.Image,
    lesions: Sequence[sitk.Image],
    like: sitk.Image,
    count: int = 1,
    seed: int = 0,
) -> list[sitk.Image]:
    """Copies of the outline `like`, moved to random places in normal liver that do not overlap.

    `lesions` are all of this liver's. `like` is one of them, or another patient's on any grid.
    """
    space = Workspace.around(liver, "liver", LESION_CLEARANCE_MM)
    shape = _on_voxels_of(space, like)
    organ, tumours = space.union(liver), space.union(*lesions)
    barred = ~space.shrink(organ, CAPSULE_MARGIN_MM) | space.grow(tumours, LESION_CLEARANCE_MM)
    on_vessels = _overlap(vessels(space, space.values(image), organ & ~tumours), shape)
    random, controls = np.random.default_rng(seed), list[sitk.Image]()
    while len(controls) < count:
        places = np.argwhere((_overlap(barred, shape) == 0) & (on_vessels <= MAX_VESSEL_SHARE * shape.sum()))
        if len(places) == 0:
            raise InputError(
                f"Room was found for {len(controls)} of {count} control regions of "
                f"{shape.sum() * space.voxel_mm3 / 1000:.1f} cm³, clear of the capsule, vessels and lesions."
            )
        corner = places[random.integers(len(places))]
        control = np.zeros_like(organ)
        control[tuple(map(slice, corner, corner + shape.shape))] = shape
        barred |= control
        controls.append(space.mask(control))
    return controls


def _on_voxels_of(space: Workspace, outline: sitk.Image) -> np.ndarray:
    """The outline in voxels of the workspace's size and direction, with the same volume, cut to its box."""
    own = Workspace.around(outline, "lesion")
    voxels = np.pad(own.union(outline), 1)
    wanted = round(voxels.sum() * own.voxel_mm3 / space.voxel_mm3)
    if wanted == 0:
        raise InputError("The lesion is smaller than one voxel of the image, so no control can match it.")
    turn = np.linalg.solve(space.grid.to_patient[:3, :3], own.grid.to_patient[:3, :3])
    reach = corners(np.zeros(3), np.array(voxels.shape)) @ turn.T
    low = np.floor(reach.min(axis=0))
    shape = tuple(np.ceil(reach.max(axis=0) - low).astype(int) + 1)
    back = np.linalg.inv(turn)
    share = ndimage.affine_transform(voxels.astype(np.float32), back, back @ low, shape, order=1)
    result = np.zeros(shape, bool)
    result.flat[np.argsort(-share, axis=None, kind="stable")[:wanted]] = True
    return result[bounding_box(result)]


def _overlap(voxels: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """For each place of the shape's first corner, how many of its voxels fall on `voxels`."""
    if np.greater(shape.shape, voxels.shape).any():
        return np.zeros((0, 0, 0))
    return np.rint(scipy.signal.correlate(voxels.astype(float), shape.astype(float), mode="valid", method="fft"))
