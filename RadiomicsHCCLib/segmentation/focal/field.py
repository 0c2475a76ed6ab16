"""An image of the liver on small cubic voxels, as its difference from that liver's own parenchyma."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.blurring import along, blurred
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid, bounding_box, crop

VOXEL_MM = 1.5
_AROUND_LIVER_MM = 9.0
_MOST_VOXELS = 30_000_000  # that are smoothed as they are; more are first averaged in blocks, to save memory
_STRIDE = 4
_FAT_HU = -20.0
# A coil's shading changes within centimetres. CT has none, and there so narrow a mean would absorb a faint tumour.
_SHADING_MM, _LEVEL_MM = 15.0, 48.0
_DENOISE_MM = 1.2
_MAD_TO_SD = 1.4826
_LEAST_NOISE = 0.002  # of the liver's brightness, for images that have none
_MR_UNEVENNESS = 0.06  # likewise: breathing and flow make a normal liver this patchy on MRI, however low the noise


@dataclass(frozen=True)
class Field:
    """`values` are 0 in typical parenchyma, in units of the image's noise. They are trusted where `inside` is 1."""

    values: np.ndarray
    inside: np.ndarray
    spread: float  # the robust standard deviation over the liver, which includes its anatomy

    @classmethod
    def of(cls, values: np.ndarray, inside: np.ndarray, is_shaded: bool = False) -> "Field":
        weights = inside.astype(np.float32)
        residual = values - _parenchyma(values, weights, is_shaded)
        smooth = local_mean(residual, weights, _DENOISE_MM / VOXEL_MM)
        detail = smooth - local_mean(residual, weights, 2 * _DENOISE_MM / VOXEL_MM)
        brightness = float(np.abs(values[inside]).mean())
        measured = max(robust_sd(detail[inside]), _LEAST_NOISE * brightness, 1e-9)
        noise = max(measured, _MR_UNEVENNESS * brightness) if is_shaded else measured
        return cls(residual / noise, weights, max(robust_sd(smooth[inside]), 2 * measured, noise) / noise)

    def minus(self, earlier: "Field") -> "Field | None":
        """Return the change since an earlier phase, or None if the two show no liver in common."""
        both = self.inside * earlier.inside > 0
        return Field.of(self.values - earlier.values, both) if is_searchable(both) else None

    def roughness(self) -> "Field":
        """Return the strength of the local texture, in which a mosaic tumour of the liver's own brightness shows."""
        fine, coarse = (local_mean(self.values, self.inside, mm / VOXEL_MM) for mm in (0.9, 3.0))
        detail, inside = np.abs(fine - coarse), self.inside > 0
        # The cap keeps one vessel's wall from outweighing a mottled mass.
        capped = np.minimum(detail, 8 * np.median(detail[inside]))
        return Field.of(local_mean(capped, self.inside, 2.25 / VOXEL_MM), inside)


def grid_around(liver: sitk.Image) -> Grid:
    """Return cubic voxels around the liver, along its image's axes in the order that is nearest the patient's."""
    box = bounding_box(sitk.GetArrayViewFromImage(liver))
    if box is None:
        raise InputError("The outline of the liver is empty.")
    tight = Grid.of(sitk.DICOMOrient(liver[box[::-1]], "LPS"))
    extent_mm = np.multiply(tight.size, tight.spacing) + 2 * _AROUND_LIVER_MM
    size = np.ceil(np.round(extent_mm / VOXEL_MM, 3)).astype(int)
    origin = tight.ends.mean(axis=0) - np.reshape(tight.direction, (3, 3)) @ ((size - 1) / 2 * VOXEL_MM)
    return Grid(tuple(size.tolist()), tuple(origin.tolist()), (VOXEL_MM,) * 3, tight.direction)


def resampled(image: AnyImage, grid: Grid, transform: sitk.Transform | None = None) -> np.ndarray:
    """Sample the image on the grid, averaging smaller voxels so that their noise cancels. Outside it is NaN."""
    reached = [transform.TransformPoint(each) for each in grid.field_of_view] if transform else grid.field_of_view
    part = crop(image, np.array(reached), _AROUND_LIVER_MM)
    if part.GetNumberOfPixels() > _MOST_VOXELS:
        part = sitk.BinShrink(part, [max(int(VOXEL_MM / mm + 0.25), 1) for mm in part.GetSpacing()])
    spacing_mm = np.array(part.GetSpacing()[::-1])
    sigmas = np.sqrt(np.maximum(VOXEL_MM**2 - spacing_mm**2, 0)) / 2 / spacing_mm
    voxels = blurred(sitk.GetArrayViewFromImage(part), sigmas, "reflect")
    return grid.sample(Grid.of(part).image(voxels), transform and _tabulated(transform, grid))


def _tabulated(transform: sitk.Transform, grid: Grid) -> sitk.Transform:
    """Return the transform as its shift at each voxel of the grid.

    Asking a B-spline at every voxel is slow. Cubic interpolation between every fourth is within 0.05 mm of it, but
    for the last millimetres of a scan, where the B-spline breaks off.
    """
    nodes = grid.part(tuple(slice(-_STRIDE, side + 3 * _STRIDE) for side in grid.shape))
    size, spacing = [side // _STRIDE for side in nodes.size], [_STRIDE * VOXEL_MM] * 3
    field = sitk.TransformToDisplacementField(
        transform, sitk.sitkVectorFloat32, size, nodes.origin, spacing, nodes.direction
    )
    shifts = list(np.moveaxis(sitk.GetArrayFromImage(field), -1, 0))
    for axis, (side, count) in enumerate(zip(grid.shape, size[::-1], strict=True)):
        far = np.abs(np.arange(side)[:, None] / _STRIDE + 1 - np.arange(count))
        # These are the weights of Lagrange's polynomial through the four nearest nodes.
        matrix = (1 - far) * (2 - far) * np.where(far < 1, (1 + far) / 2, (3 - far) / 6) * (far < 2)
        shifts = [along(axis, matrix, each) for each in shifts]
    return sitk.DisplacementFieldTransform(grid.image(np.stack(shifts, axis=-1, dtype=float)))


def liver_field(values: np.ndarray, interior: np.ndarray, is_ct: bool) -> Field | None:
    """Return a phase's field, or None if it shows too little of the liver's `interior`."""
    shown = np.isfinite(values)
    inside, values = interior & shown, np.where(shown, values, np.float32(0))
    if is_ct and inside.any():
        # Outlines take in the fat of the fissures, and some lung. A very fatty liver must not be taken for them.
        limit_hu = min(_FAT_HU, float(np.median(values[inside])) + 2 * _FAT_HU)
        inside &= ~ndimage.binary_dilation(blurred(values, 0.5) < limit_hu)
    return Field.of(values, inside, is_shaded=not is_ct) if is_searchable(inside) else None


def is_searchable(inside: np.ndarray) -> bool:
    """Whether there is enough liver to learn what its parenchyma looks like."""
    return bool(np.count_nonzero(halved(halved(inside.astype(np.float32))) > 0.5) >= 20)


def _parenchyma(values: np.ndarray, weights: np.ndarray, is_shaded: bool) -> np.ndarray:
    """Estimate the brightness of normal liver everywhere. It starts from the commonest, which a tumour cannot shift."""
    shares = halved(halved(weights))
    coarse, inside = halved(halved(values * weights)) / np.maximum(shares, 1e-6), shares > 0.5
    ordered = np.sort(coarse[inside])
    half = len(ordered) // 2
    densest = int(np.argmin(ordered[half : 2 * half] - ordered[:half]))
    level = np.full(coarse.shape, ordered[densest + half // 2], np.float32)

    shading_mm = _SHADING_MM if is_shaded else _LEVEL_MM

    def around(voxels: np.ndarray) -> np.ndarray:
        # The wide term bridges a tumour, in which there is no parenchyma to go by.
        return blurred(voxels, shading_mm / (4 * VOXEL_MM)) + 0.02 * blurred(voxels, _LEVEL_MM / (4 * VOXEL_MM))

    def plain() -> np.ndarray:
        distance = np.abs(coarse - level)
        return (inside & (distance <= 3.8 * np.quantile(distance[inside], 0.4))).astype(np.float32)

    # A local mean lags behind the steep rise towards a coil, so the liver's overall trend is taken out first.
    axes = np.meshgrid(*(np.linspace(-1, 1, length) for length in coarse.shape), indexing="ij")
    terms = np.stack([a * b for a, b in combinations_with_replacement([np.ones(coarse.shape), *axes], 2)], axis=-1)
    for _ in range(8 if is_shaded else 0):
        rows = plain() > 0
        level = terms @ np.linalg.lstsq(terms[rows], coarse[rows])[0]
    trend = level
    for _ in range(5):
        kept = plain()
        level = trend + around((coarse - trend) * kept) / (around(kept) + 1e-6)
    for axis, length in enumerate(values.shape):
        at = np.clip((np.arange(length) - 1.5) / 4, 0, coarse.shape[axis] - 1)
        level = along(axis, np.maximum(1 - np.abs(at[:, None] - np.arange(coarse.shape[axis])), 0), level)
    return level


def local_mean(values: np.ndarray, weights: np.ndarray, sigma_voxels: float) -> np.ndarray:
    """Average over the liver alone, so that what lies beyond the capsule makes no edge."""
    return blurred(values * weights, sigma_voxels) / np.maximum(blurred(weights, sigma_voxels), 1e-6)


def halved(voxels: np.ndarray) -> np.ndarray:
    """Average each block of 2 × 2 × 2 voxels."""
    voxels = np.pad(voxels, [(0, length % 2) for length in voxels.shape])
    voxels = voxels[::2] + voxels[1::2]
    voxels = voxels[:, ::2] + voxels[:, 1::2]
    return (voxels[:, :, ::2] + voxels[:, :, 1::2]) / 8


def robust_sd(values: np.ndarray) -> float:
    return _MAD_TO_SD * float(np.median(np.abs(values - np.median(values))))
