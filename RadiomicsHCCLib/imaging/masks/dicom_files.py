"""Open a DICOM file as a mask, and refuse it if it is anything else."""

import struct
import warnings
import zlib
from pathlib import Path

import pydicom
from pydicom.dataelem import RawDataElement
from pydicom.errors import BytesLengthException, InvalidDicomError

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.dicom.signature import START_BYTES, is_dicom
from RadiomicsHCCLib.imaging.dicom.values import text
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.masks.dicom_seg import read_dicom_seg
from RadiomicsHCCLib.imaging.masks.gaps import across_missing_slices
from RadiomicsHCCLib.imaging.masks.rtstruct import read_rtstruct
from RadiomicsHCCLib.imaging.masks.segment import Choice, Segment
from RadiomicsHCCLib.imaging.provenance import Provenance

_UNDEFINED_LENGTH = 0xFFFFFFFF
# pydicom parses lazily, so a damaged file can raise any of these wherever a value is first used.
_DAMAGE = (
    AttributeError,
    BytesLengthException,
    EOFError,
    InvalidDicomError,
    LookupError,
    OSError,
    RuntimeError,
    TypeError,
    ValueError,
    struct.error,
    zlib.error,
)


def read_dicom_mask(path: Path, grid: Grid, wanted: Choice, image: Provenance) -> list[Segment]:
    try:
        with warnings.catch_warnings(action="ignore"):
            dataset = _open(path)
            _require_same_exam(dataset, image, path)
            if dataset.Modality == "SEG":
                segments = read_dicom_seg(dataset, path, grid, wanted)
            else:
                segments = read_rtstruct(dataset, path, grid, wanted, image.slices)
            return [
                Segment(each.name, each.label, across_missing_slices(each.patch, image.slices), each.colour)
                for each in segments
            ]
    except _DAMAGE as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path} is truncated, damaged or of a kind that cannot be read ({cause}).") from error


def _require_same_exam(mask: pydicom.Dataset, image: Provenance, path: Path) -> None:
    if image.patient.other_person(Patient(text(mask, "PatientID"), text(mask, "PatientName"))):
        raise InputError(f"{path} belongs to another patient than the image. Choose the outline of this patient.")
    frames = {text(roi, "ReferencedFrameOfReferenceUID") for roi in mask.get("StructureSetROISequence", [])} - {""}
    frames = frames or {text(mask, "FrameOfReferenceUID")} - {""}
    if image.frame_of_reference_uid and frames:
        # A mask may be filed as a study of its own, so the frame of reference decides where both have one.
        if frames != {image.frame_of_reference_uid}:
            raise InputError(f"{path} has another frame of reference than the image. Was it drawn on another exam?")
    elif image.study_instance_uid and text(mask, "StudyInstanceUID") not in ("", image.study_instance_uid):
        raise InputError(f"{path} belongs to another study than the image. Was it drawn on another exam?")


def _open(path: Path) -> pydicom.Dataset:
    with path.open("rb") as stream:
        start = stream.read(START_BYTES)
    if not is_dicom(start):
        raise InputError(f"{path} is not a mask file: it is not NIfTI, NRRD, MetaImage, DICOM SEG or RTSTRUCT.")
    dataset = pydicom.dcmread(path, force=True)
    if dataset.Modality not in ("SEG", "RTSTRUCT"):
        raise InputError(f"{path} is not a mask: its DICOM modality is {dataset.Modality}, not SEG or RTSTRUCT.")
    # pydicom returns what there is of a cut file, which would be a smaller outline.
    last = dataset.get_item(max(dataset.keys()))
    if isinstance(last, RawDataElement) and last.length not in (_UNDEFINED_LENGTH, len(last.value or b"")):
        raise EOFError("it ends early")
    return dataset
