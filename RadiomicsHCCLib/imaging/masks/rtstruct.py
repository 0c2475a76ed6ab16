"""Read the closed contours of a DICOM RT Structure Set as masks."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from pydicom import Dataset

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import require_within_limit
from RadiomicsHCCLib.imaging.found import SourceSlice
from RadiomicsHCCLib.imaging.geometry import Grid, apply_affine
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.masks.planes import (
    SAME_PLANE_MM,
    MaskSlice,
    align_planes,
    distinct_heights,
    even_step,
    parallel_axis,
    slice_spacing_if_on_slices,
)
from RadiomicsHCCLib.imaging.masks.polygons import fill
from RadiomicsHCCLib.imaging.masks.segment import Choice, Colour, Segment

_CLOSED = ("CLOSED_PLANAR", "CLOSEDPLANAR_XOR")
_USUAL_SLICE_MM, _THICK_SLICE_MM, _THICKEST_SLICE_MM = 5.05, 10.05, 12.0
_LONG_RUN = 5
_FLAT_MM = 0.25
_ON_CENTRE_PIXELS = 0.02


def read_rtstruct(
    dataset: Dataset, path: Path, grid: Grid, wanted: Choice, slices: Sequence[SourceSlice | None]
) -> list[Segment]:
    """Read the wanted structures as segments on `grid`. Points and open lines enclose nothing, and are left out."""
    names = {int(roi.ROINumber): str(roi.get("ROIName") or "") for roi in dataset.StructureSetROISequence}
    segments = []
    for roi in dataset.ROIContourSequence:
        number = int(roi.ReferencedROINumber)
        # Some planning systems count from 0, which as a label is the background.
        label = number if number > 0 else max(0, *names) + 1 - number
        name = names.get(number) or f"Structure {number}"
        if not wanted(name, label):
            continue
        closed = [item for item in roi.get("ContourSequence", []) if item.ContourGeometricType in _CLOSED]
        contours = [np.array(item.ContourData, float).reshape(-1, 3) for item in closed]
        if not all(np.isfinite(contour).all() for contour in contours):
            raise InputError(f"{path} is damaged: a contour of {name} has a coordinate that is not a number.")
        if any(np.any(_area_vector(contour)) for contour in contours):
            patch = _rasterise(contours, grid, f"{path} ({name})", _drawn_on_image(closed, slices))
            segments.append(Segment(name, label, patch, _colour(roi)))
    return segments


def _rasterise(contours: list[np.ndarray], grid: Grid, source: str, drawn_on_image: bool | None) -> Patch:
    normal = max(map(_area_vector, contours), key=lambda vector: float(np.linalg.norm(vector)))
    to_patient = _plane_to_patient(normal / np.linalg.norm(normal), grid)
    drawn = [apply_affine(np.linalg.inv(to_patient), contour) for contour in contours]
    if any(np.ptp(contour[:, 0]) > _FLAT_MM for contour in drawn):
        raise InputError(f"{source} has contours that are not in parallel planes. Export it as a label map.")
    points = np.concatenate(drawn)[:, 1:]
    levels = np.array([contour[:, 0].mean() for contour in drawn])
    heights = distinct_heights(levels)
    require_within_limit((len(heights), *(int(side) + 1 for side in np.ptp(points, axis=0))), source)
    # Contours traced from a label map may run through the centres of its edge voxels, give or take their rounding.
    on_centres = np.abs(points - np.rint(points)).max() < _ON_CENTRE_PIXELS
    polygons = [np.rint(contour[:, 1:]) if on_centres else contour[:, 1:] for contour in drawn]
    thickness = _thickness(heights, to_patient, grid, drawn_on_image)
    plane_of = np.searchsorted(heights, levels, side="right") - 1
    planes = [
        MaskSlice(height, thickness, *fill([polygons[n] for n in np.flatnonzero(plane_of == index)]))
        for index, height in enumerate(heights)
    ]
    return align_planes(planes, to_patient, grid, source)


def _plane_to_patient(normal: np.ndarray, grid: Grid) -> np.ndarray:
    """The matrix from (height in mm, row, column) to LPS, with the image's pixels for contours along its slices."""
    matrix = grid.to_patient
    axis = parallel_axis(normal, grid)
    if axis is None:
        across = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
        across *= min(grid.spacing) / 2 / np.linalg.norm(across)
        matrix[:3, :3] = np.column_stack([normal, across, np.cross(normal, across)])
    else:
        matrix[:3, :3] = np.roll(matrix[:3, :3], -axis, axis=1)
        matrix[:3, 0] /= np.linalg.norm(matrix[:3, 0])
    return matrix


def _thickness(heights: np.ndarray, to_patient: np.ndarray, grid: Grid, drawn_on_image: bool | None) -> float:
    """The slice thickness in mm. The file has none, so it comes from the image or from the gaps between contours."""
    normal = to_patient[:3, 0]
    on_slices = slice_spacing_if_on_slices(to_patient[:3, 3] + np.outer(heights, normal), normal, grid)
    gaps = np.diff(heights)
    gaps = gaps[gaps < _THICKEST_SLICE_MM + SAME_PLANE_MM]
    one_slice = on_slices or float(np.abs(normal @ grid.to_patient[:3, :3]).max())
    if len(gaps) == 0:
        return one_slice
    step = even_step(heights, gaps.min()) or float(np.median(gaps))
    if drawn_on_image is False or (not on_slices and step <= _THICK_SLICE_MM):
        return step
    # The image's own slices show any gap. Only a regular run of contours is a solid that was drawn on fewer slices.
    run = np.count_nonzero(np.abs(gaps - step) < SAME_PLANE_MM + step / 100) + 1
    usual_slices = drawn_on_image is None and run >= 3 and step <= _USUAL_SLICE_MM
    return step if usual_slices or (run >= _LONG_RUN and step <= _THICK_SLICE_MM) else one_slice


def _drawn_on_image(contours: list[Dataset], slices: Sequence[SourceSlice | None]) -> bool | None:
    """Whether the contours refer to the image's own slices. None if either does not name its slices."""
    named = {item.get("ReferencedSOPInstanceUID") for each in contours for item in each.get("ContourImageSequence", ())}
    own = {source.sop_instance_uid for source in slices if source}
    return bool(named & own) if named - {None} and own else None


def _area_vector(contour: np.ndarray) -> np.ndarray:
    centred = contour - contour[:1]
    return np.cross(centred, np.roll(centred, -1, axis=0)).sum(axis=0) / 2


def _colour(roi: Dataset) -> Colour | None:
    if not roi.get("ROIDisplayColor"):
        return None
    red, green, blue = (int(channel) / 255 for channel in roi.ROIDisplayColor)
    return red, green, blue
