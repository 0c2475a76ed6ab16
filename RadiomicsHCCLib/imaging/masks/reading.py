"""Read any kind of mask file onto an image's grid."""

from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks.grid import Grid
from RadiomicsHCCLib.imaging.masks.label_maps import Choice, read_label_map
from RadiomicsHCCLib.imaging.masks.segment import Segment


def read_segments(path: Path, reference: sitk.Image, only: Choice | None = None) -> list[Segment]:
    """The file's segments on the grid of `reference`, in the file's order. Segments with no voxel are left out.

    `only(name, label)` picks segments; the others are neither read nor checked.
    """
    segments = read_label_map(path, Grid.of(reference), only or (lambda name, label: True))
    if not segments:
        raise InputError(
            f"{path} lacks the wanted segment." if only else f"{path} is an empty mask: nothing is outlined."
        )
    return segments
