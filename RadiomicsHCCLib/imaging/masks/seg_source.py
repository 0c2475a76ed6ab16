"""What a DICOM Segmentation must know of the image it outlines."""

import datetime
from dataclasses import dataclass

from RadiomicsHCCLib.imaging.found import Patient, SourceSlice
from RadiomicsHCCLib.terms import Modality


@dataclass(frozen=True)
class SegSource:
    """`slices[k]` is the source of slice k of the masks' grid, or None if that slice was interpolated."""

    modality: Modality
    patient: Patient
    study_instance_uid: str
    study_date: datetime.date | None
    frame_of_reference_uid: str
    slices: tuple[SourceSlice | None, ...]
