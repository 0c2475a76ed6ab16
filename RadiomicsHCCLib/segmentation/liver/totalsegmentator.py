"""Take the liver from a user's TotalSegmentator result."""

from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import read_segments

_LIVER_FILES = ("liver.nii.gz", "liver.nii")
_LIVER_LABEL = 5  # In the tasks `total` and `total_mr`.


def liver_from_totalsegmentator(path: Path, reference: sitk.Image) -> sitk.Image:
    """Return the liver on the grid of `reference`. `path` is a multi-label file, a folder or its liver.nii.gz."""
    if path.is_dir():
        files = [path / name for name in _LIVER_FILES if (path / name).is_file()]
        if not files:
            raise InputError(f"{path} has no {_LIVER_FILES[0]}. Give TotalSegmentator's output folder or file.")
        path = files[0]
    candidates = (1, _LIVER_LABEL) if path.name.lower() in _LIVER_FILES else (_LIVER_LABEL,)

    def is_liver(name: str, label: int) -> bool:
        # Where the file names its labels the name decides: in other tasks, 5 is something else.
        return name.casefold() == "liver" or (name == f"Label {label}" and label in candidates)

    segments = read_segments(path, reference, only=is_liver)
    if not segments:
        raise InputError(f"{path} has no liver: nothing in it is named so, or unnamed with label {_LIVER_LABEL}.")
    # If a multi-label file is called liver.nii.gz, its label 1 is the spleen.
    return max(segments, key=lambda segment: segment.label).mask
