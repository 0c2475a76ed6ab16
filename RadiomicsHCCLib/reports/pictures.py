"""Pictures of slices. They are drawn with Pillow, which Slicer bundles, so the panel and the report share them."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import SimpleITK as sitk
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid
from RadiomicsHCCLib.segmentation.diameter import slice_axis
from RadiomicsHCCLib.terms import Modality, Point

CALIPER_COLOUR = (255, 214, 64)
OUTLINE_COLOUR = (64, 224, 255)
CT_LIVER_WINDOW_HU = (-90.0, 210.0)

# By the patient axis that a plane cuts: right and down in the picture, in LPS, and the side shown on its left.
_ORIENTATIONS = {2: ((1, 0, 0), (0, 1, 0), "R"), 1: ((1, 0, 0), (0, 0, -1), "R"), 0: ((0, 1, 0), (0, 0, -1), "A")}


@dataclass(frozen=True)
class PicturePlane:
    """A square picture through a point, turned as radiologists view it."""

    centre: Point
    width_mm: float
    pixels: int
    cuts_axis: int = 2

    @property
    def _axes(self) -> np.ndarray:
        right, down, _ = _ORIENTATIONS[self.cuts_axis]
        return np.array([right, down, np.cross(right, down)], float).T

    @property
    def orientation(self) -> tuple[str, str]:
        """The patient's directions to the right of the picture and down it, as DICOM's letters."""
        return {2: ("L", "P"), 1: ("L", "F"), 0: ("P", "F")}[self.cuts_axis]

    def sample(self, image: AnyImage, transform: sitk.Transform | None = None) -> np.ndarray:
        """Resample the image on this plane, through `transform` if one is given. Pixels outside the image are NaN."""
        step = self.width_mm / self.pixels
        origin = self.centre - self._axes @ [(self.width_mm - step) / 2, (self.width_mm - step) / 2, 0]
        grid = Grid(
            (self.pixels, self.pixels, 1), tuple(origin.tolist()), (step,) * 3, tuple(self._axes.ravel().tolist())
        )
        return grid.sample(image, transform)[0]

    def pixel(self, point: Point) -> tuple[float, float]:
        x, y, _ = (np.subtract(point, self.centre) @ self._axes / self.width_mm + 0.5) * self.pixels
        return float(x), float(y)


@dataclass(frozen=True)
class KeyImage:
    picture: Image.Image
    caption: str
    orientation: tuple[str, str]


def whole_slice(image: AnyImage, pixels: int, through: Point | None = None, cuts_axis: int = 2) -> PicturePlane:
    size = np.array(image.GetSize())
    centre = Grid.of(image).ends.mean(axis=0).tolist()
    if through:
        centre[cuts_axis] = through[cuts_axis]
    extents = np.abs(np.reshape(image.GetDirection(), (3, 3))) @ (size * image.GetSpacing())
    return PicturePlane(
        (centre[0], centre[1], centre[2]), float(np.delete(extents, cuts_axis).max()), pixels, cuts_axis
    )


def acquired_axis(image: AnyImage) -> int:
    """Return the patient axis (0 to 2, in LPS) that is nearest to the normal of the image's slices."""
    return int(np.abs(np.reshape(image.GetDirection(), (3, 3))[:, slice_axis(image)]).argmax())


def caliper_axis(image: AnyImage, start: Point, end: Point) -> int:
    """Return the normal axis of the plane that holds the caliper, preferring the plane of acquisition."""
    rise = np.abs(np.subtract(end, start))
    acquired = acquired_axis(image)
    return acquired if rise[acquired] <= 0.2 * np.linalg.norm(rise) else int(rise.argmin())


def display_window(values: np.ndarray, modality: Modality | None) -> tuple[float, float]:
    if modality is Modality.CT:
        return CT_LIVER_WINDOW_HU
    low, high = np.nanpercentile(values, (1, 99.7)) if np.isfinite(values).any() else (0, 1)
    return float(low), float(max(high, low + 1e-6))


def shared_mr_window(voxels: np.ndarray, reference: np.ndarray) -> tuple[float, float] | None:
    """Return the reference image's display window, or None if the two were plainly stored with different gains."""
    own, shared = (float(np.percentile(each[::2, ::4, ::4], 99.5)) for each in (voxels, reference))
    return (0.0, 1.15 * shared) if 0 < shared / 3 < own < 2 * shared else None


def grey(values: np.ndarray, window: tuple[float, float]) -> Image.Image:
    scaled = np.nan_to_num(np.clip((values - window[0]) / (window[1] - window[0]), 0, 1))
    return Image.fromarray((scaled * 255).astype(np.uint8)).convert("RGB")


def thumbnail(image: AnyImage, modality: Modality | None, pixels: int = 56) -> Image.Image:
    values = whole_slice(image, 4 * pixels, cuts_axis=acquired_axis(image)).sample(image)
    return grey(values, display_window(values, modality)).reduce(4)


def key_image(
    plane: PicturePlane,
    image: AnyImage,
    window: tuple[float, float],
    caliper: tuple[Point, Point] | None = None,
    label: str = "",
    mask: sitk.Image | None = None,
) -> Image.Image:
    picture = grey(plane.sample(image), window)
    if mask is not None:
        inside = plane.sample(mask) >= 0.5
        picture.paste(OUTLINE_COLOUR, mask=Image.fromarray(ndimage.binary_dilation(inside, iterations=2) & ~inside))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(plane.pixels // 16)
    written: dict[str, Any] = {"font": font, "stroke_width": 2, "stroke_fill": "black"}
    if caliper:
        ends = [plane.pixel(point) for point in caliper]
        draw.line(ends, CALIPER_COLOUR, 2)
        for end in ends:
            draw.circle(end, 4, CALIPER_COLOUR)
    edge, bar = plane.pixels - 12, 20 * plane.pixels / plane.width_mm
    draw.text((12, 10), label, CALIPER_COLOUR, **written)
    draw.text((10, plane.pixels / 2), _ORIENTATIONS[plane.cuts_axis][2], "white", anchor="lm", **written)
    draw.line([(edge - bar, edge), (edge, edge)], "white", 3)
    draw.text((edge, edge - 6), "20 mm", "white", anchor="rb", **written)
    return picture


def sheet(title: str, images: Sequence[KeyImage], footer: str) -> Image.Image:
    """Lay key images out as one picture, each above its caption."""
    side, line = images[0].picture.width, 30
    columns = {1: 1, 2: 2, 4: 2}.get(len(images), 3 if len(images) <= 9 else 4)
    rows = math.ceil(len(images) / columns)
    whole = Image.new("RGB", (columns * side, rows * (side + line) + 3 * line))
    draw = ImageDraw.Draw(whole)

    def write(text: str, x: int, y: int, width: int, size: int) -> None:
        text = " ".join(text.split()).replace("\N{MINUS SIGN}", "-")  # which the font lacks
        excess = draw.textlength(text, ImageFont.load_default(size)) / (width - 16)
        draw.text((x + 8, y + 4), text, "white", ImageFont.load_default(max(size / max(excess, 1), 8)))

    write(title, 0, 4, whole.width, 26)
    for index, image in enumerate(images):
        x, y = index % columns * side, 3 * line // 2 + index // columns * (side + line)
        whole.paste(image.picture, (x, y))
        write(image.caption, x, y + side, side, 18)
    write(footer, 0, whole.height - line, whole.width, 16)
    return whole


def faded(fixed: Image.Image, moving: Image.Image, share_of_moving: float) -> Image.Image:
    return Image.blend(fixed, moving, share_of_moving)


def checkerboard(fixed: Image.Image, moving: Image.Image, squares: int = 6) -> Image.Image:
    rows, columns = np.indices(fixed.size[::-1]) * squares // fixed.width
    return Image.composite(moving, fixed, Image.fromarray((rows + columns) % 2 == 1))


def png(picture: Image.Image) -> bytes:
    file = io.BytesIO()
    picture.save(file, "PNG")
    return file.getvalue()


def jpeg(picture: Image.Image) -> bytes:
    """A fraction of a scan's size as PNG. Colour keeps its full resolution, so that thin lines stay sharp."""
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=85, subsampling=0, optimize=True)
    return file.getvalue()
