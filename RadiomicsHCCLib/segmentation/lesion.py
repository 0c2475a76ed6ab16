"""A lesion's 3D outline from one caliper line across its longest diameter."""

import math

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.volumes import require_inside
from RadiomicsHCCLib.segmentation.lesion_evidence import edge_evidence
from RadiomicsHCCLib.segmentation.lesion_frame import CaliperFrame
from RadiomicsHCCLib.segmentation.lesion_rays import Neighbourhood
from RadiomicsHCCLib.segmentation.lesion_surface import DIRECTIONS, RADII, Surface, fit_surface
from RadiomicsHCCLib.terms import Point

MIN_CALIPER_MM = 2.0
MAX_CALIPER_MM = 300.0

_ENDS = np.array([(-1.0, 0.0, 0.0), (1.0, 0.0, 0.0)])
_ROUNDS = 4
_ANCHOR = 0.035
_WIDE = 0.12
_FULL = 10.0
_RECENTRE = 1.0


def outline_lesion(image: sitk.Image, start: Point, end: Point) -> sitk.Image:
    """Outline the lesion whose opposite edges the caliper joins: one connected piece of 1s on the image's grid."""
    _require_usable(image, start, end)
    frame = CaliperFrame.of(image, start, end)
    centre, surface = _find_surface(image, frame)
    return _to_mask(image, frame, centre, surface)


def _require_usable(image: sitk.Image, start: Point, end: Point) -> None:
    if image.GetDimension() != 3 or image.GetNumberOfComponentsPerPixel() != 1:
        raise InputError("A lesion can be outlined only on a 3D image with one value in each voxel.")
    for point in (start, end):
        require_inside(image, point, "the image")
    length_mm = math.dist(start, end)
    if not MIN_CALIPER_MM <= length_mm <= MAX_CALIPER_MM:
        raise InputError(
            f"The caliper is {length_mm:.1f} mm long, and an outline needs {MIN_CALIPER_MM:.0f} to "
            f"{MAX_CALIPER_MM:.0f} mm. Draw it from edge to edge across the lesion's longest diameter."
        )


def _find_surface(image: sitk.Image, frame: CaliperFrame) -> tuple[np.ndarray, Surface]:
    """Alternate between learning how the lesion looks and finding where that look ends."""
    neighbourhood = Neighbourhood(image, frame)
    voxel = math.prod(image.GetSpacing()) ** (1 / 3) / frame.half_length_mm
    anchor_error = math.hypot(_ANCHOR, 0.3 * voxel)
    trust = min(1.0, 1 / (_FULL * voxel))
    centre = np.zeros(3)
    surface = fit_surface(_size_limit(), _ENDS, anchor_error)
    belief = surface.belief
    for step in range(_ROUNDS):
        if step:
            shift = _RECENTRE * surface.centroid
            shift *= min(1, 0.3 / (np.linalg.norm(centre + shift) + 1e-9))
            offsets = shift + DIRECTIONS[:, None] * RADII[:, None]
            belief = (
                np.exp(
                    -0.5
                    * ((np.linalg.norm(offsets, axis=-1) - surface.radius(np.moveaxis(offsets, -1, 0))) / _SOFT) ** 2
                )
                + 1e-12
            )
            belief /= belief.sum(axis=1, keepdims=True)
            centre = centre + shift
        evidence = trust * edge_evidence(neighbourhood.profiles(centre), belief)
        surface = fit_surface(evidence + _size_limit(), _ENDS - centre, anchor_error)
    return centre, surface


_SOFT = 0.06


def _size_limit() -> np.ndarray:
    """A log prior against reaching further, in the caliper's plane, than the longest diameter allows."""
    in_plane = np.hypot(DIRECTIONS[:, 0], DIRECTIONS[:, 1])[:, None] * RADII
    return -0.5 * (np.maximum(in_plane - 1.03, 0) / _WIDE) ** 2


def _to_mask(image: sitk.Image, frame: CaliperFrame, centre: np.ndarray, surface: Surface) -> sitk.Image:
    radii = surface.radius(DIRECTIONS.T)
    box = frame.box(centre + 1.05 * radii[:, None] * DIRECTIONS, image.GetSize())
    indices = np.moveaxis(np.mgrid[box], 0, -1)
    offsets = np.moveaxis(frame.from_index(indices) - centre, -1, 0)
    depth = surface.radius(offsets) - np.linalg.norm(offsets, axis=0)
    pieces, _ = ndimage.label(depth >= min(0, depth.max()))
    voxels = np.zeros(image.GetSize()[::-1], np.uint8)
    voxels.T[box] = pieces == 1 + np.argmax(np.bincount(pieces.ravel())[1:])
    mask = sitk.GetImageFromArray(voxels)
    mask.CopyInformation(image)
    return mask
