"""Local binary patterns as PyRadiomics defines them: in slices, and on a sphere around each voxel."""

import warnings
from collections.abc import Iterator

import numpy as np
import scipy  # which loads scipy.stats only once it is used

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.settings import CirclePattern, SpherePattern
from RadiomicsHCCLib.features.spline import SETTLED_VOXELS
from RadiomicsHCCLib.imaging.geometry import Box, box_limits, widened

_SAMPLES_AT_ONCE = 2**21


def circle_patterns(voxels: np.ndarray, box: Box, how: CirclePattern, is_picture: bool) -> np.ndarray:
    """Return scikit-image's pattern at each voxel of the box."""
    from skimage.feature import local_binary_pattern

    axis, spans = 0 if is_picture else how.across_axis, list(box)
    spans[0], spans[axis] = spans[axis], spans[0]
    # Rounding decides between equal neighbours and depends on their indices, so a slice must keep its first corner.
    ends = [slice(span.stop + int(how.radius_voxels) + 1) for span in spans[1:]]
    slices = voxels.swapaxes(0, axis)[spans[0], *ends].astype(np.float64)
    with warnings.catch_warnings(action="ignore"):  # It advises against floats, which PyRadiomics passes too.
        found = [local_binary_pattern(each, how.samples, how.radius_voxels, how.method)[*spans[1:]] for each in slices]
    patterns = np.nan_to_num(found).swapaxes(0, axis)  # A variance of 0 comes as NaN.
    if is_picture:
        return patterns
    if voxels.dtype.kind in "iu" and patterns.max() > np.iinfo(voxels.dtype).max:
        raise InputError(
            f"LBP2D gives values up to {patterns.max():.0f}, which PyRadiomics would garble to fit the image's pixel "
            f"type, {voxels.dtype}. Use the lbp2DMethod uniform, or save the image as floats."
        )
    return patterns.astype(voxels.dtype)


def sphere_patterns(voxels: np.ndarray, box: Box, inside: np.ndarray, how: SpherePattern) -> Iterator[np.ndarray]:
    """Yield an image of the box for each level of spherical harmonics, and then the kurtosis of the samples."""
    from trimesh.creation import icosphere

    offsets = np.array(icosphere(how.subdivisions, how.radius_voxels).vertices)
    harmonics = np.hstack([_harmonics(degree, offsets, how.radius_voxels) for degree in range(how.levels)])
    around = widened(box, SETTLED_VOXELS + int(how.radius_voxels), voxels.shape)
    spline = scipy.ndimage.spline_filter(voxels[around], mode="constant")
    centres, found = np.argwhere(inside) + box_limits(box)[0], []
    for some in np.array_split(centres, len(centres) * harmonics.size // _SAMPLES_AT_ONCE + 1):
        points = np.moveaxis(some[:, None] + offsets - box_limits(around)[0], 2, 0)
        samples = scipy.ndimage.map_coordinates(spline, points, voxels.dtype, prefilter=False)
        is_brighter = samples >= voxels[*some.T][:, None]
        with warnings.catch_warnings(action="ignore"):  # about equal samples, which are refused below
            found.append([*_norms(is_brighter, harmonics, how.levels).T, scipy.stats.kurtosis(samples, axis=1)])
    for values in np.concatenate(found, axis=1):
        if undefined := np.count_nonzero(np.isnan(values)):
            raise InputError(f"LBP3D is not defined at {undefined} voxels, whose surroundings have one intensity.")
        image = np.zeros(inside.shape)
        image[inside] = values
        yield image


def _harmonics(degree: int, offsets: np.ndarray, radius: float) -> np.ndarray:
    """A column for each order. PyRadiomics passes the azimuth as the polar angle and the reverse, and so must we."""
    polar, azimuth = np.arccos(offsets[:, 2:] / radius), np.arctan2(offsets[:, 1:2], offsets[:, :1])
    return scipy.special.sph_harm_y(degree, np.arange(-degree, degree + 1), np.abs(azimuth), polar)


def _norms(is_brighter: np.ndarray, harmonics: np.ndarray, levels: int) -> np.ndarray:
    """The size of each pattern's part in each level. Equal sizes are common, so the sums run in PyRadiomics's order."""
    packed = np.packbits(is_brighter, axis=1)
    _, first, which = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    weights = (is_brighter[first, :, None] * harmonics).sum(axis=1)
    orders = (np.arange(degree**2, (degree + 1) ** 2) for degree in range(levels))
    parts = np.stack([(weights[:, None, each] * harmonics[:, each]).sum(axis=2) for each in orders], axis=2)
    return np.sqrt((parts**2).sum(axis=1)).real[which]
