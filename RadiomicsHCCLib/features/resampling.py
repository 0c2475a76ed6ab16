"""The new spacing and the size limit, which `corner_grid` and `region_grid` share."""

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import Resampling
from RadiomicsHCCLib.imaging.geometry import Box, box_limits

_MOST_VOXELS = 2**27


def new_spacing_mm(how: Resampling, old_mm: np.ndarray, box: Box) -> np.ndarray:
    """The spacing (z, y, x) to resample to. Along an axis where the region is one voxel thick, it is kept."""
    wanted, (start, stop) = np.array(how.spacing_mm[::-1]), box_limits(box)
    return np.where((wanted == 0) | (stop - start == 1), old_mm, wanted)


def require_manageable(shape: np.ndarray, spacing_mm: np.ndarray) -> None:
    if (count := np.prod(shape, dtype=float)) > _MOST_VOXELS:
        spacing = " × ".join(f"{mm:g}" for mm in spacing_mm[::-1])
        raise InputError(f"At {spacing} mm the region and its margin take {count:,.0f} voxels. Use a larger spacing.")
