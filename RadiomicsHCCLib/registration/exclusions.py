"""Tissue that misleads a smooth fit. It gives itself away in a first fit, and is left out of the second."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.registration.deformation import Deformation
from RadiomicsHCCLib.registration.working import SPACING_MM, WorkingImage

MIN_SWELLING = 0.03
MIN_EVENNESS = 0.3
LESION_MARGIN_MM = 16.0
WALL_MARGIN_MM = 18.0


def misleading_tissue(deformation: Deformation, fixed: WorkingImage, region: np.ndarray, min_slip: float) -> np.ndarray:
    """The part of `region` that is a lesion of changed size, or body wall along which the organs slide.

    `deformation` is the first fit, and a shear above `min_slip` counts as sliding.
    """
    nodes = deformation.grid
    fitted = nodes.sample(fixed.grid.image(region)) >= 0.5
    strains = np.zeros((*fitted.shape, 3))
    strains[fitted] = deformation.principal_strains(fitted)
    depth_mm = _depth_mm(fixed)
    resized = fixed.grid.sample(_distance_mm(_resized(strains), nodes)) < LESION_MARGIN_MM

    slip = np.maximum(np.linalg.norm(deformation.jacobians()[..., 2, :2], axis=-1) - min_slip, 0) * fitted
    beside_slip = fixed.grid.sample(_distance_mm(slip > 0, nodes)) < WALL_MARGIN_MM
    # The fit smears the slip evenly over both sides, so its mean depth is that of the sliding surface.
    node_depth_mm = np.nan_to_num(nodes.sample(fixed.grid.image(depth_mm)))
    total, weight = (ndimage.gaussian_filter(part, 2.0) for part in (slip * node_depth_mm, slip))
    surface_depth_mm = fixed.grid.sample(nodes.image(total / np.maximum(weight, 1e-12)))
    return region & (resized | (beside_slip & (depth_mm < surface_depth_mm)))


def _resized(strains: np.ndarray) -> np.ndarray:
    """Where the fit has squeezed or inflated a lesion to make it look as it did before.

    Breathing shears tissue or stretches it one way. Only a change of size scales it alike in every direction.
    """
    least = np.maximum(strains[..., 0], -strains[..., 2])
    return (least > MIN_SWELLING) & (least > MIN_EVENNESS * np.abs(strains).max(axis=-1))


def _depth_mm(image: WorkingImage) -> np.ndarray:
    """The distance from the skin within each axial slice."""
    sections = [ndimage.distance_transform_edt(np.pad(section, 1), SPACING_MM)[1:-1, 1:-1] for section in image.body]
    return np.stack(sections).astype(np.float32)


def _distance_mm(marked: np.ndarray, grid: Grid) -> sitk.Image:
    if not marked.any():
        return grid.image(np.full(marked.shape, 1e6))
    return grid.image(ndimage.distance_transform_edt(~marked, grid.spacing[::-1]))
