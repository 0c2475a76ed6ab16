"""Finds the DICOM and image files in folders and zips."""

import shutil
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.dicom.signature import START_BYTES, is_dicom
from RadiomicsHCCLib.imaging.found import Skipped
from RadiomicsHCCLib.imaging.volumes import volume_suffix
from RadiomicsHCCLib.progress import Progress, part
from RadiomicsHCCLib.terms import CASE_FILE

MAX_FILES = 200_000
MAX_UNZIPPED_BYTES = 16 * 2**30
MAX_UNZIPPED_FILE_BYTES = 2 * 2**30
MAX_ZIP_DEPTH = 2

_NOT_AN_IMAGE = "It is not a DICOM, NIfTI, NRRD or MetaImage file."


@dataclass(frozen=True, slots=True)
class SourceFile:
    """A file to read. `label` is where the user knows it to be, which for a zip's member is not its `path`."""

    path: Path
    label: str


@dataclass
class Sources:
    dicom: list[SourceFile] = field(default_factory=list)
    volumes: list[SourceFile] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)


def find_files(sources: Sequence[Path], scratch: Path, progress: Progress) -> Sources:
    """Sort the files by kind. Zips are unpacked into `scratch`, which must exist."""
    finder = _Finder(scratch)
    for index, source in enumerate(sources):
        if not source.exists():
            raise InputError(f"{source} does not exist.")
        step = part(progress, index / len(sources), (index + 1) / len(sources))
        try:
            # The files of a disc lie below its DICOMDIR, often spelled in another case than the DICOMDIR says.
            finder.visit(source.parent if source.is_file() and source.name.upper() == "DICOMDIR" else source, step)
        except OSError as error:
            raise InputError(f"{error.filename or source} could not be read: {error.strerror or error}.") from error
    return finder.found


class _Finder:
    def __init__(self, scratch: Path) -> None:
        self.found = Sources()
        self._scratch = scratch
        self._visited = {scratch.parent.resolve()}
        self._file_count = 0
        self._unzipped_bytes = 0

    def visit(self, path: Path, progress: Progress) -> None:
        real = path.resolve()
        if real in self._visited:
            return
        self._visited.add(real)
        if (path / CASE_FILE).is_file() and (path / "images").is_dir():
            self._skip(str(path), "It is a case, whose images are copies. Open it instead.")
        elif path.is_dir():
            progress(0, "Looking for images")
            children = sorted(path.iterdir())
            for index, child in enumerate(children):
                if _can_open(child):
                    self.visit(child, part(progress, index / len(children), (index + 1) / len(children)))
                else:
                    self._skip(str(child), "It cannot be opened: permission is denied, or it is a broken link.")
        elif path.is_file():
            self._count_file(str(path))
            with path.open("rb") as stream:
                start = stream.read(START_BYTES)
            if self._is_wanted(str(path), start):
                self._add(SourceFile(path, str(path)), start, progress, depth=0)
        else:
            self._skip(str(path), _NOT_AN_IMAGE)

    def _is_wanted(self, label: str, start: bytes) -> bool:
        name = PureWindowsPath(label).name
        if name.startswith("._"):
            self._skip(label, "It is a macOS resource file.")
        elif not start and name.lower().endswith((".dcm", ".ima", ".zip")):
            raise InputError(f"{label} is empty. Copy it again, or remove it.")
        elif volume_suffix(name) or is_dicom(start) or _is_zip(name, start):
            return True
        else:
            self._skip(label, _NOT_AN_IMAGE if start else "It is empty.")
        return False

    def _add(self, file: SourceFile, start: bytes, progress: Progress, depth: int) -> None:
        if volume_suffix(file.label):
            self.found.volumes.append(file)
        elif is_dicom(start):
            self.found.dicom.append(file)
        elif depth == MAX_ZIP_DEPTH:
            raise InputError(f"{file.label} is a zip nested more than {MAX_ZIP_DEPTH} deep. Unpack it first.")
        else:
            self._unzip(file, progress, depth + 1)

    def _unzip(self, file: SourceFile, progress: Progress, depth: int) -> None:
        try:
            with zipfile.ZipFile(file.path) as archive:
                self._require_safe(archive.infolist(), file.label)
                members = sorted((item for item in archive.infolist() if not item.is_dir()), key=lambda m: m.filename)
                for index, member in enumerate(members):
                    step = part(progress, index / len(members), (index + 1) / len(members))
                    step(0, "Unpacking")
                    self._unpack(archive, member, f"{file.label}/{member.filename}", step, depth)
        except NotImplementedError as error:
            raise InputError(f"{file.label} uses an unsupported compression. Unpack it first.") from error
        except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError) as error:
            raise InputError(f"{file.label} is truncated, damaged or not a zip file. Copy it again.") from error

    def _unpack(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, label: str, progress: Progress, depth: int
    ) -> None:
        self._count_file(label)
        suffix = volume_suffix(label) or ""
        if suffix in (".mhd", ".nhdr"):
            self._skip(label, "Its voxels are in a second file. Unpack the zip first.")
            return
        # Numbers in place of the zip's names are short and legal on every system.
        target = self._scratch / f"{self._file_count}{suffix}"
        with archive.open(member) as stream:
            start = stream.read(START_BYTES)
            if not self._is_wanted(label, start):
                return
            with target.open("wb") as copy:
                copy.write(start)
                shutil.copyfileobj(stream, copy)
        self._add(SourceFile(target, label), start, progress, depth)

    def _require_safe(self, members: list[zipfile.ZipInfo], label: str) -> None:
        for member in members:
            name = PureWindowsPath(member.filename)
            if name.anchor or ".." in name.parts:
                raise InputError(f"{label} is unsafe: its entry {member.filename!r} points outside the zip's folder.")
            if member.flag_bits & 1:
                raise InputError(f"{label} is protected by a password. Unpack it first.")
            if member.file_size > MAX_UNZIPPED_FILE_BYTES:
                raise InputError(
                    f"{label} claims a file of {_gib(member.file_size)}, "
                    f"more than the limit of {_gib(MAX_UNZIPPED_FILE_BYTES)}."
                )
        if len(members) > MAX_FILES:
            raise InputError(f"{label} claims {len(members):,} files, more than the limit of {MAX_FILES:,}.")
        needed = sum(member.file_size for member in members)
        self._unzipped_bytes += needed
        if self._unzipped_bytes > MAX_UNZIPPED_BYTES:
            raise InputError(
                f"{label} takes the unpacked size to {_gib(self._unzipped_bytes)}, "
                f"more than the limit of {_gib(MAX_UNZIPPED_BYTES)}."
            )
        if needed > shutil.disk_usage(self._scratch).free:
            raise InputError(f"{label} needs {_gib(needed)} to unpack, more than is free on the disk.")

    def _count_file(self, label: str) -> None:
        self._file_count += 1
        if self._file_count > MAX_FILES:
            raise InputError(f"{label} takes the import past the limit of {MAX_FILES:,} files. Choose fewer.")

    def _skip(self, label: str, reason: str) -> None:
        self.found.skipped.append(Skipped(label, reason))


def _can_open(path: Path) -> bool:
    """Try to open a path. On Windows, os.access says yes to all, even to a drive's System Volume Information."""
    try:
        if path.is_dir():
            next(path.iterdir(), None)
        elif path.is_file():
            path.open("rb").close()
        return path.exists()
    except PermissionError:
        return False


def _is_zip(name: str, start: bytes) -> bool:
    # Office documents and a disc's viewer are zips too, under endings of their own.
    return name.lower().endswith(".zip") or ("." not in name and start.startswith(b"PK\x03\x04"))


def _gib(size: int) -> str:
    return f"{size / 2**30:.1f} GiB"
