"""Puts the slices of a stack on a regular grid, each where its header says it lies."""

import ctypes
import math
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.checks import require_finite, require_within_limit
from RadiomicsHCCLib.imaging.dicom.pixels import PixelReader
from RadiomicsHCCLib.imaging.dicom.stacks import Stack
from RadiomicsHCCLib.imaging.found import SourceSlice

_ROUNDING_MM = 0.11  # Some scanners write positions to a tenth of a millimetre.
_MAX_GRID_SLICES_PER_SOURCE = 3


@dataclass(frozen=True)
class Volume:
    image: sitk.Image
    slices: tuple[SourceSlice | None, ...]
    notes: tuple[str, ...]


def too_sparse(stack: Stack) -> bool:
    """Whether so much of the volume is missing that filling it in would invent anatomy."""
    return bool(np.ptp(stack.heights_mm) / stack.step_mm + 1 > _MAX_GRID_SLICES_PER_SOURCE * len(stack.frames))


def assemble(stack: Stack, reader: PixelReader) -> Volume:
    plane = stack.plane
    levels, step_mm, notes = _levels(stack)
    shifts = _shifts_px(stack)
    corner = np.floor(shifts.min(axis=0))
    rows, columns = (np.ceil(shifts.max(axis=0)) - corner).astype(int) + np.array([plane.rows, plane.columns])
    size = (int(columns), int(rows), math.floor(levels[-1]) + 1)
    require_within_limit(size, stack.label)
    if shifts.any():
        notes.append(_tilt_note(stack))

    image = sitk.Image(size, sitk.sitkInt16)
    slices: list[SourceSlice | None] = [None] * size[2]
    below = None
    for index, (frame, level) in enumerate(zip(stack.frames, levels, strict=True)):
        pixels = reader.read(frame)
        require_finite(pixels, frame.file.label)
        if shifts.any():
            pixels = _shifted(pixels, shifts[index] - corner, size[1::-1])
        if level.is_integer():
            image, slices[int(level)] = _with_slice(image, int(level), pixels), frame.source
        if below is not None:
            for between in range(math.floor(levels[index - 1]) + 1, math.ceil(level)):
                weight = (between - levels[index - 1]) / (level - levels[index - 1])
                image = _with_slice(image, between, (below + weight * (pixels - below)).astype(np.float32))
        below = pixels

    corner_mm = corner[1] * plane.between_columns_mm * plane.axes[0] + corner[0] * plane.between_rows_mm * plane.axes[1]
    image.SetOrigin((stack.frames[0].position + corner_mm).tolist())
    image.SetSpacing((plane.between_columns_mm, plane.between_rows_mm, step_mm))
    image.SetDirection(plane.axes.T.ravel().tolist())
    if image.GetPixelID() != sitk.sitkInt16 and all(
        _fits(each, np.uint16) for each in sitk.GetArrayViewFromImage(image)
    ):
        image = sitk.Cast(image, sitk.sitkUInt16)
    return Volume(image, tuple(slices), (*stack.notes, *notes))


def _with_slice(image: sitk.Image, level: int, pixels: np.ndarray) -> sitk.Image:
    """Put a slice into the image. That keeps 16-bit integers, at half the size, until a value does not fit them."""
    if image.GetPixelID() == sitk.sitkInt16 and not _fits(pixels, np.int16):
        image = sitk.Cast(image, sitk.sitkFloat32)
    # SimpleITK's views are read-only, its pasting is slow, and filling an array first would double the memory.
    view = sitk.GetArrayViewFromImage(image)[level]
    ctypes.memmove(view.ctypes.data, pixels.astype(view.dtype).reshape(view.shape).tobytes(), view.nbytes)
    return image


def _fits(pixels: np.ndarray, kind: type[np.integer]) -> bool:
    with np.errstate(invalid="ignore"):
        return np.array_equal(pixels.astype(kind), pixels)


def _levels(stack: Stack) -> tuple[np.ndarray, float, list[str]]:
    """Each frame's place on the grid in slices, the grid's step, and what the reader should know about it."""
    heights = stack.heights_mm - stack.heights_mm[0]
    gaps = np.diff(heights)
    tolerance_mm = min(_ROUNDING_MM, stack.step_mm / 4)
    whole = np.concatenate([[0], np.cumsum(np.maximum(np.round(gaps / stack.step_mm), 1))])
    step_mm = float(heights[-1] / whole[-1])
    if np.abs(heights - whole * step_mm).max() <= tolerance_mm:
        missing = int(whole[-1]) + 1 - len(heights)
        note = (
            f"{missing} of {missing + len(heights)} slices {'is' if missing == 1 else 'are'} missing and "
            f"interpolated from the neighbours. The widest gap is {gaps.max():.1f} mm."
        )
        return whole, step_mm, [note] if missing else []
    levels = heights / stack.step_mm
    on_grid = np.abs(levels - np.round(levels)) * stack.step_mm <= min(tolerance_mm, gaps.min() / 4)
    note = (
        f"The slice spacing is uneven, from {gaps.min():.2f} to {gaps.max():.2f} mm. "
        f"The slices were interpolated to {stack.step_mm:.2f} mm."
    )
    return np.where(on_grid, np.round(levels), levels), stack.step_mm, [note]


def _shifts_px(stack: Stack) -> np.ndarray:
    """How many rows and columns each slice lies beside the first, as it does under a tilted gantry."""
    plane = stack.plane
    moves = np.array([frame.position for frame in stack.frames]) - stack.frames[0].position
    sideways_mm = moves @ plane.axes[[1, 0]].T
    sideways_mm[:, np.abs(sideways_mm).max(axis=0) <= 2 * _ROUNDING_MM] = 0
    return np.round(sideways_mm / (plane.between_rows_mm, plane.between_columns_mm), 3)


def _shifted(pixels: np.ndarray, shift: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return ndimage.affine_transform(
        pixels, np.eye(2), offset=-shift, output_shape=shape, order=1, mode="grid-constant", cval=float(pixels.min())
    )


def _tilt_note(stack: Stack) -> str:
    x, y, z = stack.plane.axes @ np.subtract(stack.frames[-1].position, stack.frames[0].position)
    return (
        f"The slices are shifted against each other (a tilt of {math.degrees(math.atan2(math.hypot(x, y), z)):.1f}°). "
        "Each was interpolated within its plane onto a rectangular grid."
    )
