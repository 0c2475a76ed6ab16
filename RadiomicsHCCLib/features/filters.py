"""The images that features are taken from, under PyRadiomics's names. Each is cut to the region's box."""

from collections.abc import Collection, Iterator
from itertools import product

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.local_patterns import circle_patterns, sphere_patterns
from RadiomicsHCCLib.features.preparation import Prepared
from RadiomicsHCCLib.features.settings import CirclePattern, Filter, ImageType, SpherePattern
from RadiomicsHCCLib.imaging.geometry import Box, box_between, box_limits, widened

_FEWEST_LOG_VOXELS = 4  # along each axis, as ITK and so PyRadiomics ask


def image_names(kind: ImageType, prepared: Prepared) -> list[str]:
    return filter_names(kind, len(_wavelet_axes(prepared)))


def filter_names(kind: ImageType, wavelet_axes: int) -> list[str]:
    """Return the names of the images that one image type gives, with a wavelet along that many axes."""
    if kind.filter is Filter.WAVELET:
        bands = ["".join(letters) for letters in product("LH", repeat=wavelet_axes)]
        levels = ["wavelet" if level == 1 else f"wavelet{level}" for level in range(1, kind.levels + 1)]
        return [*(f"{level}-{band}" for level in levels for band in bands[1:]), f"{levels[-1]}-{bands[0]}"]
    if kind.filter is Filter.LOG:
        return [f"log-sigma-{sigma.replace('.', '-')}-mm-3D" for sigma in kind.sigmas_mm]
    if kind.filter is Filter.LBP_3D:
        return [*(f"lbp-3D-m{level + 1}" for level in range((kind.sphere or SpherePattern()).levels)), "lbp-3D-k"]
    return ["lbp-2D" if kind.filter is Filter.LBP_2D else kind.filter.lower()]


def filtered_images(
    prepared: Prepared, kind: ImageType, only: Collection[str] | None = None
) -> Iterator[tuple[str, np.ndarray]]:
    names = image_names(kind, prepared)
    wanted = [name for name in names if only is None or name in only]
    if kind.filter is Filter.LOG:
        yield from ((name, _laplacian(prepared, float(kind.sigmas_mm[names.index(name)]))) for name in wanted)
    elif wanted:
        yield from (each for each in zip(names, _images(prepared, kind), strict=True) if each[0] in wanted)


def _images(prepared: Prepared, kind: ImageType) -> Iterator[np.ndarray]:
    voxels = sitk.GetArrayViewFromImage(prepared.image)
    match kind.filter:
        case Filter.ORIGINAL:
            yield voxels[prepared.box]
        case Filter.WAVELET:
            yield from _wavelet_bands(prepared, kind)
        case Filter.GRADIENT:
            yield _gradient(prepared, kind.gradient_in_mm)
        case Filter.LBP_2D:
            yield circle_patterns(voxels, prepared.box, kind.circle or CirclePattern(), prepared.is_picture)
        case Filter.LBP_3D:
            if prepared.is_picture:
                raise InputError("LBP3D needs a 3D image. Ask for LBP2D in its place.")
            yield from sphere_patterns(voxels, prepared.box, prepared.inside, kind.sphere or SpherePattern())
        case _:
            yield _scaled(kind.filter, voxels[prepared.box].astype(np.float64), prepared.largest_magnitude)


def _scaled(curve: Filter, voxels: np.ndarray, top: float) -> np.ndarray:
    """Put intensities through a curve that maps `top` to itself. The order of operations is PyRadiomics's."""
    if top == 0:
        raise InputError(f"The image is 0 throughout, so the filter {curve} has no scale.")
    if curve is Filter.SQUARE:
        return (1 / np.sqrt(top) * voxels) ** 2
    if curve is Filter.SQUARE_ROOT:
        return np.sign(voxels) * np.sqrt(np.abs(voxels) * top)
    if curve is Filter.LOGARITHM:
        return np.sign(voxels) * np.log(np.abs(voxels) + 1) * (top / np.log(top + 1))
    return np.exp(np.log(top) / top * voxels)


def _gradient(prepared: Prepared, in_mm: bool) -> np.ndarray:
    around = widened(prepared.box, 1, prepared.image.GetSize()[::-1])
    magnitude = sitk.GetArrayFromImage(sitk.GradientMagnitude(prepared.image[around[::-1]], in_mm))
    return magnitude[box_between(*(box_limits(prepared.box) - box_limits(around)[0]))]


def _laplacian(prepared: Prepared, sigma_mm: float) -> np.ndarray:
    from RadiomicsHCCLib.features.laplacian import laplacian_of_gaussian

    shape = np.array(prepared.image.GetSize()[::-1])
    if (shape < np.maximum(np.ceil(sigma_mm / prepared.spacing_mm) + 1, _FEWEST_LOG_VOXELS)).any():
        size = " × ".join(map(str, shape[::-1]))
        raise InputError(
            f"The image around the region, {size} voxels, is too small for LoG with a sigma of {sigma_mm:g} mm. "
            "Leave that filter out, or raise padDistance."
        )
    return laplacian_of_gaussian(
        sitk.GetArrayViewFromImage(prepared.image), prepared.spacing_mm, sigma_mm, prepared.box
    )


def _wavelet_axes(prepared: Prepared) -> list[int]:
    return [axis for axis in ((2, 1) if prepared.is_picture else (2, 1, 0)) if axis != prepared.texture.across_axis]


def _wavelet_bands(prepared: Prepared, kind: ImageType) -> Iterator[np.ndarray]:
    """The undecimated transform. A band's letters are for x, y and z; each level filters the last one's LLL again."""
    import pywt

    if kind.wavelet not in pywt.wavelist(kind="discrete"):
        raise InputError(f"PyWavelets has no discrete wavelet named {kind.wavelet}.")
    axes = _wavelet_axes(prepared)
    reach = pywt.Wavelet(kind.wavelet).dec_len // 2 * (kind.skipped_levels + kind.levels)
    smooth, box = _periodic_surroundings(prepared, axes, reach)
    for level in range(1 - kind.skipped_levels, kind.levels + 1):
        (bands,) = pywt.swtn(smooth, kind.wavelet, level=1, axes=axes)
        smooth = bands.pop("a" * len(axes))
        if level > 0:
            yield from (bands.pop(band)[box] for band in sorted(bands))
    yield smooth[box]


def _periodic_surroundings(prepared: Prepared, axes: list[int], reach: int) -> tuple[np.ndarray, Box]:
    """The voxels within reach of the region, and its box among them. The image repeats, with an even period."""
    voxels = sitk.GetArrayViewFromImage(prepared.image)
    indices, box = [], []
    for axis, (span, length) in enumerate(zip(prepared.box, voxels.shape, strict=True)):
        extent = span.stop - span.start
        margin, to_even = (reach, extent % 2) if axis in axes else (0, 0)
        wanted = np.arange(span.start - margin, span.stop + margin + to_even)
        indices.append(wanted % (length + length % 2) % length)
        box.append(slice(margin, margin + extent))
    return voxels[np.ix_(*indices)], tuple(box)
