"""Reads the headers of classic and enhanced CT and MR files into frames."""

import datetime
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pydicom
from pydicom import Dataset, uid

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.anatomy import region_concerns
from RadiomicsHCCLib.imaging.checks import require_within_limit
from RadiomicsHCCLib.imaging.dicom import diffusion, values
from RadiomicsHCCLib.imaging.dicom.clocks import read_clock
from RadiomicsHCCLib.imaging.dicom.frames import Frame, PixelFormat, Series, SliceGeometry, Technique
from RadiomicsHCCLib.imaging.dicom.values import integer, number, numbers, text
from RadiomicsHCCLib.imaging.found import STUDY_KEYWORDS, Concern, Patient, Skipped, SourceSlice, StudyDetails
from RadiomicsHCCLib.imaging.sources import SourceFile
from RadiomicsHCCLib.progress import Progress
from RadiomicsHCCLib.terms import Modality

T = TypeVar("T", bound=Hashable)

_IMAGE_CLASSES = {
    uid.CTImageStorage: Modality.CT,
    uid.EnhancedCTImageStorage: Modality.CT,
    uid.LegacyConvertedEnhancedCTImageStorage: Modality.CT,
    uid.MRImageStorage: Modality.MR,
    uid.EnhancedMRImageStorage: Modality.MR,
    uid.LegacyConvertedEnhancedMRImageStorage: Modality.MR,
}
_FUNCTIONAL_GROUPS = (
    "UnassignedSharedConvertedAttributesSequence",
    "UnassignedPerFrameConvertedAttributesSequence",
    "PixelMeasuresSequence",
    "PlanePositionSequence",
    "PlaneOrientationSequence",
    "PixelValueTransformationSequence",
    "FrameContentSequence",
    "FrameAnatomySequence",
    "MRImageFrameTypeSequence",
    "CTImageFrameTypeSequence",
    "MREchoSequence",
    "MRDiffusionSequence",
    "CTReconstructionSequence",
    "ContrastBolusUsageSequence",
)
_PIXEL_KEYWORDS = (
    *("Rows", "Columns", "NumberOfFrames", "SamplesPerPixel", "PhotometricInterpretation"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation"),
)
_GE_COMPONENTS: dict[tuple[float, ...], str] = {(1.0,): "PHASE", (2.0,): "REAL", (3.0,): "IMAGINARY"}
_SHORTEST_DIFFUSION_ECHO_MS = 20


class _UnusableError(Exception):
    """A sound file that holds no slice of a CT or MR volume. The message is the reason."""


def read_frames(files: Sequence[SourceFile], progress: Progress) -> tuple[list[Frame], list[Skipped]]:
    frames: list[Frame] = []
    unusable: dict[tuple[str, str, str], list[SourceFile]] = defaultdict(list)
    shared: dict[Any, Any] = {}
    for index, file in enumerate(files):
        progress(index / len(files), "Reading headers")
        # pydicom warns of every irregular value and quotes it, names included.
        with warnings.catch_warnings(action="ignore"):
            try:
                dataset, pixels_at = _read_header(file)
                frames += _frames(dataset, pixels_at, file, shared)
            except _UnusableError as reason:
                name = series_name(integer(dataset, "SeriesNumber"), text(dataset, "SeriesDescription"))
                unusable[text(dataset, "SeriesInstanceUID"), name, str(reason)].append(file)
            except InputError:
                raise
            except Exception as error:  # pydicom parses lazily and has no one error for a damaged file.
                raise InputError(f"{file.label} is truncated or damaged: its DICOM header is unreadable.") from error
    skipped = [
        Skipped(f"{name} ({locate(group)})" if series_uid else locate(group), reason)
        for (series_uid, name, reason), group in unusable.items()
    ]
    return frames, skipped


def series_name(series_number: int | None, description: str) -> str:
    return " ".join(
        filter(None, ["series", str(series_number or "without a number"), description and f'"{description}"'])
    )


def locate(files: Sequence[SourceFile]) -> str:
    labels = {file.label for file in files}
    return min(labels) + (f" and {len(labels) - 1} more" if len(labels) > 1 else "")


def _read_header(file: SourceFile) -> tuple[Dataset, int | None]:
    """Return the header and the byte at which the pixels follow it, or None if the file ends there."""
    with file.path.open("rb") as stream:
        dataset = pydicom.dcmread(stream, stop_before_pixels=True, force=True)
        has_pixels = _is_deflated(dataset) or stream.tell() < os.fstat(stream.fileno()).st_size
        return dataset, stream.tell() if has_pixels else None


def _is_deflated(dataset: Dataset) -> bool:
    return text(dataset.file_meta, "TransferSyntaxUID") == uid.DeflatedExplicitVRLittleEndian


def _pixel_format(dataset: Dataset) -> PixelFormat:
    implicit, little = map(bool, dataset.original_encoding)
    usual = uid.ImplicitVRLittleEndian if implicit else uid.ExplicitVRLittleEndian
    tags = tuple((keyword, found[0]) for keyword in _PIXEL_KEYWORDS if (found := values.values(dataset, keyword)))
    return PixelFormat(text(dataset.file_meta, "TransferSyntaxUID") or usual, little, tags)


def _frames(dataset: Dataset, pixels_at: int | None, file: SourceFile, shared: dict[Any, Any]) -> list[Frame]:
    def share(record: T) -> T:
        return shared.setdefault(record, record)

    sop_class = uid.UID(text(dataset, "SOPClassUID") or text(dataset.file_meta, "MediaStorageSOPClassUID"))
    modality = _modality(dataset, sop_class)
    if pixels_at is None:
        raise InputError(f"{file.label} is truncated: it ends before its pixels. Copy it again, or remove it.")
    if integer(dataset, "SamplesPerPixel") not in (1, None) or "PALETTE" in text(dataset, "PhotometricInterpretation"):
        raise _UnusableError("It is a colour picture.")
    count = integer(dataset, "NumberOfFrames") or 1
    require_within_limit((dataset.Columns, dataset.Rows, count), file.label)
    series, pixel_format = share(_series(dataset, modality)), share(_pixel_format(dataset))
    needs_header = _is_deflated(dataset) or "ModalityLUTSequence" in dataset
    frames = []
    for frame_number, tags in _tags_by_frame(dataset, count, file):
        clock = read_clock(tags, series.date)
        slope = _rescale(tags, "RescaleSlope", file) or 1.0
        frames.append(
            Frame(
                file=file,
                pixel_format=pixel_format,
                pixels_at=None if needs_header else pixels_at,
                source=SourceSlice(
                    share(str(sop_class)),
                    text(dataset, "SOPInstanceUID"),
                    series.uid,
                    series.number,
                    integer(dataset, "InstanceNumber"),
                    frame_number,
                ),
                series=series,
                plane=share(_plane(tags)),
                technique=share(_technique(tags, modality, clock.injected)),
                position=numbers(tags, "ImagePositionPatient"),
                slope=slope,
                intercept=_rescale(tags, "RescaleIntercept", file) or 0.0,
                values_per_signal=_values_per_signal(tags, slope) if modality is Modality.MR else None,
                acquired=clock.acquired,
                utc_offset=share(clock.utc_offset),
                trigger_ms=number(tags, "TriggerTime"),
                temporal_position=integer(tags, "TemporalPositionIndex") or integer(tags, "TemporalPositionIdentifier"),
                acquisition_number=integer(tags, "FrameAcquisitionNumber") or integer(tags, "AcquisitionNumber"),
                content_time=values.time(tags, "ContentTime"),
                stack_id=text(tags, "StackID"),
                concerns=share(_concerns(tags, series)),
            )
        )
    return frames


def _modality(dataset: Dataset, sop_class: uid.UID) -> Modality:
    if sop_class in _IMAGE_CLASSES:
        return {"CT": Modality.CT, "MR": Modality.MR}.get(text(dataset, "Modality"), _IMAGE_CLASSES[sop_class])
    if sop_class == uid.MediaStorageDirectoryStorage:
        raise _UnusableError("It is the index of the other files.")
    if sop_class in (uid.SegmentationStorage, uid.RTStructureSetStorage):
        raise _UnusableError("It holds outlines, not an image.")
    if getattr(dataset, "preamble", None) and "SOPInstanceUID" not in dataset:
        raise EOFError("the file ends before it says what it is")
    kind = sop_class.name.removesuffix(" Storage") if "Storage" in sop_class.name else "an unknown kind of object"
    raise _UnusableError(f"It is not a CT or MR slice: {kind}.")


def _tags_by_frame(dataset: Dataset, count: int, file: SourceFile) -> list[tuple[int | None, Dataset]]:
    """Each frame's tags as if it were a file of its own: per-frame values over shared ones over the file's."""
    per_frame = values.items(dataset, "PerFrameFunctionalGroupsSequence")
    if not per_frame:
        if count > 1:
            raise _UnusableError("Its frames have no positions in the patient.")
        return [(None, dataset)]
    if len(per_frame) != count:
        raise InputError(f"{file.label} is damaged: it claims {count} frames and describes {len(per_frame)}.")
    common = {element.tag: element for element in dataset}
    for groups in dataset.get("SharedFunctionalGroupsSequence") or ():
        common |= _flatten(groups)
    return [(index + 1, Dataset(common | _flatten(groups))) for index, groups in enumerate(per_frame)]


def _flatten(groups: Dataset) -> dict[Any, Any]:
    items = (item for keyword in _FUNCTIONAL_GROUPS for item in groups.get(keyword) or ())
    flat = {element.tag: element for item in items for element in item}
    if "RealWorldValueMappingSequence" in groups:
        flat[groups["RealWorldValueMappingSequence"].tag] = groups["RealWorldValueMappingSequence"]
    # Philips's private group repeats public tags with other values, so only its private ones are taken.
    for item in values.private_values(groups, 0x2005, "Philips MR Imaging DD 005", 0x0F):
        if isinstance(item, Dataset):
            flat |= {element.tag: element for element in item if element.is_private}
    return flat


def _series(dataset: Dataset, modality: Modality) -> Series:
    dates = (values.date(dataset, keyword) for keyword in ("StudyDate", "SeriesDate", "AcquisitionDate", "ContentDate"))
    date = next(filter(None, dates), None)
    born = values.date(dataset, "PatientBirthDate")
    return Series(
        uid=text(dataset, "SeriesInstanceUID"),
        number=integer(dataset, "SeriesNumber"),
        description=text(dataset, "SeriesDescription"),
        protocol=text(dataset, "ProtocolName"),
        modality=modality,
        patient=Patient(text(dataset, "PatientID"), text(dataset, "PatientName"), born, text(dataset, "PatientSex")),
        age_years=_age_years(text(dataset, "PatientAge"), born, date),
        study_uid=text(dataset, "StudyInstanceUID"),
        study_description=text(dataset, "StudyDescription"),
        date=date,
        frame_of_reference_uid=text(dataset, "FrameOfReferenceUID"),
        manufacturer=text(dataset, "Manufacturer"),
        field_strength_t=number(dataset, "MagneticFieldStrength"),
        study=StudyDetails(**{name: text(dataset, keyword) for name, keyword in STUDY_KEYWORDS.items()}),
        model_name=text(dataset, "ManufacturerModelName"),
        station=f"{text(dataset, 'StationName')} {text(dataset, 'DeviceSerialNumber')}",
    )


def _concerns(tags: Dataset, series: Series) -> frozenset[Concern]:
    declared = {"BurnedInAnnotation": Concern.BURNT_IN_TEXT, "RecognizableVisualFeatures": Concern.RECOGNISABLE}
    regions = (text(item, "CodeMeaning") for item in values.items(tags, "AnatomicRegionSequence"))
    own = (text(tags, "BodyPartExamined"), *regions, series.description)
    return region_concerns(own, (series.protocol, series.study_description)) | {
        concern for keyword, concern in declared.items() if text(tags, keyword).upper().startswith("Y")
    }


def _age_years(age_text: str, born: datetime.date | None, date: datetime.date | None) -> int | None:
    if (match := re.fullmatch(r"(\d+)([DWMY]?)", age_text)) and int(match[1]):
        return int(match[1]) // {"D": 365, "W": 52, "M": 12}.get(match[2], 1)
    if born and date and born < date:
        years = date.year - born.year - ((date.month, date.day) < (born.month, born.day))
        return years if years < 110 else None  # Anonymisers write 1900 or earlier.
    return None


def _plane(tags: Dataset) -> SliceGeometry:
    orientation, spacing = numbers(tags, "ImageOrientationPatient"), numbers(tags, "PixelSpacing")
    if len(orientation) != 6 or len(numbers(tags, "ImagePositionPatient")) != 3:
        raise _UnusableError("It has no position or orientation in the patient.")
    if len(spacing) != 2 or min(spacing) <= 0 or not (tags.Rows and tags.Columns):
        raise _UnusableError("It has no pixel spacing or size, so nothing could be measured on it.")
    if not _is_orthonormal(orientation):
        raise _UnusableError("Its orientation is not two perpendicular directions.")
    return SliceGeometry(tags.Rows, tags.Columns, orientation[:3], orientation[3:], *spacing)


@lru_cache(maxsize=16)
def _is_orthonormal(orientation: tuple[float, ...]) -> bool:
    directions = np.reshape(orientation, (2, 3))
    return bool(np.abs(directions @ directions.T - np.eye(2)).max() <= 0.01)


def _rescale(tags: Dataset, keyword: str, file: SourceFile) -> float | None:
    value = number(tags, keyword)
    if value is None and keyword in tags and not tags[keyword].is_empty:
        raise InputError(f"{file.label} is damaged: its {keyword} is not a number.")
    return value


def _values_per_signal(tags: Dataset, slope: float) -> float | None:
    scale_slope = values.private_numbers(tags, 0x2005, "Philips MR Imaging DD 001", 0x0E)
    return slope * scale_slope[0] if scale_slope and slope * scale_slope[0] > 0 else None


def _technique(tags: Dataset, modality: Modality, injected: datetime.time | None) -> Technique:
    names = [text(tags, "ContrastBolusAgent"), text(tags, "ContrastBolusIngredient")]
    names += [text(agent, "CodeMeaning") for agent in values.items(tags, "ContrastBolusAgentSequence")]
    echo_ms = number(tags, "EffectiveEchoTime") or number(tags, "EchoTime")
    # Other sequences use the same private tags for other things.
    may_be_diffusion = modality is Modality.MR and not (echo_ms and echo_ms < _SHORTEST_DIFFUSION_ECHO_MS)
    b_value = diffusion.b_value(tags) if may_be_diffusion else None
    return Technique(
        image_type=_image_type(tags, modality),
        scanning_sequence=text(tags, "ScanningSequence") or text(tags, "EchoPulseSequence"),
        echo_ms=echo_ms,
        echo_number=integer(tags, "EchoNumbers"),
        b_value=b_value,
        gradient_direction=diffusion.gradient_direction(tags) if b_value else "",
        units=_units(tags),
        inverted=text(tags, "PhotometricInterpretation") == "MONOCHROME1",
        kernel=text(tags, "ConvolutionKernel"),
        thickness_mm=number(tags, "SliceThickness"),
        agent="" if text(tags, "ContrastBolusAgentAdministered") == "NO" else " ".join(filter(None, names)),
        injected=injected,
    )


def _image_type(tags: Dataset, modality: Modality) -> tuple[str, ...]:
    """The image type, followed by what other tags say of the image's kind."""
    image_type = values.values(tags, "FrameType") or values.values(tags, "ImageType")
    words = [*(str(word).upper() for word in image_type), text(tags, "ComplexImageComponent")]
    if (calculation := text(tags, "VolumeBasedCalculationTechnique")) not in ("NONE", "MIXED", "MPR"):
        words.append(calculation)
    if modality is Modality.MR:
        words.append(_GE_COMPONENTS.get(values.private_numbers(tags, 0x43, "GEMS_PARM_01", 0x2F), ""))
    return tuple(filter(None, words))


def _units(tags: Dataset) -> tuple[str, ...]:
    mappings = values.items(tags, "RealWorldValueMappingSequence")
    codes = [code for mapping in mappings[:1] for code in mapping.get("MeasurementUnitsCodeSequence") or ()]
    return tuple(filter(None, [text(tags, "RescaleType"), *(text(code, "CodeValue") for code in codes)]))
