"""The note in a mask file that marks an outline made from one caliper line, which models tell from a drawn one."""

from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.masks.segment import Segment
from RadiomicsHCCLib.imaging.masks.writing import NOTE_KEY, write_segments
from RadiomicsHCCLib.imaging.volumes import header_text, read_volume, volume_suffix
from RadiomicsHCCLib.terms import OutlineMethod


def write_line_outline(name: str, mask: sitk.Image, path: Path) -> None:
    write_segments([Segment(name, 1, mask)], path, _note(mask))


def outline_method(path: Path) -> OutlineMethod:
    """How the outline in a readable mask file was made."""
    note = header_text(path, NOTE_KEY) if volume_suffix(path.name) else ""
    is_line = note.startswith("RadiomicsHCC") and note == _note(read_volume(path))
    return OutlineMethod.LINE if is_line else OutlineMethod.DRAWN


def _note(mask: sitk.Image) -> str:
    """The note, with the count of voxels. An editor may keep the header, and the count then shows the change."""
    return f"RadiomicsHCC outline from one line, {np.count_nonzero(sitk.GetArrayViewFromImage(mask))} voxels"
