"""An observation's outline: drawn from its caliper or taken from elsewhere, corrected, accepted."""

import uuid
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.cases.annotations import Caliper, Outline, OutlineSource
from RadiomicsHCCLib.cases.open_case import OpenCase, inside
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import Segment, read_segments, write_segments
from RadiomicsHCCLib.imaging.masks.alignment import align
from RadiomicsHCCLib.imaging.masks.line_outlines import outline_method, write_line_outline
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.volumes import require_inside
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter
from RadiomicsHCCLib.segmentation.lesion.bending import bend, require_few
from RadiomicsHCCLib.terms import OutlineMethod, Point
from RadiomicsHCCLib.workflows.case import aligning
from RadiomicsHCCLib.workflows.case.editing import BREATHING_MOTION_MM, change_sighting, lies_at
from RadiomicsHCCLib.workflows.files.lesion_outlines import outline_nearby


def draw_outline(opened: OpenCase, number: int, caliper: Caliper, progress: Progress = silent) -> Outline:
    progress(0, "Outlining")
    patch = outline_nearby(opened.on_disk(caliper.image), caliper.start, caliper.end)
    return _stored(opened, number, Outline(caliper.image, "", source=OutlineSource.CALIPER, line=caliper), patch)


def correct_outline(opened: OpenCase, number: int, image_id: str, points: Sequence[Point]) -> OpenCase:
    """Make the outline pass through more points of the lesion's edge, which may lie on any image of its exam.

    An outline from a caliper is fitted afresh to all its points. One that was brushed or taken from elsewhere holds
    work that no fit could repeat, so it is only bent near the new points.
    """
    outline = _outline(opened, number, opened.case.exam_of(image_id).id)
    edge_points = (*outline.edge_points, *(_carried(opened, point, image_id, outline.image) for point in points))
    require_few(edge_points)
    if outline.line and not outline.edited and _is_as_made(opened, outline):
        patch = outline_nearby(opened.on_disk(outline.image), outline.line.start, outline.line.end, edge_points)
    else:
        patch, brushed = opened.patch(outline), _brushed(opened, outline)
        outline = replace(outline, edited=True)
        for count in range(len(outline.edge_points), len(edge_points)):
            patch = bend(patch, edge_points[count], edge_points[:count], brushed)
    return attach(opened, number, _stored(opened, number, replace(outline, edge_points=edge_points), patch))


def _carried(opened: OpenCase, point: Point, from_id: str, to_id: str) -> Point:
    if from_id != to_id:
        require_inside(opened.on_disk(from_id), point, f"the {opened.case.image(from_id).phase.label} image")
        point = aligning.from_reference(opened, to_id, aligning.to_reference(opened, from_id, point))
    require_inside(opened.on_disk(to_id), point, f"the {opened.case.image(to_id).phase.label} image")
    return aligning.as_point(np.array(point, float))


def _is_as_made(opened: OpenCase, outline: Outline) -> bool:
    """Whether no other program has edited the file of an outline from a caliper."""
    path = opened.outline_path(outline)
    return not path.exists() or outline_method(path) is OutlineMethod.LINE


def take_segment(
    opened: OpenCase, number: int, image_id: str, voxels: np.ndarray, to_patient: np.ndarray, name: str
) -> OpenCase:
    """Take a segment as the outline. `to_patient` takes its indices to LPS on the image, whose grid may be another.

    A segment may hold every lesion of a liver. Only its pieces that lie at the observation's caliper are taken.
    """
    if not voxels.any():
        raise InputError(f"{name} is empty.")
    patch = align(voxels != 0, to_patient, opened.grid(image_id), name)
    if caliper := opened.sighting(number, opened.case.exam_of(image_id).id).caliper:
        pieces, _ = ndimage.label(patch.voxels, np.ones((3, 3, 3)))
        centre = _carried(opened, caliper.centre, caliper.image, image_id)
        apart_mm = np.linalg.norm(patch.grid.to_points(np.argwhere(pieces) + patch.start) - centre, axis=1)
        if apart_mm.min() > caliper.length_mm / 2 + (0 if image_id == caliper.image else BREATHING_MOTION_MM):
            raise InputError(f"{name} lies {apart_mm.min():.0f} mm from the caliper of observation {number}.")
        near = pieces[pieces > 0][apart_mm <= max(caliper.length_mm / 2, apart_mm.min())]
        patch = Patch.trimmed(patch.grid, patch.start, np.isin(pieces, np.unique(near)))
    outline = Outline(image_id, "", edited=True, source=OutlineSource.SEGMENT)
    return attach(opened, number, _stored(opened, number, outline, patch))


def outline_from_file(opened: OpenCase, number: int, image_id: str, path: Path, segment: str | None = None) -> Outline:
    """Store an outline from a mask file. `segment` is a name or label, and is needed if the file has several."""
    only = None if segment is None else lambda name, label: segment in (name, str(label))
    found = read_segments(path, opened.mask_reference(image_id), only)
    if len(found) != 1:
        cause = f"several segments ({', '.join(each.name for each in found)})" if found else f"no segment {segment}"
        raise InputError(f"{path} has {cause}. Give the name or label of one with --segment.")
    outline = Outline(image_id, "", edited=outline_method(path) is OutlineMethod.DRAWN, source=OutlineSource.FILE)
    return _stored(opened, number, outline, found[0].patch)


def store_outline(
    opened: OpenCase, number: int, image_id: str, mask: sitk.Image, source: OutlineSource | None = None
) -> Outline:
    """Store a mask that is on the image's grid. `attach` puts it to use."""
    return _stored(opened, number, Outline(image_id, "", source=source), Patch.of(mask))


def _stored(opened: OpenCase, number: int, outline: Outline, patch: Patch) -> Outline:
    """Write a new file and leave the old one, so that the read is whole at every moment and can be undone."""
    outline = replace(outline, file=_new_file(number, outline.image, "seg"), accepted_digest="")
    name, path = f"Observation {number}", opened.outline_path(outline)
    if outline.method is OutlineMethod.DRAWN:
        write_segments([Segment(name, 1, patch)], path, cropped=True)
    else:
        points = (outline.line.start, outline.line.end, *outline.edge_points) if outline.line else ()
        write_line_outline(name, patch, path, points, cropped=True)
    return outline


def _new_file(number: int, image_id: str, kind: str) -> str:
    return f"outlines/observation{number}-{image_id}-{uuid.uuid4().hex[:8]}.{kind}.nrrd"


def attach(opened: OpenCase, number: int, outline: Outline) -> OpenCase:
    return change_sighting(opened, number, opened.case.exam_of(outline.image).id, outline=outline)


def attach_if_still_wanted(
    opened: OpenCase, number: int, caliper: Caliper, outline: Outline, replaces: Outline | None
) -> OpenCase:
    """Attach an outline made in the background, unless the reader has since measured again, edited or deleted."""
    exam_id = opened.case.exam_of(caliper.image).id
    now = next((each.on(exam_id) for each in opened.annotations.observations if each.number == number), None)
    if now and now.caliper == caliper and (now.outline == replaces or not is_readers_own(now.outline)):
        return attach(opened, number, outline)
    opened.outline_path(outline).unlink(missing_ok=True)
    return opened


def edit_outline(opened: OpenCase, number: int, image_id: str, voxels: np.ndarray) -> OpenCase:
    """Take what the reader painted, as voxels on the image's grid. With nothing left, there is no outline."""
    exam_id = opened.case.exam_of(image_id).id
    if not voxels.any():
        return change_sighting(opened, number, exam_id, outline=None)
    stored = opened.sighting(number, exam_id).outline
    patch = Patch.trimmed(opened.grid(image_id), (0, 0, 0), voxels)
    if not (stored and stored.image == image_id and opened.outline_digest(stored)):
        return attach(opened, number, _stored(opened, number, Outline(image_id, "", edited=True), patch))
    brushed = patch.combined(opened.patch(stored), np.logical_xor)
    if brushed.is_empty:
        return opened
    if earlier := _brushed(opened, stored):
        brushed = brushed.combined(earlier, np.logical_or)
    file = _new_file(number, image_id, "brushed")
    write_segments([Segment("Brushed", 1, brushed)], inside(opened.read_folder, file), cropped=True)
    return attach(opened, number, _stored(opened, number, replace(stored, edited=True, brushed=file), patch))


def _brushed(opened: OpenCase, outline: Outline) -> Patch | None:
    path = inside(opened.read_folder, outline.brushed)
    return read_segments(path, opened.on_disk(outline.image))[0].patch if path.is_file() else None


def is_readers_own(outline: Outline | None) -> bool:
    """Whether the reader has corrected or accepted the outline, so that a new caliper must not replace it unasked."""
    return outline is not None and bool(outline.edited or outline.edge_points or outline.accepted_digest)


def accept_outline(opened: OpenCase, number: int, exam_id: str) -> OpenCase:
    outline = _outline(opened, number, exam_id)
    digest = opened.outline_digest(outline)
    if digest is None:
        raise InputError(f"{opened.outline_path(outline)} is missing. Outline the observation again.")
    caliper = opened.sighting(number, exam_id).caliper
    if caliper and not lies_at(opened, outline, caliper):
        raise InputError(f"The outline of observation {number} does not lie at its caliper. Draw one of them again.")
    return attach(opened, number, replace(outline, accepted_digest=digest))


def outline_caliper(opened: OpenCase, number: int, exam_id: str, progress: Progress = silent) -> Caliper:
    """The outline's longest diameter within one slice, for the reader to take as the size."""
    outline = _outline(opened, number, exam_id)
    progress(0, "Measuring the outline")
    return Caliper(outline.image, *longest_in_plane_diameter(opened.patch(outline).cropped()))


def outline_volume_ml(opened: OpenCase, outline: Outline, progress: Progress = silent) -> float:
    return opened.patch(outline).volume_ml


def _outline(opened: OpenCase, number: int, exam_id: str) -> Outline:
    outline = opened.sighting(number, exam_id).outline
    if outline is None:
        raise InputError(f"Observation {number} has no outline on the {opened.case.exam(exam_id).label}.")
    return outline
