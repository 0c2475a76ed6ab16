"""Images into a case."""

import datetime
import shutil
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path

from RadiomicsHCCLib.cases.case import SUBTRACTION_PREFIX, Case, CaseImage, Exam, ScannerSubtraction
from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cases.open_case import has_case_images, is_case, load_case, write_case
from RadiomicsHCCLib.cases.study import is_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import FoundExam, FoundImage, FoundSubtraction, Patient, Skipped
from RadiomicsHCCLib.imaging.intake import read_sources
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.terms import CASE_FILE, Agent, Modality
from RadiomicsHCCLib.workflows.case import repairing, subtracting
from RadiomicsHCCLib.workflows.case.repairing import UnlistedImage

_STAGING = ".import"
_KEPT_AS_FOUND = {field.name for field in fields(FoundImage)} & {field.name for field in fields(CaseImage)}


class DifferentPatientsError(InputError):
    """The images may be of several patients. The message names nobody, since it may be logged; `patients` does."""

    patients: tuple[Patient, ...] = ()


@dataclass(frozen=True)
class Overrides:
    """What the user says about files that do not say it themselves."""

    date: datetime.date | None = None
    modality: Modality | None = None
    patient: Patient | None = None
    same_patient: bool = False
    hold_back: bool = False  # leave out each image that may identify its patient, as a study must


@dataclass(frozen=True)
class Imported:
    folder: Path
    case: Case
    added: int
    skipped: tuple[Skipped, ...]
    restored: int = 0  # images of the case whose files were missing or changed
    held: tuple[Skipped, ...] = ()
    relisted: int = 0  # images in the folder that `case.json` had lost, with their confirmed phases


def import_images(
    sources: Sequence[Path], folder: Path, overrides: Overrides | None = None, progress: Progress = silent
) -> Imported:
    """Import DICOM folders, zips or image files into the case in `folder`: a new, an existing or a damaged one.

    `overrides` gives what the files do not say. If anything fails, the folder is left as it was.
    """
    folder = folder.resolve()
    if any(map(is_study, (folder, *folder.parents))):
        raise InputError("Images enter a study only under a pseudonym. Use `study import`, or the HCC Study module.")
    if folder.exists() and not _may_hold_a_case(folder):
        raise InputError(f"{folder} is neither a case nor an empty folder. Choose a new folder for the case.")
    is_new, is_ours = not folder.exists(), False
    try:
        with locked(folder):
            is_ours = True
            shutil.rmtree(folder / _STAGING, ignore_errors=True)  # left by an import that was killed
            try:
                return _import(sources, folder, overrides or Overrides(), progress)
            finally:
                shutil.rmtree(folder / _STAGING, ignore_errors=True)
    except BaseException:
        if is_new and is_ours:  # Without the lock, the folder is another import's.
            discard_unfinished(folder)
        raise


def discard_unfinished(new_folder: Path) -> None:
    """Remove a folder that was made for an import, unless a case came of it."""
    if not is_case(new_folder):
        shutil.rmtree(new_folder, ignore_errors=True)


def discard_staged(folder: Path) -> None:
    """Remove the images that a killed import has left in a case. They may be another patient's."""
    if (folder / _STAGING).exists():
        with suppress(InputError), locked(folder):  # If it stays locked, they belong to an import that still runs.
            shutil.rmtree(folder / _STAGING, ignore_errors=True)


def _may_hold_a_case(folder: Path) -> bool:
    """Whether the folder is a case, what is left of a damaged one, or empty."""
    if not folder.is_dir():
        return False
    return is_case(folder) or has_case_images(folder) or all(entry.name[0] == "." for entry in folder.iterdir())


def _import(sources: Sequence[Path], folder: Path, overrides: Overrides, progress: Progress) -> Imported:
    case = load_case(folder) if is_case(folder) else Case(repairing.case_id_of_reads(folder))
    patients = list(case.patients)

    def admit(found: Sequence[Patient]) -> None:
        for patient in (*found, *([overrides.patient] if overrides.patient else [])):
            if not any(patient.same_person(known) for known in patients):
                patients.append(patient)
        if len(patients) > max(len(case.patients), 1):
            require_confirmation()

    def require_confirmation() -> None:
        if not overrides.same_patient:
            error = DifferentPatientsError(
                f"{sources[0]} would bring exams into {folder} whose patient details differ, or are too scant to show "
                "that they are one person's. If you are sure that they are, confirm it with --same-patient."
            )
            error.patients = tuple(patients) if len(patients) > 1 else (*patients, Patient())
            raise error

    intake = read_sources(sources, folder / _STAGING, progress, admit, overrides.modality)
    every_image: list[FoundImage | FoundSubtraction] = [
        each for found in intake.exams for kind in (found.images, found.subtractions) for each in kind
    ]
    held = [image for image in every_image if overrides.hold_back and image.concerns]
    before, known = case, _fingerprints(case)
    arriving = {
        found: new
        for found in intake.exams
        if (new := [image for image in found.images if image.fingerprint not in known and image not in held])
    }
    # Nameless images must not take a name from the case, nor the case one from them.
    if case.exams and any(
        bool(found.images[0].slices or overrides.patient) != bool(case.patients) for found in arriving
    ):
        require_confirmation()
    unlisted = repairing.unlisted_images(folder, case)
    copies = {image: copy for new in arriving.values() for image in new if (copy := repairing.claim(unlisted, image))}
    if unlisted and not copies and not case.exams:
        raise InputError(
            f"{folder} is a case that has lost its {CASE_FILE}, and these images are not among its own. Import its own "
            "export to mend it, or choose a new folder."
        )
    restored = repairing.restore_images(folder, case, every_image)
    for found, new in arriving.items():
        exam = _exam_for(case, found, overrides, folder, [copies[image].exam_id for image in new if image in copies])
        case = case.with_exam(_with_images(case, exam, new, folder, copies))
    for found in intake.exams:
        case = _with_subtractions(case, found, [each for each in found.subtractions if each not in held], folder)
    if case != before:
        case = replace(case, skipped=tuple(dict.fromkeys((*case.skipped, *intake.skipped))))
        write_case(folder, case)
    there = [
        Skipped(each.description, "It is in the case already.") for each in every_image if each.fingerprint in known
    ]
    reasons = [Skipped(each.description, " ".join(why.reason for why in sorted(each.concerns))) for each in held]
    added = sum(map(len, arriving.values())) + _subtraction_count(case) - _subtraction_count(before)
    return Imported(folder, case, added, (*intake.skipped, *there), restored, tuple(reasons), len(copies))


def _fingerprints(case: Case) -> set[str]:
    return {each.fingerprint for exam in case.exams for kind in (exam.images, exam.subtractions) for each in kind}


def _subtraction_count(case: Case) -> int:
    return sum(len(exam.subtractions) for exam in case.exams)


def _with_subtractions(case: Case, found: FoundExam, arriving: Sequence[FoundSubtraction], folder: Path) -> Case:
    """Add subtractions to the exam that holds the images that they came with, and find what each was made from."""
    companions = {image.fingerprint for image in found.images}
    exam = next((exam for exam in case.exams if any(image.fingerprint in companions for image in exam.images)), None)
    if exam is None:
        return case
    kept, skipped = {each.fingerprint: each for each in exam.subtractions}, case.skipped
    for each in arriving:
        if each.fingerprint not in kept:
            name = SUBTRACTION_PREFIX + each.fingerprint[:12]
            file = f"images/{exam.id}/{name}.nrrd"
            repairing.put_image(each, folder / file)
            kept[each.fingerprint] = ScannerSubtraction(name, file, each.fingerprint, each.description)
            # Release 0.2.0 left subtractions out, and listed them.
            skipped = tuple(
                old for old in skipped if not (old.source.startswith(each.origin) and "a subtraction" in old.reason)
            )
    exam = subtracting.with_sources(replace(exam, subtractions=tuple(kept.values())), folder)
    return replace(case.with_exam(exam), skipped=skipped)


def _exam_for(case: Case, found: FoundExam, overrides: Overrides, folder: Path, former_ids: Sequence[str]) -> Exam:
    """The exam of the case that these images belong to, or a new one. `former_ids` are the exams they once lay in."""
    if len(set(former_ids)) > 1:
        raise InputError(f"These images lay in several exams of {folder}. Import them one exam at a time.")
    date, modality = found.date or overrides.date, found.modality or overrides.modality
    for exam in case.exams:
        if found.study_instance_uid:
            same = any(image.study_instance_uid == found.study_instance_uid for image in exam.images)
        else:
            same = date is not None and date == exam.date
        if exam.id in former_ids or (same and exam.modality is modality and not former_ids):
            return exam
    return Exam(
        id=former_ids[0] if former_ids else _new_id("exam", [exam.id for exam in case.exams], folder),
        date=date,
        modality=modality,
        images=(),
        agent=Agent.IODINATED if modality is Modality.CT else None,
        proposed_agent=found.proposed_agent,
        agent_reason=found.agent_reason,
        patient=found.patient if found.images[0].slices else overrides.patient,
        age_years=found.age_years,
        synthetic=found.synthetic,
    )


def _new_id(kind: str, listed: Sequence[str], folder: Path) -> str:
    numbers = (*(int(each.removeprefix(kind)) for each in listed), *repairing.taken_numbers(folder, kind))
    return f"{kind}{1 + max(numbers, default=0)}"


def _with_images(
    case: Case, exam: Exam, new: Sequence[FoundImage], folder: Path, copies: Mapping[FoundImage, UnlistedImage]
) -> Exam:
    images = list(exam.images)
    listed = [image.id for other in case.exams for image in other.images]
    for found in new:
        image_id = copies[found].image_id if found in copies else _new_id("image", listed, folder)
        file = f"images/{exam.id}/{image_id}.nrrd"
        repairing.put_image(found, folder / file)
        as_found = {name: getattr(found, name) for name in _KEPT_AS_FOUND}
        images.append(CaseImage(id=image_id, file=file, phase=found.proposal.assigned, **as_found))
    if exam.images and all(image.acquired for image in images):
        images.sort(key=lambda image: image.acquired or datetime.time.min)
    return replace(exam, images=tuple(images))
