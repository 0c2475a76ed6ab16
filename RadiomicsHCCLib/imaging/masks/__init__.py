"""Outlines in files: label maps, Slicer segmentations, DICOM SEG and RTSTRUCT."""

from RadiomicsHCCLib.imaging.masks.reading import read_segments
from RadiomicsHCCLib.imaging.masks.segment import Segment, SegSource
from RadiomicsHCCLib.imaging.masks.writing import write_dicom_seg, write_segments

__all__ = ["SegSource", "Segment", "read_segments", "write_dicom_seg", "write_segments"]
