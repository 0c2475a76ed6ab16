"""An observation's outline: drawn from its caliper, edited, accepted."""

import uuid
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases.read import Caliper, Outline
from RadiomicsHCCLib.cases.reading import Reading
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import Segment, read_segments, write_segments
from RadiomicsHCCLib.imaging.masks.line_outlines import outline_method, write_line_outline
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from RadiomicsHCCLib.terms import OutlineMethod
from RadiomicsHCCLib.workflows.editing import change_sighting, lies_at


def draw_outline(reading: Reading, number: int, caliper: Caliper, progress: Progress = silent) -> Outline:
    progress(0, "Outlining")
    mask = outline_lesion(reading.image(caliper.image), caliper.start, caliper.end)
    return store_outline(reading, number, caliper.image, mask)


def outline_from_file(reading: Reading, number: int, image_id: str, path: Path, segment: str | None = None) -> Outline:
    """An outline that was drawn elsewhere. `segment` is a name or label, and is needed if the file has several."""
    only = None if segment is None else lambda name, label: segment in (name, str(label))
    found = read_segments(path, reading.mask_reference(image_id), only)
    if len(found) != 1:
        cause = f"several segments ({', '.join(each.name for each in found)})" if found else f"no segment {segment}"
        raise InputError(f"{path} has {cause}. Give the name or label of one with --segment.")
    return store_outline(reading, number, image_id, found[0].mask, edited=outline_method(path) is OutlineMethod.DRAWN)


def store_outline(reading: Reading, number: int, image_id: str, mask: sitk.Image, edited: bool = False) -> Outline:
    """Write a new file and leave the old one, so that the read is whole at every moment. `attach` puts it to use."""
    outline = Outline(image_id, f"outlines/observation{number}-{image_id}-{uuid.uuid4().hex[:8]}.seg.nrrd", edited)
    name, path = f"Observation {number}", reading.outline_path(outline)
    if edited:
        write_segments([Segment(name, 1, mask)], path)
    else:
        write_line_outline(name, mask, path)
    return outline


def attach(reading: Reading, number: int, outline: Outline) -> Reading:
    return change_sighting(reading, number, reading.case.exam_of(outline.image).id, outline=outline)


def attach_if_still_wanted(
    reading: Reading, number: int, caliper: Caliper, outline: Outline, replaces: Outline | None
) -> Reading:
    """For an outline that took a while: the reader may since have measured again, edited or deleted."""
    exam_id = reading.case.exam_of(caliper.image).id
    now = next((each.on(exam_id) for each in reading.read.observations if each.number == number), None)
    if now and now.caliper == caliper and (now.outline == replaces or not is_readers_own(now.outline)):
        return attach(reading, number, outline)
    reading.outline_path(outline).unlink(missing_ok=True)
    return reading


def edit_outline(reading: Reading, number: int, image_id: str, voxels: np.ndarray) -> Reading:
    """Take what the reader painted, as voxels on the image's grid. With nothing left, there is no outline."""
    exam_id = reading.case.exam_of(image_id).id
    if not voxels.any():
        return change_sighting(reading, number, exam_id, outline=None)
    stored = reading.read.observation(number).on(exam_id).outline
    if (
        stored
        and reading.outline_digest(stored)
        and np.array_equal(sitk.GetArrayFromImage(reading.mask(stored)), voxels != 0)
    ):
        return reading
    mask = sitk.GetImageFromArray((voxels != 0).view(np.uint8))
    mask.CopyInformation(reading.blank(image_id))
    return attach(reading, number, store_outline(reading, number, image_id, mask, edited=True))


def is_readers_own(outline: Outline | None) -> bool:
    """Whether the reader has put work or their word into it, so that a new caliper must not replace it unasked."""
    return outline is not None and (outline.edited or bool(outline.accepted_digest))


def accept_outline(reading: Reading, number: int, exam_id: str) -> Reading:
    outline = _outline(reading, number, exam_id)
    digest = reading.outline_digest(outline)
    if digest is None:
        raise InputError(f"{reading.outline_path(outline)} is missing. Outline the observation again.")
    caliper = reading.read.observation(number).on(exam_id).caliper
    if caliper and not lies_at(reading, outline, caliper):
        raise InputError(f"The outline of observation {number} does not lie at its caliper. Draw one of them again.")
    return attach(reading, number, replace(outline, accepted_digest=digest))


def outline_caliper(reading: Reading, number: int, exam_id: str, progress: Progress = silent) -> Caliper:
    """The outline's longest diameter within one slice, for the reader to take as the size."""
    outline = _outline(reading, number, exam_id)
    progress(0, "Measuring the outline")
    return Caliper(outline.image, *longest_in_plane_diameter(reading.mask(outline)))


def _outline(reading: Reading, number: int, exam_id: str) -> Outline:
    outline = reading.read.observation(number).on(exam_id).outline
    if outline is None:
        raise InputError(f"Observation {number} has no outline on the {reading.case.exam(exam_id).label}.")
    return outline
