"""Whether a case's image file still holds the image that was imported."""

import hashlib
import os
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np

from RadiomicsHCCLib.downloads import cache_folder
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.staging import fingerprint
from RadiomicsHCCLib.imaging.volumes import read_volume

_RESTORE = "Import its export into this case again, which puts the right image back and keeps every read."


def require_image(path: Path, stored_fingerprint: str) -> None:
    """Refuse a file that is missing or holds another image. A file is read for this only when it has changed."""
    if not path.is_file():
        raise InputError(f"{path} is missing. {_RESTORE}")
    if os.path.exists(_stamp(path, stored_fingerprint)):  # noqa: PTH110 (Path's raises where access is refused)
        return
    try:
        found = possible_fingerprints(path)
    except InputError as error:
        raise InputError(f"{error} {_RESTORE}") from error
    # An image whose voxels equal another's has a count after its digest.
    if stored_fingerprint.partition("-")[0] not in found:
        raise InputError(f"{path} is not the image that was imported, and may be another patient's. {_RESTORE}")
    mark_checked(path, stored_fingerprint)


def mark_checked(path: Path, stored_fingerprint: str) -> None:
    stamp = _stamp(path, stored_fingerprint)
    with suppress(OSError):  # Without a cache folder, the image is checked each time.
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.touch()


def possible_fingerprints(path: Path) -> set[str]:
    """The fingerprints that the file's image can have had at import. Nearly always there is one.

    A fingerprint rounds the spacing to a micrometre, and a file gives an oblique spacing back a hair different. So a
    spacing that lies halfway, as 1.5625 mm does, is rounded both ways.
    """
    image, found = read_volume(path), set()
    choices = [(mm - 1e-4, mm + 1e-4) if abs(mm * 1000 % 1 - 0.5) < 0.02 else (mm,) for mm in image.GetSpacing()]
    is_oblique = np.count_nonzero(image.GetDirection()) > 3
    for spacing in product(*choices) if is_oblique else [image.GetSpacing()]:
        image.SetSpacing(spacing)
        found.add(fingerprint(image))
    return found


def _stamp(path: Path, stored_fingerprint: str) -> Path:
    """Return the path of the empty file that marks this file as checked. It lies in the cache, not in the case."""
    status = path.stat()
    state = stored_fingerprint, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return cache_folder() / "checked-images" / hashlib.sha256(repr(state).encode()).hexdigest()[:32]
