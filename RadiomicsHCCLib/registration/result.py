"""A finished registration, and its folder on disk."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Lock

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.storage import read_record, replacing, write_record

FORMAT_VERSION = 1
TRANSFORM_FILE = "transform.h5"
QUALITY_FILE = "quality.json"
_HDF5 = Lock()  # ITK's HDF5 library fails if two threads use it at once.


@dataclass(frozen=True)
class Quality:
    """Whether a registration can be trusted. The measures cover the liver mask if one was given, else the body."""

    ok: bool
    problems: tuple[str, ...] = ()
    similarity: float = 0.0
    """How well edges line up: 0 by chance, 1 for an image and itself."""
    folding: float = 0.0
    """The share of tissue that the transform turns inside out."""
    overlap: float = 0.0
    """The share of tissue that both images show."""


@dataclass(frozen=True)
class Registration:
    transform: sitk.Transform
    """Takes a point of the fixed image to the same anatomy on the moving image."""
    quality: Quality


def save_registration(registration: Registration, folder: Path) -> None:
    """Write the transform, then its quality. A folder without the quality file holds no registration."""
    with _HDF5, replacing(folder / TRANSFORM_FILE) as scratch:
        try:
            sitk.WriteTransform(registration.transform, str(scratch))
            sitk.ReadTransform(str(scratch))  # ITK can report success for a file that a full disk cut short
        except RuntimeError as error:
            raise InputError(f"{folder / TRANSFORM_FILE} could not be written. Is the disk full?") from error
        # An interruption must not leave an earlier verdict beside the new transform.
        (folder / QUALITY_FILE).unlink(missing_ok=True)
    write_record(folder / QUALITY_FILE, registration.quality, FORMAT_VERSION)


def load_registration(folder: Path) -> Registration:
    quality = read_record(folder / QUALITY_FILE, Quality, FORMAT_VERSION)
    path = folder / TRANSFORM_FILE
    if not path.is_file():
        raise InputError(f"{path} is missing. Register the images again.")
    try:
        with _HDF5:
            return Registration(_read_transform(path, path.read_bytes()), quality)
    except RuntimeError as error:
        raise InputError(f"{path} is damaged. Register the images again.") from error


@lru_cache(maxsize=16)
def _read_transform(path: Path, content: bytes) -> sitk.Transform:
    """Parse the file once for each `content` that it has. A panel asks for it many times in one click."""
    return sitk.ReadTransform(str(path))
