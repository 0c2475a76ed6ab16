"""A first look at an export, from a few of its files, for the reader to see while it is imported.

These are only pictures. They have no coordinates, and no phase, since phases are known only from the whole exam.
"""

import datetime
import io
import os
import random
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from RadiomicsHCCLib.cases.case import label_of
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.dicom.decoys import decoy_in_type
from RadiomicsHCCLib.imaging.dicom.frames import Frame
from RadiomicsHCCLib.imaging.dicom.headers import read_frames
from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
from RadiomicsHCCLib.imaging.dicom.signature import START_BYTES, is_dicom
from RadiomicsHCCLib.imaging.grouping import group_by
from RadiomicsHCCLib.imaging.sources import SourceFile
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.reports import pictures

_MOST_LISTED, _MOST_SAMPLED, _MOST_SHOWN = 20_000, 64, 6
_LARGEST_FILE_BYTES = 128 * 2**20
_SAMPLING_S = 0.4
_LEAST_COSINE = 0.9
_Opener = Callable[[], IO[bytes]]


@dataclass(frozen=True)
class FirstLook:
    patient: str
    captions: tuple[str, ...]
    png: bytes


def first_look(sources: Sequence[Path], area: tuple[int, int], progress: Progress = silent) -> FirstLook | None:
    """Return a middle slice of each of one patient's main axial series, as one picture that fits `area` (pixels).

    It is None if the sample holds no such slice. What is wrong with a file is left for the import to say.
    """
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        frames = [each for each in _sample(_files(sources, stack), scratch) if _is_plain_axial(each)]
        if not frames:
            return None
        frames.sort(key=lambda frame: frame.series.date or datetime.date.min, reverse=True)
        patient, reader, shown = frames[0].series.patient, PixelReader(scratch), []
        series = group_by([each for each in frames if each.series.patient == patient], lambda frame: frame.series)
        largest = sorted(series, key=lambda group: (group[0].series.date == frames[0].series.date, len(group)))
        for group in sorted(largest[-_MOST_SHOWN:], key=_newest_first):
            middle = sorted(group, key=lambda frame: frame.position[2])[len(group) // 2]
            with suppress(InputError):
                shown.append((_caption(middle), _picture(middle, reader)))
    if not shown:
        return None
    return FirstLook(label_of(patient), tuple(caption for caption, _ in shown), _side_by_side(shown, area))


def _files(sources: Sequence[Path], stack: ExitStack) -> Iterator[_Opener]:
    for source in sources:
        source = source.parent if source.name.upper() == "DICOMDIR" else source
        walked = (Path(folder, name) for folder, _, names in os.walk(source) for name in sorted(names))
        for path in walked if source.is_dir() else [source]:
            if path.suffix.lower() != ".zip":
                yield partial(_open_file, path)
                continue
            with suppress(OSError, zipfile.BadZipFile, ValueError):
                archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(_open_file(path))))
                yield from (partial(archive.open, member) for member in archive.infolist())


def _open_file(path: Path) -> IO[bytes]:
    if not path.is_file():  # Opening a pipe would never end.
        raise FileNotFoundError(path)
    return path.open("rb")


def _sample(files: Iterator[_Opener], scratch: Path) -> list[Frame]:
    """Read headers in a shuffled order, so that the sample is spread over the export wherever time runs out."""
    listed, frames = list(islice(files, _MOST_LISTED)), []
    until = time.monotonic() + _SAMPLING_S
    for index, open_file in enumerate(random.Random(0).sample(listed, min(len(listed), _MOST_SAMPLED))):
        # Zips and decoders each have errors of their own.
        with suppress(Exception), open_file() as stream:
            start, copy = stream.read(START_BYTES), scratch / str(index)
            if is_dicom(start):
                copy.write_bytes(start + stream.read(_LARGEST_FILE_BYTES))
                frames += read_frames([SourceFile(copy, copy.name)], silent)[0]
        if frames and time.monotonic() > until:
            break
    return frames


def _is_plain_axial(frame: Frame) -> bool:
    is_axial = np.abs(frame.plane.axes[:2, :2]).max(axis=1).min() > _LEAST_COSINE
    return bool(is_axial) and not frame.technique.inverted and decoy_in_type(frame.technique.image_type) is None


def _newest_first(group: Sequence[Frame]) -> tuple[int, int]:
    series = group[0].series
    return -(series.date or datetime.date.min).toordinal(), series.number or 0


def _caption(frame: Frame) -> str:
    """A series' own name is left out, since it could be taken for its phase."""
    series = frame.series
    number = "" if series.number is None else f", series {series.number}"
    return f"{series.modality.label} of {series.date or 'unknown date'}{number}"


def _picture(frame: Frame, reader: PixelReader) -> Image.Image:
    """Draw the slice as radiologists view it, with the patient's right on the left."""
    values, plane = reader.read(frame), frame.plane
    steps_mm, (across, down, _) = (plane.between_rows_mm, plane.between_columns_mm), plane.axes
    if abs(across[1]) > _LEAST_COSINE:
        values, steps_mm, across, down = values.T, steps_mm[::-1], down, across
    values = values[:: int(np.sign(down[1])), :: int(np.sign(across[0]))].astype(np.float32)
    picture = pictures.grey(values, pictures.display_window(values, frame.series.modality))
    size_mm = np.multiply(values.shape, steps_mm)
    height, width = np.ceil(size_mm / size_mm.max() * max(values.shape)).astype(int).tolist()
    return picture.resize((width, height))


def _side_by_side(shown: Sequence[tuple[str, Image.Image]], area: tuple[int, int]) -> bytes:
    grids = ((columns, -(-len(shown) // columns)) for columns in range(1, len(shown) + 1))
    side, columns, rows = max((min(area[0] // columns, area[1] // rows), columns, rows) for columns, rows in grids)
    side = min(max(side, 64), 700)
    sheet = Image.new("RGB", (columns * side, rows * side))
    for index, (caption, picture) in enumerate(shown):
        cell = ImageOps.pad(picture, (side, side))
        ImageDraw.Draw(cell).text((6, 4), caption, font_size=14, stroke_width=2, stroke_fill="black")
        sheet.paste(cell, (index % columns * side, index // columns * side))
    sheet.save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()
