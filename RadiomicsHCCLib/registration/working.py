"""The copy of a scan that is registered: coarse, upright, and free of the scanner's brightness and contrast."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from threading import Lock

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.blurring import blurred
from RadiomicsHCCLib.imaging.checks import require_finite
from RadiomicsHCCLib.imaging.geometry import NO_BOX, AnyImage, Grid, bounding_box, box_between, box_limits, cut

SPACING_MM = 2.5
BACKGROUND_MM = 20.0
"""Any less leaves the coarsest level of a fit too little to hold on to, and it can slip by a whole edge."""
MIN_EXTENT_MM = 20.0
MAX_LITRES = 1000.0
SLAB_SLICES = 16
CT_AIR_BELOW = -500.0
CT_SOFT_TISSUE = (-200.0, 300.0)
_IN_PLANE_CROSS = np.pad(ndimage.generate_binary_structure(2, 1)[None], ((1, 1), (0, 0), (0, 0)))


@dataclass(frozen=True)
class WorkingImage:
    grid: Grid
    values: np.ndarray
    """Intensities, NaN outside the field of view."""
    body: np.ndarray
    _lock: Lock = field(default_factory=Lock, repr=False)

    def edges(self) -> np.ndarray:
        """The strength of the edges, which is computed once however many registrations share the image."""
        with self._lock:
            return self._edges

    @cached_property
    def _edges(self) -> np.ndarray:
        return _edge_strength(self.values)

    def ends_of(self, region: np.ndarray) -> np.ndarray:
        """The lowest and the highest corner, as LPS points, of the box around a region that is not empty."""
        start, stop = box_limits(bounding_box(region) or NO_BOX)
        return self.grid.to_points(np.array([start, stop - 1]))

    def cropped(self, ends: np.ndarray, margin_mm: float) -> "WorkingImage":
        reach = ends + np.array([[-margin_mm], [margin_mm]])
        low, high = np.clip(np.round((reach - self.grid.origin) / SPACING_MM), 0, self.grid.size).astype(int)
        box = box_between(low[::-1], high[::-1] + 1)
        if self.values[box].shape == self.values.shape:
            return self
        values = self.values[box].copy()
        grid = Grid(values.shape[::-1], tuple((self.grid.origin + low * SPACING_MM).tolist()), self.grid.spacing)
        return WorkingImage(grid, values, self.body[box].copy())


def working_image(image: AnyImage, name: str = "given") -> WorkingImage:
    """Return the copy of an image that is registered. The error for an unusable one calls it "the `name` image"."""
    _require_volume(image, name)
    coarse = coarsen(image)
    require_finite(sitk.GetArrayViewFromImage(coarse), f"The {name} image")
    grid = Grid.around(Grid.of(image).field_of_view, SPACING_MM)
    values = grid.sample(coarse)
    if np.mean(values < CT_AIR_BELOW) > 0.02:
        # On CT, air and bone would drown the faint edges of the liver and its vessels.
        whole = WorkingImage(grid, np.clip(values, *CT_SOFT_TISSUE), _body(values, CT_AIR_BELOW))
    else:
        low, high = np.nanpercentile(values[1::2, 1::2, 1::2], [2, 98])
        whole = WorkingImage(grid, values, _body(values, low + 0.1 * (high - low)))
    return whole.cropped(whole.ends_of(whole.body), 4 * SPACING_MM) if whole.body.any() else whole


def _require_volume(image: AnyImage, name: str) -> None:
    if image.GetDimension() != 3 or (isinstance(image, sitk.Image) and image.GetNumberOfComponentsPerPixel() != 1):
        raise InputError(f"The {name} image is not a 3D image with one value in each voxel.")
    if (thinnest_mm := min(np.multiply(image.GetSize(), image.GetSpacing()))) < MIN_EXTENT_MM:
        raise InputError(f"The {name} image is {thinnest_mm:.3g} mm thick. Registration needs {MIN_EXTENT_MM:.0f} mm.")
    if (extent_mm := np.ptp(Grid.of(image).field_of_view, axis=0)).prod() > MAX_LITRES * 1e6:
        size = " × ".join(f"{side:.0f}" for side in extent_mm)
        raise InputError(f"The {name} image spans {size} mm, more than any patient. Is its voxel size right?")


def coarsen(image: AnyImage) -> sitk.Image:
    """Average small voxels together, so that sampling at the working spacing neither aliases nor keeps their noise."""
    factors = [
        int(np.clip(SPACING_MM / spacing + 0.25, 1, count))
        for spacing, count in zip(image.GetSpacing(), image.GetSize(), strict=True)
    ]
    (width, height, depth), step = image.GetSize(), math.ceil(SLAB_SLICES / factors[2]) * factors[2]
    depth -= depth % factors[2]
    slabs = []
    for first in range(0, depth, step):  # A large image on disk is never in memory as a whole.
        slab = cut(image, (slice(first, min(first + step, depth)), slice(0, height), slice(0, width)))
        # Averaging in the image's own type spares a copy, but would round away the levels of a faint image.
        slab = slab if slab.GetSizeOfPixelComponent() > 1 else sitk.Cast(slab, sitk.sitkFloat32)
        slabs.append(sitk.BinShrink(slab, factors))
    return Grid.of(slabs[0]).image(np.concatenate([sitk.GetArrayViewFromImage(slab) for slab in slabs]))


def _body(values: np.ndarray, threshold: float) -> np.ndarray:
    in_plane = np.ones((1, 3, 3), bool)
    # Opening takes away the couch; filling gives back lungs, gas and dark fat.
    tissue = ndimage.binary_opening(values > threshold, in_plane)
    tissue = ndimage.binary_closing(tissue, in_plane, iterations=2)
    gaps, _ = ndimage.label(np.pad(~tissue, ((0, 0), (1, 1), (1, 1)), constant_values=True), _IN_PLANE_CROSS)
    return (gaps[:, 1:-1, 1:-1] != gaps[:, :1, :1]) & np.isfinite(values)


def _edge_strength(values: np.ndarray) -> np.ndarray:
    """How much each voxel's edge stands out from those around it.

    Coil bias and gain cancel, and so does the sign: a vessel that is dark in one phase and bright in the next, or fat
    on CT and on MRI, looks the same. Intensities, even band-passed, pull such pairs millimetres apart.
    """
    gradient = np.sqrt(sum(np.square(part) for part in np.gradient(blur(values, 0.7))))
    if not np.any(gradient > 0):
        return np.zeros_like(values)
    surroundings = _blurring(np.isfinite(gradient), BACKGROUND_MM / SPACING_MM)
    usual = surroundings(gradient)
    # The floor keeps the noise of empty regions from being raised to the level of anatomy.
    strength = gradient / (gradient + usual + 0.2 * np.nanmean(usual))
    return np.nan_to_num(strength - surroundings(strength))


def blur(values: np.ndarray, sigma_voxels: float) -> np.ndarray:
    """A Gaussian mean over the field of view alone, so that its border makes no edge. NaN stays NaN."""
    return _blurring(np.isfinite(values), sigma_voxels)(values)


def _blurring(seen: np.ndarray, sigma_voxels: float) -> Callable[[np.ndarray], np.ndarray]:
    # A fit magnifies rounding to millimetres where nothing holds it, and single precision rounds by the processor.
    smooth = partial(blurred, sigma_voxels=sigma_voxels, truncate=2.5, precision=np.float64)
    weight = np.where(seen, smooth(seen.astype(np.float32)), np.nan)
    return lambda values: smooth(np.where(seen, values, 0)) / weight
