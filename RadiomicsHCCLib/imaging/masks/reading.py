"""Read any kind of mask file onto an image's grid."""

from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks.grid import Grid
from RadiomicsHCCLib.imaging.masks.label_maps import read_label_map
from RadiomicsHCCLib.imaging.masks.segment import Choice, Segment
from RadiomicsHCCLib.imaging.volumes import volume_suffix


def read_segments(
    path: Path, reference: sitk.Image, only: Choice | None = None, frame_of_reference_uid: str = ""
) -> list[Segment]:
    """The file's segments on the grid of `reference`, in the file's order. Segments with no voxel are left out.

    `only(name, label)` picks segments, perhaps none; the others need not fit the image. Given the image's
    `frame_of_reference_uid`, a DICOM mask from another exam is refused even where it happens to overlap.
    """
    grid, wanted = Grid.of(reference), only or (lambda name, label: True)
    if volume_suffix(path.name) or not path.is_file():
        segments = read_label_map(path, grid, wanted)
    else:
        from RadiomicsHCCLib.imaging.masks.dicom_files import read_dicom_mask  # The DICOM libraries load slowly.

        segments = read_dicom_mask(path, grid, wanted, frame_of_reference_uid)
    if not segments and not only:
        raise InputError(f"{path} is an empty mask: nothing is outlined in it.")
    return segments
