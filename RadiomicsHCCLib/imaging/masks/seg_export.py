"""Build a DICOM Segmentation from what a case stores, without the original files.

highdicom wants one series of source images. It is given a stand-in for each slice, and its references to them are then
replaced by the true ones, which may be frames of one file, come from several series, or be missing. The stand-ins have
one pixel, since highdicom would hold a whole volume for each segment.
"""

import datetime
import warnings
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.uid import CTImageStorage, MRImageStorage, generate_uid
from pydicom.valuerep import TM, format_number_as_ds

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.imaging.found import STUDY_KEYWORDS, SourceSlice
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.masks.segment import Segment, SegSource
from RadiomicsHCCLib.terms import RESEARCH_USE, Modality

SOFTWARE = "RadiomicsHCC"
_SERIES_NUMBER = 9000
_LONGEST_LABEL = 64


def new_series(number: int) -> dict[str, Any]:
    """Return highdicom's arguments for the first object of a new series of ours."""
    uids = {"series_instance_uid": generate_uid(), "sop_instance_uid": generate_uid()}
    made_by = {"manufacturer": SOFTWARE, "software_versions": __version__}
    return {"series_number": number, "instance_number": 1, **uids, **made_by}


def build_seg(segments: Sequence[Segment], grid: Grid, source: SegSource) -> Dataset:
    outlined = range(min(s.patch.box[0].start for s in segments), max(s.patch.box[0].stop for s in segments))
    with warnings.catch_warnings(action="ignore"):  # Patients' names are copied as they came, well formed or not.
        stand_ins = _stand_ins(outlined, grid, source)
        seg = hd.seg.Segmentation(
            source_images=stand_ins,
            pixel_array=_occupied(segments, outlined),
            segmentation_type=hd.seg.SegmentationTypeValues.BINARY,
            segment_descriptions=[_describe(number, segment) for number, segment in enumerate(segments, 1)],
            **new_series(_SERIES_NUMBER),
            manufacturer_model_name=SOFTWARE,
            device_serial_number="none",
            content_description=RESEARCH_USE,
            series_description=f"{SOFTWARE} outlines",
        )
    level_of = {image.SOPInstanceUID: k for k, image in zip(outlined, stand_ins, strict=True)}
    shown = []
    for frame in seg.PerFrameFunctionalGroupsSequence:
        derivation = frame.DerivationImageSequence[0]
        level = level_of[derivation.SourceImageSequence[0].ReferencedSOPInstanceUID]
        shown.append((segments[frame.SegmentIdentificationSequence[0].ReferencedSegmentNumber - 1], level))
        frame.add_new("DerivationImageSequence", "SQ", _derived(derivation, source.slices[level]))
    seg.Columns, seg.Rows = grid.size[:2]
    seg.PixelData = _packed(shown, grid)
    seg.SegmentsOverlap = "YES" if _overlap(segments) else "NO"
    _list_sources(seg, [item for item in source.slices if item])
    seg.SpecificCharacterSet = "ISO_IR 192"
    seg.ContentCreatorName = ""
    # Not a random one, so that the same outlines make the same file.
    dimensions = generate_uid(entropy_srcs=[source.frame_of_reference_uid, str(grid.size), str(outlined)])
    for item in (*seg.DimensionOrganizationSequence, *seg.DimensionIndexSequence):
        item.DimensionOrganizationUID = dimensions
    return seg


def study_header(source: SegSource) -> Dataset:
    """Return a stand-in for an image of the study, from which highdicom copies the patient and the study."""
    header = Dataset()
    header.SOPClassUID = CTImageStorage if source.modality is Modality.CT else MRImageStorage
    header.SOPInstanceUID = generate_uid()
    header.Modality = source.modality.name
    header.PatientID, header.PatientName = source.patient.id, source.patient.name
    header.PatientBirthDate = _date(source.patient.birth_date)
    header.PatientSex = source.patient.sex.upper() if source.patient.sex.upper() in ("M", "F", "O") else ""
    header.StudyInstanceUID, header.StudyDate = source.study_instance_uid, _date(source.study_date)
    for name, keyword in STUDY_KEYWORDS.items():
        setattr(header, keyword, getattr(source.study, name))
    try:
        TM(header.StudyTime)
    except ValueError:  # highdicom would refuse the whole object.
        header.StudyTime = ""
    return header


def short_text(text: str) -> str:
    """Fit text into one of DICOM's 64-byte strings, which allow no backslash and no line break."""
    printable = "".join(each if each.isprintable() else " " for each in text.replace("\\", "/"))
    return " ".join(printable.split()).encode()[:_LONGEST_LABEL].decode(errors="ignore")


def _occupied(segments: Sequence[Segment], outlined: range) -> np.ndarray:
    """Whether each segment lies in each slice, as pixels of the stand-ins."""
    occupied = np.zeros((len(outlined), 1, 1, len(segments)), np.uint8)
    for index, patch in enumerate(segment.patch for segment in segments):
        occupied[patch.box[0].start - outlined.start + np.flatnonzero(patch.voxels.any(axis=(1, 2))), ..., index] = 1
    return occupied


def _packed(frames: Sequence[tuple[Segment, int]], grid: Grid) -> bytes:
    """The segments' slices at a bit a pixel. No byte is padded between frames, so they are packed eight at a time."""
    parts = []
    for first in range(0, len(frames), 8):
        boxes = (
            (each.patch, np.s_[k : k + 1, 0 : grid.size[1], 0 : grid.size[0]]) for each, k in frames[first : first + 8]
        )
        parts.append(np.packbits([patch.within(box) for patch, box in boxes], bitorder="little").tobytes())
    return b"".join([*parts, bytes(sum(map(len, parts)) % 2)])


def _overlap(segments: Sequence[Segment]) -> bool:
    patches = (segment.patch for segment in segments)
    return any((one.voxels & other.within(one.box)).any() for one, other in combinations(patches, 2))


def _describe(number: int, segment: Segment) -> hd.seg.SegmentDescription:
    tracking = segment.tracking
    description = hd.seg.SegmentDescription(
        segment_number=number,
        segment_label=short_text(segment.name) or f"Segment {number}",
        segmented_property_category=codes.SCT.MorphologicallyAbnormalStructure if tracking else codes.SCT.Tissue,
        segmented_property_type=codes.SCT.Lesion if tracking else codes.SCT.Tissue,
        anatomic_regions=[codes.SCT.Liver] if tracking else None,
        tracking_id=tracking.name if tracking else None,
        tracking_uid=tracking.uid if tracking else None,
        algorithm_type=hd.seg.SegmentAlgorithmTypeValues.MANUAL,
        display_color=hd.color.CIELabColor.from_rgb(*(round(255 * channel) for channel in segment.colour)),
    )
    # The standard asks only for the algorithm's name, where highdicom would insist on a coded family.
    description.SegmentAlgorithmType = hd.seg.SegmentAlgorithmTypeValues.SEMIAUTOMATIC.value
    description.SegmentAlgorithmName = SOFTWARE
    return description


def _stand_ins(slices: range, grid: Grid, source: SegSource) -> list[Dataset]:
    shared = study_header(source)
    del shared.SOPInstanceUID  # The images would share the one element.
    shared.SeriesInstanceUID = generate_uid()
    shared.FrameOfReferenceUID = source.frame_of_reference_uid
    shared.Columns = shared.Rows = 1
    shared.PixelSpacing = _decimals(grid.spacing[1::-1])
    shared.SliceThickness = shared.SpacingBetweenSlices = format_number_as_ds(grid.spacing[2])
    shared.ImageOrientationPatient = _decimals(grid.direction[0::3] + grid.direction[1::3])
    images = []
    for k in slices:
        image = Dataset()
        image.update(shared)
        image.SOPInstanceUID = generate_uid()
        image.ImagePositionPatient = _decimals(grid.to_points(np.array([k, 0, 0])).tolist())
        images.append(image)
    return images


def _derived(from_stand_in: Dataset, source: SourceSlice | None) -> list[Dataset]:
    """A frame's derivation from its true source, if it has one. Frames on one slice share `from_stand_in`."""
    if source is None:
        return []
    derivation, reference = Dataset(), _reference(source)
    for element in from_stand_in.SourceImageSequence[0]:
        reference.setdefault(element.tag, element)
    if source.frame_number is not None:
        reference.ReferencedFrameNumber = source.frame_number
    derivation.DerivationCodeSequence, derivation.SourceImageSequence = (
        from_stand_in.DerivationCodeSequence,
        [reference],
    )
    return [derivation]


def _list_sources(seg: Dataset, sources: list[SourceSlice]) -> None:
    instances = {source.sop_instance_uid: source for source in sources}.values()
    seg.SourceImageSequence = [_reference(source) for source in instances]
    seg.ReferencedSeriesSequence = []
    for uid in dict.fromkeys(source.series_instance_uid for source in instances):
        series = Dataset()
        series.SeriesInstanceUID = uid
        series.ReferencedInstanceSequence = [_reference(item) for item in instances if item.series_instance_uid == uid]
        seg.ReferencedSeriesSequence.append(series)


def _reference(source: SourceSlice) -> Dataset:
    reference = Dataset()
    reference.ReferencedSOPClassUID = source.sop_class_uid
    reference.ReferencedSOPInstanceUID = source.sop_instance_uid
    return reference


def _decimals(numbers: Sequence[float]) -> list[str]:
    return [format_number_as_ds(float(number)) for number in numbers]


def _date(date: datetime.date | None) -> str:
    # Anonymisers write the year 1, which strftime pads to four digits only on some systems.
    return date.isoformat().replace("-", "") if date else ""
