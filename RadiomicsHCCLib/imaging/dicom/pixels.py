"""Decodes frames to their real values, Hounsfield units for CT."""

import threading
import warnings
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pydicom
import SimpleITK as sitk
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset
from pydicom.filereader import data_element_generator
from pydicom.pixels import apply_modality_lut, get_decoder, pixel_array

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.dicom.frames import Frame, PixelFormat
from RadiomicsHCCLib.imaging.dicom.values import items
from RadiomicsHCCLib.imaging.sources import SourceFile

_PIXEL_TAGS = ("Rows", "Columns", "BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation", "PixelData")
_PIXEL_VRS = (b"OB", b"OW", b"OF", b"OD", b"UN")  # As lengths these would be odd, which DICOM forbids.
# Pillow decodes neither lossless nor 12-bit JPEG, and hospital archives use both.
_ONLY_GDCM = (uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit)


class PixelReader(threading.local):
    """Keeps each thread's last file in memory, since the frames of a multi-frame file are asked for in turn."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._file: SourceFile | None = None
        self._dataset = Dataset()
        self._decoded: np.ndarray | None = None

    def read(self, frame: Frame) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            try:
                if frame.file != self._file:
                    self._load(frame)
                index = (frame.source.frame_number or 1) - 1
                stored = pixel_array(self._dataset, index=index) if self._decoded is None else self._decoded[index]
                stored = stored.reshape(frame.plane.rows, frame.plane.columns)
                if items(self._dataset, "ModalityLUTSequence"):
                    return apply_modality_lut(stored, self._dataset).astype(np.float32)
            except InputError:
                raise
            except Exception as error:  # Every decoder has errors of its own.
                raise InputError(
                    f"{frame.file.label} is truncated or damaged: its pixels could not be read. Copy it again."
                ) from error
        return (stored * frame.slope + frame.intercept).astype(np.float32)

    def _load(self, frame: Frame) -> None:
        file, stored = frame.file, frame.pixel_format
        with file.path.open("rb") as stream:
            if frame.pixels_at is None:
                dataset: Dataset = pydicom.dcmread(stream, force=True)
            else:
                dataset = _pixel_element(stream, frame.pixels_at, stored.is_little_endian)
                dataset.update(_pixel_tags(stored))
        dataset.file_meta = FileMetaDataset()
        syntax = dataset.file_meta.TransferSyntaxUID = uid.UID(stored.transfer_syntax)
        try:
            use_gdcm = syntax in _ONLY_GDCM or not get_decoder(syntax).is_available
        except NotImplementedError as error:
            raise _unsupported(file, syntax) from error
        if use_gdcm and syntax.name.startswith("High-Throughput"):
            raise _unsupported(file, syntax)
        self._decoded = self._decode_with_gdcm(dataset) if use_gdcm else None
        self._file, self._dataset = file, dataset

    def _decode_with_gdcm(self, dataset: Dataset) -> np.ndarray:
        # ITK would apply one rescale to all frames, so it is shown the pixels and nothing else.
        bare = Dataset({dataset[keyword].tag: dataset[keyword] for keyword in _PIXEL_TAGS})
        bare.SOPClassUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
        bare.SOPInstanceUID = uid.generate_uid()
        bare.NumberOfFrames = dataset.get("NumberOfFrames") or 1
        bare.SamplesPerPixel = 1
        bare.PhotometricInterpretation = "MONOCHROME2"
        bare.file_meta = FileMetaDataset()
        bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
        path = self._scratch / f"pixels-{threading.get_ident()}.dcm"
        bare.save_as(path, enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))


def _pixel_element(stream: BinaryIO, start: int, is_little_endian: bool) -> Dataset:
    """Read the element at `start` alone. pydicom's own guess at its encoding takes some lengths for a VR."""
    stream.seek(start + 4)
    is_implicit = stream.read(2) not in _PIXEL_VRS
    stream.seek(start)
    element = next(data_element_generator(stream, is_implicit, is_little_endian))
    return Dataset({element.tag: element})


@lru_cache(maxsize=16)
def _pixel_tags(stored: PixelFormat) -> Dataset:
    tags = Dataset()
    for keyword, value in stored.tags:
        setattr(tags, keyword, value)
    return tags


def _unsupported(file: SourceFile, syntax: uid.UID) -> InputError:
    return InputError(f"{file.label} is compressed as {syntax.name}, which cannot be read. Export it uncompressed.")
