"""A case as one reader has it open, and where its parts lie in the folder."""

import hashlib
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path, PureWindowsPath

import SimpleITK as sitk

from RadiomicsHCCLib.cases import annotations as read_format
from RadiomicsHCCLib.cases import case as case_format
from RadiomicsHCCLib.cases.annotations import Annotations, Outline, Sighting
from RadiomicsHCCLib.cases.case import Case
from RadiomicsHCCLib.cases.image_files import require_image
from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cases.snapshots import MOST_STEPS, Direction, copy_state, next_snapshot, snapshots, unmentioned
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.image_file import ImageFile
from RadiomicsHCCLib.imaging.masks import read_segments
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.provenance import Provenance, with_provenance
from RadiomicsHCCLib.imaging.volumes import read_blank, read_volume
from RadiomicsHCCLib.storage import DamagedRecordError, read_record, write_record
from RadiomicsHCCLib.terms import CASE_FILE

READ_FILE = "read.json"
DEFAULT_READER = "reader1"
DEFAULT_ROUND = "1"
LARGE_IMAGE_VOXELS = 60_000_000
"""Long jobs take care not to hold several images of more voxels than this."""

_MEND = "Import the same exports into this folder again, which mends the case and keeps every read."
_FOLDER_NAME = re.compile(r"(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))\w([\w .'-]{0,38}\w)?")


class ChangedElsewhereError(InputError):
    """Another window or program saved first."""


@dataclass(frozen=True)
class OpenCase:
    """An immutable snapshot of a case and one reader's annotations. An edit makes a new one, which `save` stores."""

    folder: Path
    case: Case
    annotations: Annotations

    @property
    def read_folder(self) -> Path:
        return read_folder(self.folder, self.annotations.reader, self.annotations.round)

    def sighting(self, number: int, exam_id: str) -> Sighting:
        """Return what the reader has recorded of an observation on an exam, which may be nothing yet."""
        return self.annotations.observation(number).on(exam_id)

    def image_path(self, image_id: str) -> Path:
        """Return the image's path, after checking that the file still holds the image that was imported."""
        image = self.case.image(image_id)
        path = inside(self.folder, image.file)
        require_image(path, image.fingerprint)
        return path

    def require_own_images(self) -> None:
        """Refuse a case in which any image was replaced. One that is only missing stops just the work that needs it."""
        for image in (image for exam in self.case.exams for image in exam.images):
            if self.has_file(image.id):
                self.image_path(image.id)

    def has_file(self, image_id: str) -> bool:
        return inside(self.folder, self.case.image(image_id).file).is_file()

    def image(self, image_id: str) -> sitk.Image:
        return _volume(self.image_path(image_id), self.case.image(image_id).fingerprint)

    def on_disk(self, image_id: str) -> ImageFile:
        """Return the image unread, for its geometry or for `crop`. Neither costs more on a large image."""
        path, fingerprint = self.image_path(image_id), self.case.image(image_id).fingerprint
        return _on_disk(path, fingerprint, path.stat().st_mtime_ns)

    def grid(self, image_id: str) -> Grid:
        return Grid.of(self.on_disk(image_id))

    def blank(self, image_id: str) -> sitk.Image:
        """Return zeros on the image's grid, to resample onto."""
        return _blank(self.image_path(image_id), self.case.image(image_id).fingerprint)

    def mask_reference(self, image_id: str) -> sitk.Image:
        """Return the image's grid with its patient and exam attached, so that a mask of another's can be refused."""
        image, patient = self.case.image(image_id), self.case.exam_of(image_id).patient or Patient()
        source = Provenance(patient, image.study_instance_uid, image.frame_of_reference_uid, image.slices)
        return with_provenance(self.blank(image_id), source)

    def outline_path(self, outline: Outline) -> Path:
        return inside(self.read_folder, outline.file)

    def mask(self, outline: Outline) -> sitk.Image:
        return self.patch(outline).image()

    def patch(self, outline: Outline) -> Patch:
        segments = read_segments(self.outline_path(outline), self.on_disk(outline.image))
        if len(segments) > 1:
            raise InputError(f"{self.outline_path(outline)} holds {len(segments)} segments; an outline is one.")
        return segments[0].patch

    def outline_digest(self, outline: Outline) -> str | None:
        """Return the SHA-256 of the outline's file, or None if the file is missing."""
        with suppress(FileNotFoundError):
            return hashlib.sha256(self.outline_path(outline).read_bytes()).hexdigest()
        return None

    def is_accepted(self, outline: Outline | None) -> bool:
        return outline is not None and outline.accepted_digest == self.outline_digest(outline)

    def registration_folder(self, fixed_id: str, moving_id: str) -> Path:
        return inside(self.folder, f"registrations/{fixed_id}_{moving_id}")

    def liver_path(self, image_id: str, automatic: bool = False) -> Path:
        """Return the path of the reader's own liver outline, or of the `automatic` one that all readers share."""
        if automatic:
            return inside(self.folder, f"livers/{image_id}.seg.nrrd")
        return inside(self.read_folder, f"outlines/liver-{image_id}.seg.nrrd")

    def result_path(self, number: int | None, exam_id: str, name: str) -> Path:
        """Return the path of a stored result about observation `number`, or about the whole liver if that is None."""
        return inside(
            self.read_folder, f"results/{f'observation{number}' if number else 'liver'}-{exam_id}-{name}.json"
        )


def is_case(folder: Path) -> bool:
    return (folder / CASE_FILE).is_file()


def has_case_images(folder: Path) -> bool:
    return any(folder.glob("images/exam*/image*.nrrd"))


def stored_reads(folder: Path) -> list[tuple[str, str]]:
    """List each reader and round that has recorded something in the case."""
    rounds = (path.parent for path in sorted(folder.glob(f"reads/*/*/{READ_FILE}")))
    return [
        (unicodedata.normalize("NFC", each.parent.name), unicodedata.normalize("NFC", each.name)) for each in rounds
    ]


def load_case(folder: Path) -> Case:
    if not is_case(folder):
        if has_case_images(folder):
            raise InputError(f"{folder} has lost its {CASE_FILE}. {_MEND}")
        raise InputError(f"{folder} is not a case: it has no {CASE_FILE}. Import images into it first.")
    try:
        return read_record(folder / CASE_FILE, Case, case_format.FORMAT_VERSION)
    except DamagedRecordError as error:
        raise InputError(f"{error} If you have no copy of it, move it out of the folder. {_MEND}") from error


def write_case(folder: Path, case: Case) -> None:
    """Write `case.json`. The caller must hold the folder's lock."""
    write_record(folder / CASE_FILE, case, case_format.FORMAT_VERSION)


def open_case(folder: Path, reader: str = DEFAULT_READER, round_name: str = DEFAULT_ROUND) -> OpenCase:
    """Open a case's folder with the annotations of one reader and round, which are empty if they have made none."""
    folder = folder.resolve()
    case = load_case(folder)
    return OpenCase(folder, case, _load_read(folder, case, reader.strip(), round_name.strip()))


def opened_by(other: OpenCase, reader: str, round_name: str) -> OpenCase:
    """Return the same case with the annotations of another reader or round."""
    return OpenCase(other.folder, other.case, _load_read(other.folder, other.case, reader, round_name))


def save(before: OpenCase, after: OpenCase) -> OpenCase:
    """Store what changed, unless the folder has changed since `before` was read. A read's change can be undone."""
    folder = before.read_folder
    if after.annotations == before.annotations:
        _save_case(before, after)
        return after
    with locked(folder):
        require_unchanged(before)
        _save_case(before, after)
        if (folder / READ_FILE).exists():
            copy_state(folder / READ_FILE, next_snapshot(folder, Direction.UNDO))
        else:
            write_record(next_snapshot(folder, Direction.UNDO), before.annotations, read_format.FORMAT_VERSION)
        write_record(folder / READ_FILE, after.annotations, read_format.FORMAT_VERSION)
        discard(after, [*snapshots(folder, Direction.REDO), *snapshots(folder, Direction.UNDO)[MOST_STEPS:]])
    return after


def require_unchanged(opened: OpenCase) -> None:
    """Refuse to go on unless the folder still holds this read. The caller must hold the lock of the read's folder."""
    read = opened.annotations
    if _load_read(opened.folder, opened.case, read.reader, read.round) != read:
        raise _changed_elsewhere(opened.read_folder / READ_FILE)


def load_snapshot(opened: OpenCase, path: Path) -> Annotations:
    """Read an earlier or undone state of the open read. One of another patient or reader is refused."""
    return _checked_read(path, opened.folder, opened.case, opened.read_folder)


def discard(opened: OpenCase, paths: list[Path]) -> None:
    """Delete snapshots, and the outlines that only they used. What cannot be deleted does no harm."""
    files: set[str] = set()
    for path in paths:
        with suppress(InputError):
            files |= load_snapshot(opened, path).outline_files
        with suppress(OSError):
            path.unlink()
    for file in unmentioned(opened.read_folder, files - opened.annotations.outline_files):
        with suppress(OSError, InputError):
            inside(opened.read_folder, file).unlink()


def _save_case(before: OpenCase, after: OpenCase) -> None:
    if after.case != before.case:
        with locked(before.folder):
            if load_case(before.folder) != before.case:
                raise _changed_elsewhere(before.folder / CASE_FILE)
            write_case(before.folder, after.case)


def _changed_elsewhere(path: Path) -> ChangedElsewhereError:
    return ChangedElsewhereError(f"{path} was changed in another window or program, so this change was not saved.")


def _load_read(folder: Path, case: Case, reader: str, round_name: str) -> Annotations:
    path = read_folder(folder, reader, round_name) / READ_FILE
    return _checked_read(path, folder, case, path.parent) if path.exists() else Annotations(case.id, reader, round_name)


def _checked_read(path: Path, folder: Path, case: Case, own_folder: Path) -> Annotations:
    read = read_record(path, Annotations, read_format.FORMAT_VERSION, read_format.migrate)
    if read.case_id != case.id:
        raise InputError(f"{path} belongs to another case. Was it copied here?")
    if read_folder(folder, read.reader, read.round) != own_folder:
        raise InputError(f"{path} belongs to reader {read.reader}, round {read.round}. Was it copied here?")
    exams, images = {exam.id for exam in case.exams}, {image.id for exam in case.exams for image in exam.images}
    if lacking := sorted((read.exam_ids - exams) | (read.image_ids - images)):
        # An image is recognised by its file, so importing cannot bring back one whose file is gone as well.
        gone = [image for image in read.image_ids - images if not any(folder.glob(f"images/*/{image}.nrrd"))]
        restore = f"Restore {CASE_FILE} from a copy, since nothing else shows which image {min(gone, default='')} was."
        raise InputError(
            f"{path} refers to {', '.join(lacking)}, which {CASE_FILE} does not list. {restore if gone else _MEND}"
        )
    return read


def require_reader_names(reader: str, round_name: str) -> None:
    for name in (reader, round_name):
        if not _FOLDER_NAME.fullmatch(name.lower()):
            raise InputError(f"'{name}' cannot name a reader or round. Use up to 40 letters, digits and spaces.")


def read_folder(folder: Path, reader: str, round_name: str) -> Path:
    require_reader_names(reader, round_name)
    # Lower case, so that a case means the same on file systems that ignore case and on those that do not.
    return _as_spelt_in(_as_spelt_in(folder / "reads", reader.lower()), round_name.lower())


def _as_spelt_in(parent: Path, name: str) -> Path:
    """Find a folder in either Unicode form, since macOS can turn its ü into a u and two dots."""
    usual, decomposed = parent / name, parent / unicodedata.normalize("NFD", name)
    return decomposed if decomposed != usual and not usual.exists() and decomposed.exists() else usual


def inside(folder: Path, relative: str) -> Path:
    as_windows = PureWindowsPath(relative)  # the stricter parser: it knows both separators, and drives
    if as_windows.anchor or ".." in as_windows.parts:
        raise InputError(f"{folder} is damaged: it refers to '{relative}', which lies outside it.")
    return folder / relative


@lru_cache(maxsize=8)
def _volume(path: Path, fingerprint: str) -> sitk.Image:
    """Read an image through the cache. The fingerprint is in the key, since another case may later take this path."""
    return read_volume(path)


@lru_cache(maxsize=64)
def _on_disk(path: Path, fingerprint: str, changed_ns: int) -> ImageFile:
    return ImageFile(path, partial(_volume, path, fingerprint))


@lru_cache(maxsize=4)
def _blank(path: Path, fingerprint: str) -> sitk.Image:
    return read_blank(path)


def release_images() -> None:
    """Empty the cache of images, so that work on a large CT's phases holds only those that it is using."""
    _volume.cache_clear()
    _blank.cache_clear()
