"""Interpolating a DICOM mask across the slices that its series lacked, as the image itself was interpolated."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import scipy  # which loads scipy.ndimage only once it is used

from RadiomicsHCCLib.imaging.found import SourceSlice
from RadiomicsHCCLib.imaging.masks.patch import Patch


def across_missing_slices(patch: Patch, slices: Sequence[SourceSlice | None]) -> Patch:
    """Fill each run of interpolated slices that is not outlined throughout, but lies between two outlined ones."""
    if all(slices) or len(slices) != patch.grid.shape[0]:
        return patch
    voxels = patch.voxels.copy()
    outlined = [plane.any() for plane in voxels]
    for below, above in pairwise(k for k, source in enumerate(slices[patch.box[0]]) if source):
        if outlined[below] and outlined[above] and not all(outlined[below:above]):
            first, last = _depth(voxels[below]), _depth(voxels[above])
            for k in range(below + 1, above):
                voxels[k] |= first + (last - first) * (k - below) / (above - below) > 0
    return Patch(patch.grid, patch.box, voxels)


def _depth(plane: np.ndarray) -> np.ndarray:
    """The distance from the outline's edge, positive inside."""
    padded = np.pad(plane, 1)
    return (scipy.ndimage.distance_transform_edt(padded) - scipy.ndimage.distance_transform_edt(~padded))[1:-1, 1:-1]
