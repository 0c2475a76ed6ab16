"""What is kept of the DICOM headers: a small record for each 2D image, so that a large export fits in memory."""

import datetime
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from RadiomicsHCCLib.imaging.found import Concern, Patient, SourceSlice, StudyDetails
from RadiomicsHCCLib.imaging.sources import SourceFile
from RadiomicsHCCLib.terms import Modality


@dataclass(frozen=True)
class Series:
    uid: str
    number: int | None
    description: str
    protocol: str
    modality: Modality
    patient: Patient
    age_years: int | None
    study_uid: str
    study_description: str
    date: datetime.date | None
    frame_of_reference_uid: str
    manufacturer: str
    field_strength_t: float | None
    study: StudyDetails = field(compare=False)  # Headers that differ only in these still make one series.
    model_name: str = field(default="", compare=False)
    station: str = field(default="", compare=False)  # its name and serial number, only to keep them out of the model's

    @property
    def name(self) -> str:
        return self.description or self.protocol


@dataclass(frozen=True)
class SliceGeometry:
    """The pixel grid of a slice. `along_row` is the direction in which the column index grows."""

    rows: int
    columns: int
    along_row: tuple[float, ...]
    along_column: tuple[float, ...]
    between_rows_mm: float
    between_columns_mm: float

    @cached_property
    def axes(self) -> np.ndarray:
        """Unit vectors along a row, along a column and through the slice, as rows. Headers round them."""
        x = np.array(self.along_row) / np.linalg.norm(self.along_row)
        z = np.cross(x, self.along_column)
        z /= np.linalg.norm(z)
        return np.array([x, np.cross(z, x), z])

    @property
    def view(self) -> str:
        return ("sagittal", "coronal", "axial")[int(np.abs(self.axes[2]).argmax())]

    def matches(self, other: "SliceGeometry") -> bool:
        return self is other or (
            (self.rows, self.columns) == (other.rows, other.columns)
            and abs(self.between_rows_mm - other.between_rows_mm) < 1e-4
            and abs(self.between_columns_mm - other.between_columns_mm) < 1e-4
            and bool(np.abs(self.axes - other.axes).max() < 1e-3)
        )


@dataclass(frozen=True)
class Technique:
    image_type: tuple[str, ...]
    scanning_sequence: str
    echo_ms: float | None
    echo_number: int | None
    b_value: float | None
    gradient_direction: str
    units: tuple[str, ...]
    inverted: bool
    kernel: str
    thickness_mm: float | None
    agent: str
    injected: datetime.time | None


@dataclass(frozen=True)
class PixelFormat:
    """How a file's pixels are stored. `tags` are keywords with their values."""

    transfer_syntax: str
    is_little_endian: bool
    tags: tuple[tuple[str, Any], ...]


@dataclass(frozen=True, slots=True)
class Frame:
    """One slice: a whole file, or one frame of a multi-frame file."""

    file: SourceFile
    pixel_format: PixelFormat
    pixels_at: int | None  # the byte at which they begin, or None if reading them takes the header too
    source: SourceSlice
    series: Series
    plane: SliceGeometry
    technique: Technique
    position: tuple[float, ...]
    slope: float
    intercept: float
    values_per_signal: float | None  # Philips MR only
    acquired: datetime.datetime | None
    utc_offset: datetime.timedelta | None
    trigger_ms: float | None
    temporal_position: int | None
    acquisition_number: int | None
    content_time: datetime.time | None
    stack_id: str
    concerns: frozenset[Concern]

    @property
    def rank(self) -> tuple[int, int]:
        """The order in which the scanner numbered its images."""
        return self.source.instance_number or 0, self.source.frame_number or 0
