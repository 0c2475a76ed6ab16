"""What no output may take the place of: an input, or a file of a case, a study or a key."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from RadiomicsHCCLib.cases.key_files import KEY_FILE, is_key
from RadiomicsHCCLib.cases.lock import LOCK_FILE
from RadiomicsHCCLib.cases.matches import MATCHES_FILE
from RadiomicsHCCLib.cases.open_case import is_case
from RadiomicsHCCLib.cases.study import STUDY_FILES, is_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.dicom.signature import START_BYTES, is_dicom
from RadiomicsHCCLib.imaging.text_headers import data_files
from RadiomicsHCCLib.imaging.volumes import volume_suffix
from RadiomicsHCCLib.terms import CASE_FILE

# Each is matched against a path from the case's folder, in lower case.
_OF_A_CASE = re.compile(
    rf"{CASE_FILE}|{MATCHES_FILE}|{LOCK_FILE}|(images|registrations|livers|thumbnails)(/.*)?|reads(/[^/]+){{0,2}}"
    rf"|reads/[^/]+/[^/]+/(outlines|results|finished\.txt|{LOCK_FILE}|(?!report)[^/]*\.json|[^/]+/.*)"
)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[object] = ()) -> None:
    """Raise InputError if writing any of these files or folders would cost an input or a stored record.

    An input stands for all that is read with it: a header's voxels, and a folder's images. Call it before the work.
    """
    outputs = list(outputs)
    for output in outputs:
        # A link is judged both by where it lies and by where it leads.
        for place in (output.parent.resolve() / output.name, output.resolve()):
            if owner := _owner(place):
                raise InputError(f"{output} is a file of the {owner} itself. Choose another name.")
    existing = {_identity(output): output for output in outputs if output.is_file()}
    for source in (each for each in inputs if existing and isinstance(each, Path)):
        for file in _read_with(source):
            if clash := existing.get(_identity(file)):
                raise InputError(f"{clash} is also an input, and would be overwritten. Choose another name.")


def _owner(path: Path) -> str | None:
    if KEY_FILE.fullmatch(path.name) and is_key(path.parent):
        return "study's key"
    for folder in path.parents:
        within = "/".join(path.parts[len(folder.parts) :]).lower()
        if _OF_A_CASE.fullmatch(within) and is_case(folder):
            return "case"
        if is_study(folder) and (within in STUDY_FILES or _is_of_a_trained_model(folder, path)):
            return "study"
    return None


def _is_of_a_trained_model(study: Path, path: Path) -> bool:
    """Whether `study compare` would read this file back. `study train` unlists a model before it writes it anew."""
    first, *rest = path.relative_to(study).parts
    return (
        first.lower() == "models"
        and bool(rest)
        and path.exists()
        and (study / first / rest[0] / "training.json").exists()
    )


def _identity(file: Path) -> tuple[int, int] | Path:
    """A key for a file that is the same through links, and in any letter case where the file system ignores it."""
    status = file.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else file.resolve()  # some network drives number no file


def _read_with(source: Path) -> Iterator[Path]:
    with suppress(OSError):  # whatever reads the input will say what is wrong with it
        for file in _images_in(source) if source.is_dir() else filter(Path.is_file, [source]):
            yield file
            yield from filter(Path.is_file, data_files(file))


def _images_in(folder: Path) -> list[Path]:
    """The images that reading a folder would use, DICOM first. A case or a cohort is guarded by its layout instead."""
    if is_case(folder) or is_study(folder) or any(map(is_case, folder.iterdir())):
        return []
    files = list(filter(Path.is_file, folder.rglob("*")))
    archives = [file for file in files if file.suffix.lower() == ".zip"]
    return archives + (list(filter(_is_dicom_file, files)) or [file for file in files if volume_suffix(file.name)])


def _is_dicom_file(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return is_dicom(file.read(START_BYTES))
    return False
