"""Read DICOM Segmentations: binary, fractional and label map.

This uses pydicom alone, since highdicom's volumes need evenly spaced frames and files that keep to the standard.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from highdicom.color import CIELabColor
from pydicom import Dataset
from pydicom.pixels import iter_pixels

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import require_within_limit
from RadiomicsHCCLib.imaging.dicom.values import integer, text
from RadiomicsHCCLib.imaging.geometry import Grid, apply_affine, bounding_box
from RadiomicsHCCLib.imaging.masks.planes import (
    MaskSlice,
    align_planes,
    distinct_heights,
    even_step,
    slice_spacing_if_on_slices,
)
from RadiomicsHCCLib.imaging.masks.segment import Choice, Colour, Segment

_OFF_GRID_PIXELS = 0.1
_BACKGROUND_CODE = "125040"  # DCM


def read_dicom_seg(dataset: Dataset, path: Path, grid: Grid, wanted: Choice) -> list[Segment]:
    require_within_limit((dataset.Columns, dataset.Rows), str(path))
    frames = dataset.PerFrameFunctionalGroupsSequence
    if len(frames) != int(dataset.get("NumberOfFrames") or len(frames)):
        raise InputError(f"{path} is damaged: it has {dataset.NumberOfFrames} frames but describes {len(frames)}.")
    dataset.NumberOfFrames = len(frames)
    positions = np.array([_group(dataset, f, "PlanePositionSequence").ImagePositionPatient for f in frames], float)
    to_patient = _plane_to_patient(dataset, positions, path)
    places = apply_affine(np.linalg.inv(to_patient), positions)
    if np.abs(places[:, 1:] - np.rint(places[:, 1:])).max() > _OFF_GRID_PIXELS:
        raise InputError(f"{path} has frames that do not line up in one stack. Export it as a label map.")
    on_slices = slice_spacing_if_on_slices(positions, to_patient[:3, 0], grid)
    thicknesses = _thicknesses(dataset, distinct_heights(places[:, 0]), on_slices)

    background = _background(dataset)
    described = {
        int(item.SegmentNumber): item for item in dataset.SegmentSequence if item.SegmentNumber not in background
    }
    # A label map whose background is not 0 can have a segment 0, which as a label would be the background.
    labels = {number: number or max(described) + 1 for number in described}
    names = {number: str(item.get("SegmentLabel") or f"Segment {number}") for number, item in described.items()}
    planes: dict[int, list[MaskSlice]] = defaultdict(list)
    for index, number, pixels in _outlined_frames(dataset, background):
        if number not in described:
            raise InputError(f"{path} is damaged: it outlines a segment number {number} that it does not describe.")
        if wanted(names[number], labels[number]) and (box := bounding_box(pixels[None])):
            _, rows, columns = box
            start = (round(places[index, 1]) + rows.start, round(places[index, 2]) + columns.start)
            planes[number].append(MaskSlice(places[index, 0], thicknesses[index], start, pixels[rows, columns].copy()))
    return [
        Segment(name, labels[n], align_planes(planes[n], to_patient, grid, f"{path} ({name})"), _colour(described[n]))
        for n, name in names.items()
        if n in planes
    ]


def _background(dataset: Dataset) -> set[int]:
    """The values that stand for no segment: a label map's padding value, and 0 unless that is then a segment."""
    if dataset.SegmentationType != "LABELMAP":
        return set()
    segments = {int(item.SegmentNumber): item for item in dataset.SegmentSequence}
    background = {
        number
        for number, item in segments.items()
        if any(code.get("CodeValue") == _BACKGROUND_CODE for code in item.get("SegmentedPropertyTypeCodeSequence", ()))
    }
    if (padding := integer(dataset, "PixelPaddingValue")) is not None:
        limit = integer(dataset, "PixelPaddingRangeLimit")
        low, high = sorted((padding, padding if limit is None else limit))
        background.update(range(low, high + 1))
    zero_is_segment = background and 0 in segments and text(segments[0], "SegmentLabel").casefold() != "background"
    return background if zero_is_segment else background | {0}


def _outlined_frames(dataset: Dataset, background: set[int]) -> Iterator[tuple[int, int, np.ndarray]]:
    """Frame index, segment number and boolean pixels, for each segment in each frame."""
    half = int(dataset.MaximumFractionalValue) / 2 if dataset.SegmentationType == "FRACTIONAL" else 0.5
    for index, (frame, values) in enumerate(
        zip(dataset.PerFrameFunctionalGroupsSequence, _frames(dataset), strict=True)
    ):
        if dataset.SegmentationType == "LABELMAP":
            for number in sorted(set(np.unique(values).tolist()) - background):
                yield index, number, values == number
        elif (pixels := values >= half).any():
            yield index, int(_group(dataset, frame, "SegmentIdentificationSequence").ReferencedSegmentNumber), pixels


def _frames(dataset: Dataset) -> Iterator[np.ndarray]:
    if dataset.BitsAllocated != 1 or dataset.file_meta.TransferSyntaxUID.is_compressed:
        yield from iter_pixels(dataset)
        return
    # One-bit frames need not start on a whole byte, which pydicom's iterator overlooks.
    packed, length = np.frombuffer(dataset.PixelData, np.uint8), dataset.Rows * dataset.Columns
    for start in range(0, int(dataset.NumberOfFrames) * length, length):
        bits = np.unpackbits(packed[start // 8 : (start + length + 7) // 8], bitorder="little")
        yield bits[start % 8 : start % 8 + length].reshape(dataset.Rows, dataset.Columns)


def _plane_to_patient(dataset: Dataset, positions: np.ndarray, path: Path) -> np.ndarray:
    """The affine matrix from (height in mm, row, column) to LPS."""
    steps = []
    for frame in dataset.PerFrameFunctionalGroupsSequence:
        cosines = np.array(_group(dataset, frame, "PlaneOrientationSequence").ImageOrientationPatient, float)
        between_rows, between_columns = map(float, _group(dataset, frame, "PixelMeasuresSequence").PixelSpacing)
        steps.append([cosines[3:] * between_rows, cosines[:3] * between_columns])
    if not np.isfinite(positions).all() or not np.allclose(steps, steps[0], rtol=0, atol=1e-3):
        raise InputError(f"{path} has frames that do not line up in one stack. Export it as a label map.")
    down, across = steps[0]
    normal = np.cross(across, down) / np.linalg.norm(np.cross(across, down))
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([normal, down, across, positions[0]])
    places = apply_affine(np.linalg.inv(matrix), positions)
    if np.abs(places[:, 1:] - np.rint(places[:, 1:])).max() > _OFF_GRID_PIXELS and np.ptp(places[:, 0]) > 0:
        # With a tilted gantry the frames step along the table, not along their normal.
        run = positions[places[:, 0].argmax()] - positions[places[:, 0].argmin()]
        matrix[:3, 0] = run / np.ptp(places[:, 0])
    return matrix


def _thicknesses(dataset: Dataset, heights: np.ndarray, on_slices: float | None) -> list[float]:
    """The depth that each frame stands for. The gaps alone cannot tell, because empty frames are left out."""
    measures = [_group(dataset, frame, "PixelMeasuresSequence") for frame in dataset.PerFrameFunctionalGroupsSequence]
    recorded = [abs(float(item.get("SpacingBetweenSlices") or item.get("SliceThickness") or 0)) for item in measures]
    if min(recorded) > 0 and len(set(recorded)) > 1:
        return recorded
    gaps = np.diff(heights)
    spacing = abs(float(measures[0].get("SpacingBetweenSlices") or 0))
    for guess in (spacing, recorded[0], on_slices, gaps.min() if len(gaps) else None):
        # A slice thickness is no spacing where slices overlap.
        if guess and (gaps > 0.9 * guess).all() and (step := even_step(heights, guess)):
            return [step] * len(measures)
    if len(gaps) == 0:
        raise ValueError("it has one plane and no slice thickness")
    return [float(np.median(gaps))] * len(measures)


def _group(dataset: Dataset, frame: Dataset, keyword: str) -> Dataset:
    return (frame.get(keyword) or getattr(dataset.SharedFunctionalGroupsSequence[0], keyword))[0]


def _colour(description: Dataset) -> Colour | None:
    if not description.get("RecommendedDisplayCIELabValue"):
        return None
    red, green, blue = CIELabColor.from_dicom_value(description.RecommendedDisplayCIELabValue).to_rgb(clip=True)
    return red / 255, green / 255, blue / 255
