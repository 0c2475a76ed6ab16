"""Read any kind of mask file onto an image's grid."""

from dataclasses import replace
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.masks.label_maps import read_label_map
from RadiomicsHCCLib.imaging.masks.segment import Choice, Segment
from RadiomicsHCCLib.imaging.placement import Header
from RadiomicsHCCLib.imaging.provenance import provenance_of
from RadiomicsHCCLib.imaging.volumes import volume_suffix


def read_segments(
    path: Path, reference: Header, only: Choice | None = None, frame_of_reference_uid: str = ""
) -> list[Segment]:
    """The file's segments on the grid of `reference`, in the file's order. Segments with no voxel are left out.

    `only(name, label)` picks segments, perhaps none; the others need not fit the image. A DICOM mask of another
    patient or exam is refused even where it happens to overlap. For that, `reference` must carry its `Provenance`, as
    an image from `read_image` does, or its `frame_of_reference_uid` must be given.
    """
    wanted = only or (lambda name, label: True)
    if volume_suffix(path.name) or not path.is_file():
        segments = read_label_map(path, reference, wanted)
    else:
        from RadiomicsHCCLib.imaging.masks.dicom_files import read_dicom_mask  # The DICOM libraries load slowly.

        source = provenance_of(reference)
        source = replace(source, frame_of_reference_uid=frame_of_reference_uid or source.frame_of_reference_uid)
        segments = read_dicom_mask(path, Grid.of(reference), wanted, source)
    if not segments and not only:
        raise InputError(f"{path} is an empty mask: nothing is outlined in it.")
    return segments
