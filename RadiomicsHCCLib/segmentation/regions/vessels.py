"""Find what is not parenchyma inside the liver: large vessels, dilated ducts and conspicuous lesions."""

import math

import numpy as np
from scipy import ndimage

from RadiomicsHCCLib.segmentation.regions.space import Workspace

_DENOISE_MM = 1.5
_SHADING_MM, _SHADING_ROUNDS = 30.0, 4
_PARTIAL_VOLUME_MM = 3.0
_SURE_DEVIATIONS, _EDGE_DEVIATIONS = 3.5, 2.5
_MAD_TO_SD = 1.4826
_LEAST_CONTRAST = 0.01
_SMALLEST_MM3 = math.pi / 6 * 5**3
_MARGIN_MM = 1.0


def vessels(space: Workspace, intensities: np.ndarray, liver: np.ndarray) -> np.ndarray:
    """Mark what is much brighter or darker than the liver around it, so that the phase does not matter."""
    return space.grow(np.logical_or(*outliers(space, intensities, liver)), _MARGIN_MM) & liver


def outliers(space: Workspace, intensities: np.ndarray, liver: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Mark bright and dark structures. Spots under 5 mm are not marked: they are the texture that is measured."""
    core = space.shrink(liver, _PARTIAL_VOLUME_MM)
    if not core.any():
        return core, core
    sigmas = _DENOISE_MM / space.spacing_mm
    weight = ndimage.gaussian_filter(core.astype(np.float32), sigmas)
    smooth = ndimage.gaussian_filter((intensities * core).astype(np.float32), sigmas) / np.maximum(weight, 1e-6)
    typical = float(np.median(smooth[core]))
    # Each round takes away more of the coil's shading, judged on what did not stand out in the last one.
    residual, plain = smooth - typical, core
    for _ in range(_SHADING_ROUNDS):
        residual -= _blur(space, residual * plain) / np.maximum(_blur(space, plain), 1e-3)
        deviations = _in_deviations(residual, core, typical)
        plain = core & (deviations < _SURE_DEVIATIONS)
    parts, _ = ndimage.label(core & (deviations > _EDGE_DEVIATIONS), np.ones((3, 3, 3)))
    sure_mm3 = np.bincount(parts[core & (deviations > _SURE_DEVIATIONS)], minlength=parts.max() + 1) * space.voxel_mm3
    found = (sure_mm3 >= _SMALLEST_MM3)[parts]
    return found & (residual > 0), found & (residual < 0)


def _blur(space: Workspace, values: np.ndarray) -> np.ndarray:
    return space.local_mean(space.local_mean(values, _SHADING_MM), _SHADING_MM)


def _in_deviations(residual: np.ndarray, core: np.ndarray, typical: float) -> np.ndarray:
    spread = _MAD_TO_SD * float(np.median(np.abs(residual[core])))
    return np.abs(residual) / max(spread, _LEAST_CONTRAST * abs(typical), 1e-12)
