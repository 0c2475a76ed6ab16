"""The liver's outline with the reader's lesions in it, and the volumes that follow from them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.annotations import LiverOutline, Outline
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.liver_volumes import LiverVolumes
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.criteria.answers import Status
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import box_between, box_limits, widened
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.registration.match import carry_patch
from RadiomicsHCCLib.storage import digest
from RadiomicsHCCLib.workflows.case import aligning, case_regions
from RadiomicsHCCLib.workflows.case.model_limits import is_benign
from RadiomicsHCCLib.workflows.files.image_files import read_liver_patch

LEAST_CUT_MM2 = 200.0
"""Where less of the liver than this lies in a scan's outermost slice, only its very tip can be missing."""
_KEPT = 40
_T = TypeVar("_T")


@dataclass(frozen=True)
class _Lesion:
    """An observation's outline on the liver's image."""

    patch: Patch
    is_cut: bool  # by the edge of the image that it was drawn on


@dataclass(frozen=True)
class _Measured:
    """All that is slow to find, and changes only with the outlines."""

    liver_ml: float  # with every lesion
    is_cut: bool
    lesions: dict[int, _Lesion]
    apart: list[int]  # the lesions that touch neither the liver nor one that does


_results: dict[str, Any] = {}


def outline_whole_liver(opened: OpenCase, exam: Exam, progress: Progress = silent) -> LiverOutline:
    """Outline the liver if nobody has, and register each phase that has a lesion's outline to the liver's image.

    This is the slow part. `case_regions.use_liver` puts the result into the read.
    """
    if (image_id := liver_image(opened, exam)) is None:
        image_id = exam.reference_image.id
        case_regions.CaseRegions(opened, progress=part(progress, 0, 0.6)).liver_patch(image_id)
    pairs = [(other, image_id) for other in unregistered_images(opened, exam)]
    aligning.register_pairs(opened, pairs, part(progress, 0.6, 1))
    chosen = case_regions.chosen_liver(opened, exam)
    return chosen if chosen and chosen.file else LiverOutline(image_id)


def has_liver(opened: OpenCase, exam: Exam) -> bool:
    """Whether the reader has a liver outline here. An automatic one that they have not asked for does not count."""
    chosen = case_regions.chosen_liver(opened, exam)
    return chosen is not None and bool(case_regions.liver_files(opened, [exam], automatic=chosen.file is None))


def liver_image(opened: OpenCase, exam: Exam) -> str | None:
    """Return the image that the liver was outlined on, if it was."""
    found = case_regions.liver_file(opened, exam)
    return found[0] if found else None


def unregistered_images(opened: OpenCase, exam: Exam) -> list[str]:
    """Return the images with a lesion's outline that `outline_whole_liver` would register to the liver's."""
    liver_id = liver_image(opened, exam) or exam.reference_image.id
    images = sorted({outline.image for outline in _outlines(opened, exam).values()})
    return [each for each in images if not _is_aligned(opened, each, liver_id)]


def _is_aligned(opened: OpenCase, image_id: str, liver_id: str) -> bool:
    registration = aligning.stored_registration(opened, image_id, liver_id)
    return image_id == liver_id or (registration is not None and registration.quality.ok)


def use_automatic_liver(opened: OpenCase, exam: Exam) -> OpenCase:
    """Set the reader's own outline aside. `outline_whole_liver` makes the automatic one, if there is none yet."""
    image_id = case_regions.automatic_liver_image(opened, exam) or exam.reference_image.id
    return case_regions.use_liver(opened, LiverOutline(image_id))


def whole_liver(opened: OpenCase, exam: Exam) -> sitk.Image:
    """Return the liver with the lesions that can be placed in it, on the image that the liver was outlined on."""
    image_id, liver = _base(opened, exam)
    return _union([liver, *(each.patch for each in _lesions(opened, exam, image_id).values())]).image()


def edit_liver(opened: OpenCase, exam: Exam, voxels: np.ndarray) -> OpenCase:
    """Take what the reader painted over `whole_liver`, as voxels on its grid."""
    if not voxels.any():
        raise InputError("The liver's outline cannot be empty, so that edit was undone.")
    image_id, liver = _base(opened, exam)
    after = voxels != 0
    # The lesions are not stored with the liver, so that one that is redrawn or deleted leaves nothing behind.
    for lesion in (each.patch for each in _lesions(opened, exam, image_id).values()):
        after[lesion.box][lesion.voxels] = liver.within(lesion.box)[lesion.voxels]
    edited = Patch.trimmed(liver.grid, (0, 0, 0), after)
    if liver.combined(edited, np.logical_xor).is_empty:
        return opened
    return case_regions.store_liver(opened, image_id, edited)


def outlines_digest(opened: OpenCase, exam: Exam) -> str:
    """Return a digest that changes whenever `whole_liver` may."""
    liver_id = liver_image(opened, exam) or exam.reference_image.id
    lesions = [[number, _lesion_digest(opened, each, liver_id)] for number, each in _outlines(opened, exam).items()]
    return digest([opened.case.id, liver_id, case_regions.liver_state(opened, exam), lesions])


def _lesion_digest(opened: OpenCase, outline: Outline, liver_id: str) -> str:
    is_aligned = _is_aligned(opened, outline.image, liver_id)
    return digest([opened.case.id, outline.image, opened.outline_digest(outline), liver_id, is_aligned])


def liver_volumes(opened: OpenCase, exam: Exam, progress: Progress = silent) -> LiverVolumes | None:
    """Return the liver's volume and tumor burden, or None if the reader has no liver outline on this exam.

    Every observation counts as tumor unless it is benign. Nothing is outlined or registered here.
    """
    if not has_liver(opened, exam):
        return None
    measured = _recalled(outlines_digest(opened, exam), partial(_measure, opened, exam))
    outlines = _outlines(opened, exam)
    tumors, benign, treated = _kinds(opened, exam)
    counted = [number for number in tumors if number in measured.lesions]
    unplaced = [number for number in outlines if number not in measured.lesions]
    tumor_gaps = _sentences(
        ([number for number in tumors if number not in outlines], "{} {has} no outline."),
        ([number for number in unplaced if number in tumors], "{} {is} on a phase not aligned with the liver's."),
        ([number for number in counted if measured.lesions[number].is_cut], "{} {is} cut by the scan's edge."),
    )
    liver_gaps = ["The scan's edge cuts the liver."] if measured.is_cut else []
    liver_gaps += _sentences((measured.apart, "{} {is} apart from the liver's outline. Correct one of the outlines."))
    tumor_ml, overlap_ml = _tumor_ml([measured.lesions[number].patch for number in counted])
    notes = _sentences(
        (counted, "{} {is} counted as tumor."),
        ([number for number in counted if number in treated], "{} {is} treated, and counted whole, viable or not."),
        (benign, "{} {is} benign, and not counted as tumor."),
        ([number for number in counted if not opened.is_accepted(outlines[number])], "{} {has} no accepted outline."),
    )
    if overlap_ml:
        notes.append(f"The outlines overlap by {overlap_ml:.2g} mL, which is counted once.")
    if not tumors:
        notes.append("No tumor is recorded on this exam.")
    # The automatic outline misses tumor that bulges or holds lipiodol, so without each tumor it may be too small.
    liver_is_whole = not liver_gaps and not tumor_gaps
    tumor_is_whole = bool(tumors) and not tumor_gaps
    return LiverVolumes(
        liver_ml=round(measured.liver_ml, 1) if liver_is_whole else None,
        tumor_ml=round(tumor_ml, 2) if tumor_is_whole else None,
        burden_percent=round(100 * tumor_ml / measured.liver_ml, 3) if liver_is_whole and tumor_is_whole else None,
        outlined_liver_ml=round(measured.liver_ml, 1),
        outlined_tumor_ml=round(tumor_ml, 2),
        tumors=tuple(counted),
        automatic=not case_regions.liver_files(opened, [exam]),
        gaps=(*liver_gaps, *tumor_gaps),
        notes=tuple(notes),
    )


def _kinds(opened: OpenCase, exam: Exam) -> tuple[list[int], list[int], list[int]]:
    """Return the numbers of the observations that count as tumor, of the benign ones, and of the treated ones."""
    tumors, benign, treated = list[int](), list[int](), list[int]()
    for observation in history.observations_on(opened, exam):
        if observation.on(exam.id).absent:
            continue
        findings = history.findings(opened, observation, exam)
        if findings.answers.status is Status.TREATED or findings.treated_on:
            treated.append(observation.number)
        is_cancer = observation.number in treated or findings.answers.status is Status.PROVEN_MALIGNANT
        (tumors if is_cancer or not is_benign(findings) else benign).append(observation.number)
    return tumors, benign, treated


def _sentences(*cases: tuple[list[int], str]) -> list[str]:
    """Complete each sentence with its observations, and leave out those that have none."""
    sentences = []
    for numbers, sentence in cases:
        named = listed(list(map(str, numbers))) if numbers else ""
        if len(numbers) > 1:
            sentences.append(sentence.format(f"Observations {named}", **{"is": "are", "has": "have"}))
        elif numbers:
            sentences.append(sentence.format(f"Observation {named}", **{"is": "is", "has": "has"}))
    return sentences


def _outlines(opened: OpenCase, exam: Exam) -> dict[int, Outline]:
    """Return the exam's outlines by observation. One whose file is missing is no outline."""
    sightings = {each.number: each.on(exam.id) for each in opened.annotations.observations}
    return {
        number: each.outline
        for number, each in sightings.items()
        if each.outline and not each.absent and opened.outline_path(each.outline).is_file()
    }


def _base(opened: OpenCase, exam: Exam) -> tuple[str, Patch]:
    """Return the image that the liver was outlined on, and that outline without the lesions."""
    if (found := case_regions.liver_file(opened, exam)) is None:
        raise InputError(f"The liver has no outline on the {exam.label}. Outline it first.")
    return found[0], read_liver_patch(found[1], opened.on_disk(found[0]))


def _recalled(state: str, work: Callable[[], _T]) -> _T:
    """Do the work once for each state of the outlines, since a panel and a report ask after every click."""
    if state not in _results:
        if len(_results) >= _KEPT:
            _results.clear()
        _results[state] = work()
    return _results[state]


def _measure(opened: OpenCase, exam: Exam) -> _Measured:
    image_id, liver = _base(opened, exam)
    lesions = _lesions(opened, exam, image_id)
    patches = {number: each.patch for number, each in lesions.items()}
    whole = _union([liver, *patches.values()])
    return _Measured(whole.volume_ml, _area_at_edge_mm2(whole) > LEAST_CUT_MM2, lesions, _apart(liver, patches))


def _lesions(opened: OpenCase, exam: Exam, image_id: str) -> dict[int, _Lesion]:
    placed = {
        number: _recalled(_lesion_digest(opened, outline, image_id), partial(_placed, opened, outline, image_id))
        for number, outline in _outlines(opened, exam).items()
    }
    return {number: lesion for number, lesion in placed.items() if lesion}


def _placed(opened: OpenCase, outline: Outline, image_id: str) -> _Lesion | None:
    """Return the outline on the liver's image, in its own shape, or None if no sound registration takes it there."""
    drawn = placed = opened.patch(outline)
    if outline.image != image_id:
        if (registration := aligning.stored_registration(opened, outline.image, image_id)) is None:
            return None
        try:
            placed = carry_patch(registration, drawn.cropped(), opened.grid(image_id), keep_shape=True)
        except InputError:
            return None
    return _Lesion(placed, _area_at_edge_mm2(drawn) > 0 or _area_at_edge_mm2(placed) > 0)


def _union(patches: list[Patch]) -> Patch:
    limits = np.array([box_limits(each.box) for each in patches])
    start, stop = limits[:, 0].min(axis=0), limits[:, 1].max(axis=0)
    voxels = np.zeros(stop - start, bool)
    for each, own in zip(patches, limits, strict=True):
        voxels[box_between(*(own - start))] |= each.voxels
    return Patch(patches[0].grid, box_between(start, stop), voxels)


def _apart(liver: Patch, lesions: dict[int, Patch]) -> list[int]:
    def touches(lesion: Patch, other: Patch) -> bool:
        box = widened(lesion.box, 1, lesion.grid.shape)
        own, near = lesion.within(box), other.within(box)
        return bool((own & near).any() or (near.any() and (ndimage.binary_dilation(own) & near).any()))

    joined, left = [liver], dict(lesions)
    while joined:
        other = joined.pop()
        joined += [left.pop(number) for number, each in list(left.items()) if touches(each, other)]
    return list(left)


def _tumor_ml(lesions: list[Patch]) -> tuple[float, float]:
    """Return the volume that the outlines cover, and by how much the sum of their volumes exceeds it."""
    if not lesions:
        return 0.0, 0.0
    covered = _union(lesions)
    twice = sum(np.count_nonzero(each.voxels) for each in lesions) - np.count_nonzero(covered.voxels)
    return covered.volume_ml, int(twice) * math.prod(covered.grid.spacing) / 1000


def _area_at_edge_mm2(mask: Patch) -> float:
    """Return the largest area that a mask has in one of its image's six outermost slices."""
    grid, areas_mm2 = mask.grid, [0.0]
    for axis, (span, step_mm) in enumerate(zip(mask.box, grid.spacing[::-1], strict=True)):
        for end in (end for end in (0, grid.shape[axis] - 1) if span.start <= end < span.stop):
            voxels = np.count_nonzero(np.moveaxis(mask.voxels, axis, 0)[end - span.start])
            areas_mm2.append(int(voxels) * math.prod(grid.spacing) / step_mm)
    return max(areas_mm2)
