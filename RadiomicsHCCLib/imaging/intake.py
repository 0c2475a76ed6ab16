"""Reading images as they arrive: in folders, zips, DICOMDIR and single files."""

import datetime
import logging
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.cores import usable_cores
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Intake, Patient, Skipped
from RadiomicsHCCLib.imaging.geometry import AnyImage
from RadiomicsHCCLib.imaging.placement import require_rectangular
from RadiomicsHCCLib.imaging.provenance import Provenance, with_provenance
from RadiomicsHCCLib.imaging.sources import find_files
from RadiomicsHCCLib.imaging.staging import Staging, header_modality
from RadiomicsHCCLib.imaging.volumes import open_volume, read_volume, volume_suffix
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.terms import Modality

_log = logging.getLogger(__name__)


def read_sources(
    sources: Sequence[Path],
    staging: Path,
    progress: Progress = silent,
    check_patients: Callable[[Sequence[Patient]], None] | None = None,
    modality: Modality | None = None,
) -> Intake:
    """Write every usable volume to the folder `staging` as NRRD, and say what each is and what was left out.

    `sources` are files, folders or zips. `check_patients` gets the patient of each DICOM exam before any pixel is read,
    and may raise. Two exams give two entries even if they are equal, since two anonymous patients look alike.
    `modality` is that of image files that do not state it.
    """
    # pydicom loads slowly, and most commands read no DICOM.
    from RadiomicsHCCLib.imaging.dicom.exams import found_subtraction, on_common_scales, read_exam
    from RadiomicsHCCLib.imaging.dicom.headers import read_frames
    from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
    from RadiomicsHCCLib.imaging.dicom.selection import group_exams, usable_stacks
    from RadiomicsHCCLib.imaging.dicom.staging_threads import stage_all
    from RadiomicsHCCLib.imaging.plain_files import read_plain_exam

    store = Staging(staging)
    exams = []
    with _scratch_in(staging) as scratch:
        files = find_files(sources, scratch, part(progress, 0, 0.1))
        frames, unusable = read_frames(files.dicom, part(progress, 0.1, 0.35))
        skipped = files.skipped + unusable
        studies = group_exams(frames)
        if check_patients:
            check_patients([patient for study in studies for patient in dict.fromkeys(f.series.patient for f in study)])

        reader = PixelReader(scratch)
        usable = [usable_stacks(study, reader) for study in studies]
        usable = [(on_common_scales(stacks), subtractions, left_out) for stacks, subtractions, left_out in usable]
        every_stack = [stack for stacks, subtractions, _ in usable for stack in (*stacks, *subtractions)]
        dicom_end = 0.35 + 0.65 * len(every_stack) / max(len(every_stack) + len(files.volumes), 1)
        staged = stage_all(every_stack, reader, store, part(progress, 0.35, dicom_end))
        with ThreadPoolExecutor(usable_cores()) as pool:  # Finding an exam's vessels takes a while.
            read = pool.map(lambda stacks: read_exam(stacks, staged), [stacks for stacks, _, _ in usable if stacks])
        for stacks, subtractions, left_out in usable:
            skipped += left_out
            if stacks:
                exam, copies = next(read)
                found = tuple(found_subtraction(stack, staged[stack]) for stack in subtractions)
                exams.append(replace(exam, subtractions=found))
                skipped += copies
        if files.volumes:
            plain, left_out = read_plain_exam(files.volumes, store, part(progress, dicom_end, 1), modality)
            exams += [plain] if plain else []
            skipped += left_out
    if not exams:
        raise _nothing_usable(sources, skipped)
    progress(1, "Images read")
    exams.sort(key=lambda exam: (exam.date or datetime.date.max, exam.images[0].acquired or datetime.time.max))
    return Intake(tuple(exams), tuple(skipped))


def read_image(path: Path) -> tuple[sitk.Image, Modality | None]:
    """Read an image file, or the only volume of a DICOM folder or zip. Repairs to it are logged as warnings."""
    if volume_suffix(path.name) and not path.is_dir():
        return _read_file(path, str(path))
    from RadiomicsHCCLib.imaging.dicom.assembly import assemble
    from RadiomicsHCCLib.imaging.dicom.exams import scanner_of
    from RadiomicsHCCLib.imaging.dicom.headers import read_frames
    from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
    from RadiomicsHCCLib.imaging.dicom.selection import group_exams, usable_stacks

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary, _scratch_in(Path(temporary)) as scratch:
        files = find_files([path], scratch, silent)
        frames, skipped = read_frames(files.dicom, silent)
        reader = PixelReader(scratch)
        stacks = []
        for study in group_exams(frames):
            usable, _, left_out = usable_stacks(study, reader)
            stacks += usable
            skipped += left_out
        count = len(stacks) or len(files.volumes)
        if count == 0:
            raise _nothing_usable([path], files.skipped + skipped)
        if count > 1:
            raise InputError(
                f"{path} holds {count} volumes. Import it into a case, then name one of the case's images."
            )
        if not stacks:
            return _read_file(files.volumes[0].path, files.volumes[0].label)
        volume = assemble(stacks[0], reader)
    for note in volume.notes:
        _log.warning("%s: %s", path, note)
    series = stacks[0].series
    provenance = Provenance(
        series.patient, series.study_uid, series.frame_of_reference_uid, volume.slices, scanner_of(stacks[0])
    )
    return with_provenance(volume.image, provenance), series.modality


def open_image(path: Path) -> AnyImage:
    """Return what `read_image` does, but unread if the file can be read in parts."""
    if not volume_suffix(path.name) or path.is_dir():
        return read_image(path)[0]
    image = open_volume(path)
    require_rectangular(image, str(path))
    return image


def _read_file(path: Path, name: str) -> tuple[sitk.Image, Modality | None]:
    image = read_volume(path, name)
    require_rectangular(image, name)
    return image, header_modality(image)


@contextmanager
def _scratch_in(folder: Path) -> Iterator[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        scratch = tempfile.TemporaryDirectory(dir=folder, ignore_cleanup_errors=True)
    except OSError as error:
        raise InputError(f"{folder} could not be written: {error.strerror}.") from error
    with scratch as name:
        yield Path(name)


def _nothing_usable(sources: Sequence[Path], skipped: Sequence[Skipped]) -> InputError:
    where = ", ".join(map(str, sources[:3])) + (" and others" if len(sources) > 3 else "")
    if not skipped:
        return InputError(f"No image was found in {where or 'the sources'}: there are no files.")
    # DICOM series come last in the list, and their reason says more than a stray file's.
    example = skipped[-1]
    others = f" {len(skipped) - 1} more were left out." if len(skipped) > 1 else ""
    source = "" if example.source == where else f" Left out: {example.source}."
    return InputError(f"No usable CT or MR volume was found in {where}.{source} {example.reason}{others}")
