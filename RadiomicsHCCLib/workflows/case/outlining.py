"""An observation's outline: drawn from its caliper, edited, accepted."""

import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases.annotations import Caliper, Outline
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import Segment, read_segments, write_segments
from RadiomicsHCCLib.imaging.masks.line_outlines import outline_method, write_line_outline
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from RadiomicsHCCLib.terms import OutlineMethod
from RadiomicsHCCLib.workflows.case.editing import change_sighting, lies_at


def draw_outline(opened: OpenCase, number: int, caliper: Caliper, progress: Progress = silent) -> Outline:
    progress(0, "Outlining")
    mask = outline_lesion(opened.image(caliper.image), caliper.start, caliper.end)
    return store_outline(opened, number, caliper.image, mask)


def outline_from_file(opened: OpenCase, number: int, image_id: str, path: Path, segment: str | None = None) -> Outline:
    """Store an outline from a mask file. `segment` is a name or label, and is needed if the file has several."""
    only = None if segment is None else lambda name, label: segment in (name, str(label))
    found = read_segments(path, opened.mask_reference(image_id), only)
    if len(found) != 1:
        cause = f"several segments ({', '.join(each.name for each in found)})" if found else f"no segment {segment}"
        raise InputError(f"{path} has {cause}. Give the name or label of one with --segment.")
    return store_outline(opened, number, image_id, found[0].mask, edited=outline_method(path) is OutlineMethod.DRAWN)


def store_outline(opened: OpenCase, number: int, image_id: str, mask: sitk.Image, edited: bool = False) -> Outline:
    """Write a new file and leave the old one, so that the read is whole at every moment. `attach` puts it to use."""
    outline = Outline(image_id, f"outlines/observation{number}-{image_id}-{uuid.uuid4().hex[:8]}.seg.nrrd", edited)
    name, path = f"Observation {number}", opened.outline_path(outline)
    if edited:
        write_segments([Segment(name, 1, mask)], path)
    else:
        write_line_outline(name, mask, path)
    return outline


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
    is_stored = stored and opened.outline_digest(stored)
    if stored and is_stored and np.array_equal(sitk.GetArrayFromImage(opened.mask(stored)), voxels != 0):
        return opened
    mask = sitk.GetImageFromArray((voxels != 0).view(np.uint8))
    mask.CopyInformation(opened.blank(image_id))
    return attach(opened, number, store_outline(opened, number, image_id, mask, edited=True))


def is_readers_own(outline: Outline | None) -> bool:
    """Whether the reader has edited or accepted the outline, so that a new caliper must not replace it unasked."""
    return outline is not None and (outline.edited or bool(outline.accepted_digest))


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
    return Caliper(outline.image, *longest_in_plane_diameter(opened.mask(outline)))


def _outline(opened: OpenCase, number: int, exam_id: str) -> Outline:
    outline = opened.sighting(number, exam_id).outline
    if outline is None:
        raise InputError(f"Observation {number} has no outline on the {opened.case.exam(exam_id).label}.")
    return outline
