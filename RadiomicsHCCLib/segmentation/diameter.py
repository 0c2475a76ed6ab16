"""The size of an outline, as a reader would measure it with calipers."""

import numpy as np
import scipy  # which loads scipy.spatial only once it is used
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Point

_MAX_SMOOTHING_PIXELS = 2.5
_MARGIN_PIXELS = 6


def longest_in_plane_diameter(mask: sitk.Image) -> tuple[Point, Point]:
    """Return the ends, in LPS mm, of the longest line across a mask's nonzero voxels within one acquired slice.

    The line runs from outer edge to outer edge of one piece: the span of two separate nodules is the size of neither.
    """
    axis = slice_axis(mask)
    in_plane = [other for other in range(3) if other != axis]
    spacing_mm = np.array(mask.GetSpacing())[in_plane]
    slices = np.moveaxis(sitk.GetArrayViewFromImage(mask).T, axis, 0)
    occupied = np.flatnonzero(slices.any(axis=(1, 2)))
    if len(occupied) == 0:
        raise InputError("The outline is empty, so it has no diameter.")
    levels, chords = [], []
    for level in occupied:
        pieces, _ = ndimage.label(slices[level], np.ones((3, 3)))
        for label, box in enumerate(ndimage.find_objects(pieces), start=1):
            levels.append(level)
            chords.append(_longest_chord(pieces[box] == label, spacing_mm) + [part.start for part in box])
    lengths_mm = np.array([np.linalg.norm((end - start) * spacing_mm) for start, end in chords])
    tied = np.flatnonzero(lengths_mm > lengths_mm.max() - 1e-6)
    best = tied[len(tied) // 2]
    start, end = (np.insert(pixel, axis, levels[best]).tolist() for pixel in chords[best])
    return mask.TransformContinuousIndexToPhysicalPoint(start), mask.TransformContinuousIndexToPhysicalPoint(end)


def slice_axis(image: sitk.Image | sitk.ImageFileReader) -> int:
    """The axis across the acquired slices: the one that is spaced unlike the two others, else the most axial.

    It is not always the third, as converters reorder the axes.
    """
    spacing = np.log(image.GetSpacing())
    pixel_skew = np.abs(np.roll(spacing, 1) - np.roll(spacing, 2))
    if pixel_skew.max() < 0.01:
        return int(np.argmax(np.abs(image.GetDirection()[6:])))
    return int(np.argmin(pixel_skew) if pixel_skew.min() < 0.01 else np.argmax(spacing))


def _longest_chord(pixels: np.ndarray, spacing_mm: np.ndarray) -> np.ndarray:
    """The two ends of the longest chord of a 2D mask, in continuous pixel indices."""
    edge = _edge_points(pixels)
    hull = edge[scipy.spatial.ConvexHull(edge).vertices]
    lengths_mm = scipy.spatial.distance.cdist(hull * spacing_mm, hull * spacing_mm)
    return hull[list(np.unravel_index(lengths_mm.argmax(), lengths_mm.shape))]


def _edge_points(pixels: np.ndarray) -> np.ndarray:
    """A point of the edge between each inside pixel and each of its outside neighbours.

    Halfway would do on average, but the longest chord picks the staircase's outermost steps and so runs long.
    Each point is therefore put where the smoothed mask passes one half, though never beyond either pixel's centre.
    """
    # A piece of few pixels is all corners, which smoothing would wear away.
    sigma = min(max(pixels.shape) / 12, _MAX_SMOOTHING_PIXELS)
    inside = np.pad(pixels, _MARGIN_PIXELS)
    smooth = ndimage.gaussian_filter(inside.astype(float), sigma, mode="constant")
    # Smoothing pulls a curved edge inwards. Adding back the smoothed loss undoes that.
    smooth += ndimage.gaussian_filter(inside - smooth, sigma, mode="constant")
    points = []
    for step in ((0, 1), (1, 0), (0, -1), (-1, 0)):
        inner = np.argwhere(inside & ~np.roll(inside, np.negative(step), axis=(0, 1)))
        here, beyond = smooth[tuple(inner.T)], smooth[tuple((inner + step).T)]
        fraction = np.clip((here - 0.5) / np.maximum(here - beyond, 1e-9), 0.05, 0.95)
        points.append(inner + fraction[:, None] * step)
    return np.vstack(points) - _MARGIN_PIXELS
