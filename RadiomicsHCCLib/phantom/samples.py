"""Small scans of one irregular lesion each, varied enough to measure an outlining method on."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.phantom.canvas import Canvas, coordinates, coverage, random_field
from RadiomicsHCCLib.phantom.shapes import LobedShape, longest_axial_chord
from RadiomicsHCCLib.terms import Point

_LIVER, _VESSEL, _FAT, _LUNG, _MUSCLE = 100.0, 175.0, -60.0, -700.0, 60.0
_CALIPER_ERROR = 0.03
"""The standard deviation of each end's misplacement along each in-plane axis, as a fraction of the diameter."""


class Appearance(StrEnum):
    BRIGHT = "bright"
    DARK = "dark"
    RIMMED = "rimmed"
    MIXED = "mixed"
    NECROTIC = "necrotic"


@dataclass(frozen=True)
class LesionSample:
    image: sitk.Image
    mask: sitk.Image
    caliper: tuple[Point, Point]
    """The longest axial diameter as a reader might place it: a little off at both ends."""
    size_mm: float
    appearance: Appearance


def make_lesion_sample(seed: int) -> LesionSample:
    """A lesion of 10 to 100 mm among vessels, often at the liver's edge. Consecutive seeds take each appearance."""
    rng = np.random.default_rng(seed)
    appearance = list(Appearance)[seed % len(Appearance)]
    size_mm = float(10 * 10 ** rng.uniform())
    shape = LobedShape.random((0.0, 0.0, 0.0), size_mm, rng.uniform(0.4, 1.0), rng)
    pixel_mm = max(rng.uniform(0.65, 1.4), size_mm / 65)
    slice_mm = min(rng.uniform(1.5, 5.5), size_mm / 3.5)
    field_mm = 2.2 * size_mm + 10
    across, slices = int(field_mm / pixel_mm), int(field_mm / slice_mm)
    centre = (0.0, 0.0, rng.uniform(0, slice_mm))
    scan = Grid.centred((across, across, slices), (pixel_mm, pixel_mm, slice_mm), centre)
    # Three thin layers are averaged into each slice, for partial volume.
    thin = Grid.centred((across, across, 3 * slices), (pixel_mm, pixel_mm, slice_mm / 3), centre)

    depth_mm = shape.depth_mm(coordinates(thin))
    signal = _surroundings(thin, depth_mm, size_mm, rng)
    margin_mm = pixel_mm + rng.uniform(0, 0.08) * size_mm
    signal += coverage(depth_mm, margin_mm) * (_LIVER + _contrast(appearance, thin, depth_mm, size_mm, rng) - signal)
    signal = ndimage.gaussian_filter(signal.reshape(slices, 3, across, across).mean(axis=1), (0, 0.6, 0.6))
    noise = ndimage.gaussian_filter(rng.standard_normal(scan.shape, dtype=np.float32), (0, 0.6, 0.6))
    signal += noise * (rng.uniform(5, 18) / noise.std())

    caliper = np.array(longest_axial_chord(shape.depth_mm, shape.centre, shape.reach_mm, coordinates(scan)[2].ravel()))
    caliper[:, :2] += rng.normal(0, _CALIPER_ERROR * size_mm, (2, 2))
    start, end = caliper.tolist()
    mask = scan.image((depth_mm[1::3] > 0).astype(np.uint8))
    return LesionSample(scan.image(signal), mask, (tuple(start), tuple(end)), size_mm, appearance)


def _surroundings(grid: Grid, depth_mm: np.ndarray, size_mm: float, rng: np.random.Generator) -> np.ndarray:
    canvas = Canvas(grid, 1)
    canvas.signal += _LIVER + 3 * random_field(grid, 6.0, rng) + 5 * random_field(grid, 50.0, rng)
    for _ in range(3 + int(size_mm / 8)):
        beside, heading = _direction(rng) * size_mm * rng.uniform(0.4, 0.9), _direction(rng)
        path = beside + np.outer(np.linspace(-1, 1, 7), heading) * size_mm + rng.normal(0, size_mm / 25, (7, 3))
        canvas.paint_tube(path, np.linspace(1, 0.5, 7) * rng.uniform(1, 5), [_VESSEL])
    if rng.uniform() < 0.6:
        x, y, z = coordinates(grid)
        a, b, c = _direction(rng).tolist()
        height_mm = a * x + b * y + c * z
        sag_mm = (x * x + y * y + z * z - height_mm**2) / (160 + 2 * size_mm)
        beyond_mm = height_mm + sag_mm - float(height_mm[depth_mm > 0].max()) * rng.uniform(0.6, 1.2)
        canvas.paint(beyond_mm, [_FAT if rng.uniform() < 0.7 else _MUSCLE])
        canvas.paint(beyond_mm - rng.uniform(2, 8), [rng.choice([_FAT, _LUNG, _MUSCLE, _VESSEL])])
    return canvas.signal[0]


def _contrast(
    appearance: Appearance, grid: Grid, depth_mm: np.ndarray, size_mm: float, rng: np.random.Generator
) -> np.ndarray:
    """The lesion's signal less the liver's."""
    strength = rng.uniform(18, 60)
    patches, grain = random_field(grid, size_mm / 3.5, rng), random_field(grid, max(size_mm / 14, 2.5), rng)
    mottle = rng.uniform(0.1, 0.35) * (patches + grain)
    match appearance:
        case Appearance.BRIGHT:
            return strength * (1 + mottle)
        case Appearance.DARK:
            return strength * (mottle - 1)
        case Appearance.RIMMED:
            core = coverage(depth_mm - 1.5 - rng.uniform(0, 0.06) * size_mm, 1.5)
            return strength * (mottle + (1 - core) * (1 + 0.3 * patches) - core * rng.uniform(0, 1))
        case Appearance.MIXED:
            return strength * (np.tanh(2 * patches + rng.uniform(-1, 1)) + 0.3 * grain)
        case Appearance.NECROTIC:
            core = coverage(depth_mm - size_mm * (rng.uniform(0.1, 0.22) + 0.04 * patches), 2.0)
            return (1 - core) * strength * (rng.choice([-0.7, 1.0]) + mottle) - 80 * core


def _direction(rng: np.random.Generator) -> np.ndarray:
    vector = rng.normal(size=3)
    return vector / np.linalg.norm(vector)
