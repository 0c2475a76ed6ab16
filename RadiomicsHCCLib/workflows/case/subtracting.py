"""An exam's subtractions, which show enhancement where a lesion is bright before contrast.

They are only looked at. None is among the exam's images, so none can be measured, registered to or given features.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.cases.case import SUBTRACTION_PREFIX, CaseImage, Exam, ScannerSubtraction
from RadiomicsHCCLib.cases.image_files import require_image
from RadiomicsHCCLib.cases.open_case import OpenCase, inside
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging import subtraction as voxels
from RadiomicsHCCLib.imaging.geometry import AnyImage
from RadiomicsHCCLib.imaging.volumes import read_volume, write_volume
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.storage.atomic import write_text
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Modality, Phase
from RadiomicsHCCLib.workflows.case import aligning

_SAME_VOXEL = 0.02
_CT_WINDOW_HU = (-25.0, 150.0)


@dataclass(frozen=True)
class Subtraction:
    """`phase` is set only if this is known to be that phase minus the precontrast image.

    `source` is the enhanced image, and `moves_with` the image in whose breath-hold the subtraction lies.
    """

    id: str
    exam_id: str
    file: str
    label: str
    computed: bool
    phase: Phase | None
    source: str | None
    moves_with: str
    fingerprint: str = ""


def subtractions(opened: OpenCase, exam: Exam) -> list[Subtraction]:
    return listed(opened.folder, exam)


def listed(folder: Path, exam: Exam) -> list[Subtraction]:
    """Return the scanner's subtractions and the computed ones that fit today's phases, in the order of acquisition."""
    found = [_scanners(exam, each) for each in exam.subtractions] + list(_computable(exam))
    order = {image.id: at for at, image in enumerate(exam.images)}
    present = (each for each in found if inside(folder, each.file).is_file())
    return sorted(present, key=lambda each: order.get(each.source or "", len(order)))


def subtraction_of(opened: OpenCase, exam: Exam, phase: Phase) -> Subtraction | None:
    """Return that phase minus the precontrast image. Of several, it is that of the image that stands for the phase."""
    image = exam.image_of(phase)
    found = [each for each in subtractions(opened, exam) if each.phase is phase]
    return next((each for each in found if image and each.source == image.id), found[-1] if found else None)


def find(opened: OpenCase, subtraction_id: str) -> Subtraction | None:
    exams = opened.case.exams if subtraction_id.startswith(SUBTRACTION_PREFIX) else ()
    return next((each for exam in exams for each in subtractions(opened, exam) if each.id == subtraction_id), None)


def path_of(opened: OpenCase, subtraction: Subtraction) -> Path:
    path = inside(opened.folder, subtraction.file)
    if not subtraction.computed:
        require_image(path, subtraction.fingerprint)
    return path


def image_of(opened: OpenCase, subtraction: Subtraction) -> sitk.Image:
    return read_volume(path_of(opened, subtraction))


def window(opened: OpenCase, subtraction: Subtraction) -> tuple[float, float]:
    """Return the values to show as black and as white. A CT that we subtracted is in Hounsfield units."""
    if subtraction.computed and opened.case.exam(subtraction.exam_id).modality is Modality.CT:
        return _CT_WINDOW_HU
    return voxels.display_window(image_of(opened, subtraction))


def missing(opened: OpenCase, exam: Exam) -> list[CaseImage]:
    """Return the enhanced images whose subtraction has been neither made nor refused."""
    return [opened.case.image(each.source or "") for each in _waiting(opened, exam)]


def refusals(opened: OpenCase, exam: Exam) -> dict[str, str]:
    """Return why each enhanced image that was found unfit for a subtraction is so, by its identifier."""
    notes = {each.source or "": _refusal_path(opened, each) for each in _computable(exam)}
    return {image_id: path.read_text("utf-8") for image_id, path in notes.items() if path.is_file()}


def summary(opened: OpenCase, exam: Exam) -> list[str]:
    """Return a sentence on the subtractions that the exam has, and one for each that was refused."""
    labels = "; ".join(each.label for each in subtractions(opened, exam))
    refused = [
        f"The {exam.phase_of(opened.case.image(image_id)).label} image has no subtraction. {why}"
        for image_id, why in refusals(opened, exam).items()
    ]
    return [f"Subtractions: {labels}.", *refused] if labels else refused


def why_none(exam: Exam) -> str:
    """Say why no subtraction can be computed for this exam, or return an empty text."""
    if exam.modality is None:
        return "A subtraction needs the exam's modality. Set it."
    if exam.image_of(Phase.PRECONTRAST) is None:
        return f"The {exam.label} has no precontrast image to subtract."
    if not any(image.phase in POSTCONTRAST_PHASES for image in exam.images):
        return f"The {exam.label} has no contrast phase to subtract from."
    return ""


def compute_subtractions(opened: OpenCase, exam: Exam, progress: Progress = silent) -> dict[str, str]:
    """Align the phases, and subtract the precontrast image from each that has no subtraction from the scanner.

    Return the reason for each image that got none, by its identifier.
    """
    if reason := why_none(exam):
        raise InputError(reason)
    qualities = aligning.align_phases(opened, exam, part(progress, 0, 0.85))
    precontrast, waiting, unaligned = exam.images_of(Phase.PRECONTRAST)[-1].id, _waiting(opened, exam), {}
    grid = opened.grid(exam.reference_image.id)
    subtracter = voxels.Subtracter(_placed(opened, precontrast), grid, exam.modality or Modality.MR)
    for at, each in enumerate(waiting):
        progress(0.85 + 0.15 * at / len(waiting), "Subtracting")
        pair = each.source or "", precontrast
        if failed := [name for name in pair if name in qualities and not qualities[name].ok]:
            label = exam.phase_of(opened.case.image(failed[0])).label
            unaligned[pair[0]] = f"The {label} image could not be aligned. {' '.join(qualities[failed[0]].problems)}"
        else:
            _compute(opened, exam, each, subtracter)
    return refusals(opened, exam) | unaligned


def obtain(opened: OpenCase, exam: Exam, phase: Phase) -> sitk.Image:
    """Return that phase's subtraction, after computing it if there is none."""
    if phase not in POSTCONTRAST_PHASES or (image := exam.image_of(phase)) is None:
        raise InputError(f"The {exam.label} has no contrast phase '{phase}' to subtract from.")
    reasons = {} if subtraction_of(opened, exam, phase) else compute_subtractions(opened, exam)
    if (found := subtraction_of(opened, exam, phase)) is None:
        raise InputError(f"The {phase.label} image has no subtraction. {reasons.get(image.id, '')}".strip())
    return image_of(opened, found)


def _placed(opened: OpenCase, image_id: str) -> voxels.Placed:
    registration = aligning.phase_registration(opened, image_id)
    return opened.on_disk(image_id), registration.transform if registration else None


def _compute(opened: OpenCase, exam: Exam, wanted: Subtraction, subtracter: voxels.Subtracter) -> None:
    enhanced = _placed(opened, wanted.source or "")
    try:
        if exam.modality is Modality.MR:
            _require_same_sequence(enhanced[0], subtracter.precontrast)
        image = subtracter.subtract_from(enhanced)
    except voxels.UnfitError as error:
        write_text(_refusal_path(opened, wanted), str(error))
    else:
        write_volume(image, inside(opened.folder, wanted.file), compressed=False)


def _require_same_sequence(enhanced: AnyImage, precontrast: AnyImage) -> None:
    if any(abs(a / b - 1) > _SAME_VOXEL for a, b in zip(enhanced.GetSpacing(), precontrast.GetSpacing(), strict=True)):
        raise voxels.UnfitError(
            "Its voxels differ in size from the precontrast image's. MR signal can be subtracted only between scans "
            "that were acquired alike."
        )


def _waiting(opened: OpenCase, exam: Exam) -> list[Subtraction]:
    return [
        each
        for each in _computable(exam)
        if not (inside(opened.folder, each.file).is_file() or _refusal_path(opened, each).is_file())
    ]


def _refusal_path(opened: OpenCase, subtraction: Subtraction) -> Path:
    return inside(opened.folder, subtraction.file).with_suffix(".txt")


def _computable(exam: Exam) -> Iterator[Subtraction]:
    """Yield the subtractions that the scanner has not made. A file's name holds all that it depends on."""
    precontrast, reference = exam.image_of(Phase.PRECONTRAST), exam.reference_image.id
    if precontrast is None or exam.modality is None:
        return
    given = {each.source for each in exam.subtractions if _scanners(exam, each).phase}
    for image in exam.images:
        if image.phase in POSTCONTRAST_PHASES and image.id not in given:
            name = f"{SUBTRACTION_PREFIX}{exam.modality}-{image.id}-{precontrast.id}-on-{reference}"
            phase = exam.phase_of(image)
            label = f"{phase.label} − precontrast, computed"
            yield Subtraction(name, exam.id, f"images/{exam.id}/{name}.nrrd", label, True, phase, image.id, reference)


def _scanners(exam: Exam, stored: ScannerSubtraction) -> Subtraction:
    phases = {image.id: exam.phase_of(image) for image in exam.images}
    enhanced, subtracted = (phases.get(name or "", Phase.UNASSIGNED) for name in (stored.source, stored.subtracted))
    is_known = Phase.UNASSIGNED not in (enhanced, subtracted)
    label = (
        f"{enhanced.label} − {subtracted.label}, scanner's" if is_known else "subtraction of unknown phases, scanner's"
    )
    phase = enhanced if enhanced in POSTCONTRAST_PHASES and subtracted is Phase.PRECONTRAST else None
    moves_with = stored.source or exam.reference_image.id
    return Subtraction(
        stored.id, exam.id, stored.file, label, False, phase, stored.source, moves_with, stored.fingerprint
    )


def with_sources(exam: Exam, folder: Path) -> Exam:
    """Return the exam after finding, for each subtraction of unknown origin, the two images that it was made from."""
    if all(each.source for each in exam.subtractions):
        return exam
    candidates = {}
    for image in exam.images:
        if image.phase in (*aligning.DYNAMIC_PHASES, Phase.UNASSIGNED):
            with suppress(InputError):  # A missing file is reported where it is needed.
                candidates[image.id] = voxels.comparable(read_volume(inside(folder, image.file)))

    def matched(stored: ScannerSubtraction) -> ScannerSubtraction:
        path = inside(folder, stored.file)
        pair = voxels.made_from(read_volume(path), candidates) if not stored.source and path.is_file() else None
        return replace(stored, source=pair[0], subtracted=pair[1]) if pair else stored

    return replace(exam, subtractions=tuple(map(matched, exam.subtractions)))
