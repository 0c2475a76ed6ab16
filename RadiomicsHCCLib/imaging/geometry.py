"""Where voxels lie: grids, boxes of voxels, and the way between indices and the patient.

Points are LPS millimetres. Shapes, boxes and indices are in numpy's order (z, y, x), unless a docstring says otherwise.
Size, spacing and origin are in SimpleITK's order (x, y, z).
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import SimpleITK as sitk
from numpy.typing import ArrayLike

if TYPE_CHECKING:
    from RadiomicsHCCLib.imaging.image_file import ImageFile

AnyImage: TypeAlias = "sitk.Image | ImageFile"
"""An image in memory, or one on disk of which only the needed part is read."""
Box = tuple[slice, ...]
NO_BOX: Box = (slice(0, 0),) * 3
SAME_POSITION_VOXELS = 0.01
"""Files round their geometry, so voxel centres this close are the same."""


@dataclass(frozen=True)
class Grid:
    """The geometry of a 3D image, without its voxels. By default its axes are the patient's."""

    size: tuple[int, ...]
    origin: tuple[float, ...]
    spacing: tuple[float, ...]
    direction: tuple[float, ...] = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)

    @classmethod
    def of(cls, image: sitk.Image | sitk.ImageFileReader) -> "Grid":
        """The grid of an image or of a file's header. Axes beyond the third are left out."""
        direction = np.reshape(image.GetDirection(), (image.GetDimension(), -1))[:3, :3].ravel().tolist()
        return cls(image.GetSize()[:3], image.GetOrigin()[:3], image.GetSpacing()[:3], tuple(direction))

    @classmethod
    def centred(cls, size: Sequence[int], spacing_mm: Sequence[float], centre: ArrayLike = (0, 0, 0)) -> "Grid":
        origin = np.asarray(centre) - (np.array(size) - 1) / 2 * spacing_mm
        return cls(tuple(size), tuple(origin.tolist()), tuple(spacing_mm))

    @classmethod
    def around(cls, points: np.ndarray, spacing_mm: float, margin_mm: float = 0.0) -> "Grid":
        """The smallest grid of cubic voxels that reaches `margin_mm` beyond all the points."""
        low, high = points.min(axis=0) - margin_mm, points.max(axis=0) + margin_mm
        # Rounded so that the way an image is stored cannot add a voxel.
        steps = np.ceil(np.round((high - low) / spacing_mm, 3))
        return cls.centred([int(count) + 1 for count in steps], [spacing_mm] * 3, (low + high) / 2)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size[::-1]

    @property
    def to_patient(self) -> np.ndarray:
        """The 4 × 4 affine matrix from an index to a point."""
        matrix = translation(self.origin)
        matrix[:3, :3] = (np.reshape(self.direction, (3, 3)) * self.spacing)[:, ::-1]
        return matrix

    @property
    def ends(self) -> np.ndarray:
        """The centres of the first and the last voxel."""
        return self.to_points(np.array([(0, 0, 0), np.subtract(self.shape, 1)]))

    @property
    def field_of_view(self) -> np.ndarray:
        """The eight outer corners of the grid, as points."""
        return self.to_points(corners(np.full(3, -0.5), np.subtract(self.shape, 0.5)))

    def part(self, box: Box) -> "Grid":
        start, stop = box_limits(box)
        origin = tuple(self.to_points(start).tolist())
        return Grid(tuple((stop - start)[::-1].tolist()), origin, self.spacing, self.direction)

    def box_around(self, points: np.ndarray, margin_mm: float) -> Box:
        """The voxels that hold the points with a margin, as far as the grid reaches. There is at least one."""
        indices = self.to_indices(points.reshape(-1, 3))
        margin, last = margin_mm / np.array(self.spacing[::-1]), np.array(self.shape) - 1
        low = np.clip(np.floor(indices.min(axis=0) - margin), 0, last)
        return box_between(low, np.clip(np.ceil(indices.max(axis=0) + margin), 0, last) + 1)

    def points(self) -> np.ndarray:
        """The centre of every voxel, along a last axis."""
        return self.to_points(np.moveaxis(np.indices(self.shape), 0, -1))

    def to_points(self, indices: np.ndarray) -> np.ndarray:
        return apply_affine(self.to_patient, indices)

    def to_indices(self, points: np.ndarray) -> np.ndarray:
        """The continuous indices of points."""
        return (points - self.origin) @ np.linalg.inv(self.to_patient[:3, :3]).T

    def contains(self, points: np.ndarray) -> np.ndarray:
        """For each point, whether it lies in a voxel."""
        indices = self.to_indices(points)
        return np.all((indices >= -0.5) & (indices <= np.subtract(self.shape, 0.5)), axis=-1)

    def matches(self, other: "Grid") -> bool:
        """Whether both grids have the same voxels, but for rounding."""
        ends = corners(np.zeros(3), np.array(self.shape))
        moved = self.to_indices(other.to_points(ends))
        return self.size == other.size and bool(np.abs(moved - ends).max() < SAME_POSITION_VOXELS)

    def image(self, voxels: np.ndarray) -> sitk.Image:
        """An image of `voxels` on this grid. A fourth axis becomes the components of each voxel."""
        image = sitk.GetImageFromArray(voxels.view(np.uint8) if voxels.dtype == bool else voxels, voxels.ndim == 4)
        image.SetOrigin(self.origin)
        image.SetSpacing(self.spacing)
        image.SetDirection(self.direction)
        return image

    def sample(self, image: AnyImage, transform: sitk.Transform | None = None) -> np.ndarray:
        """Interpolate `image` linearly at this grid's voxels, after moving them by `transform`. Outside it is NaN."""
        if not isinstance(image, sitk.Image):
            image = crop(image, (Grid.of(image) if transform else self).field_of_view, 0)
        how = transform or sitk.Transform(), sitk.sitkLinear, self.origin, self.spacing, self.direction
        return sitk.GetArrayFromImage(sitk.Resample(image, self.size, *how, np.nan, sitk.sitkFloat32))


def bounding_box(values: np.ndarray, above: float = 0) -> Box | None:
    """The smallest box that holds every value over `above`, or None if there is no such value."""
    if not values.size or not (slices := np.flatnonzero(values.max(axis=(1, 2)) > above)).size:
        return None
    plane = values[slices[0] : slices[-1] + 1].max(axis=0) > above
    rows = np.flatnonzero(plane.any(axis=1))
    spans = (slices, rows, np.flatnonzero(plane[rows[0] : rows[-1] + 1].any(axis=0)))
    return tuple(slice(int(span[0]), int(span[-1]) + 1) for span in spans)


def box_limits(box: Box) -> tuple[np.ndarray, np.ndarray]:
    """The first index of a box, and the one after its last."""
    return np.array([span.start for span in box]), np.array([span.stop for span in box])


def box_between(start: np.ndarray, stop: np.ndarray) -> Box:
    return tuple(slice(int(low), int(high)) for low, high in zip(start, stop, strict=True))


def widened(box: Box, margin_voxels: int | np.ndarray, shape: Sequence[int]) -> Box:
    """The box with a margin on every side, as far as an array of this shape reaches."""
    start, stop = box_limits(box)
    return box_between(np.maximum(start - margin_voxels, 0), np.minimum(stop + margin_voxels, shape))


def corners(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The eight corners of the cuboid between two opposite ones."""
    return np.array(list(itertools.product(*zip(low, high, strict=True))), float)


def apply_affine(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def translation(offset: ArrayLike) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def index_map(source: sitk.Image, target: sitk.Image) -> tuple[np.ndarray, np.ndarray]:
    """The matrix and offset that take an index of `source` to the continuous index of that point in `target`."""
    source_axes, target_axes = (Grid.of(each).to_patient[:3, 2::-1] for each in (source, target))
    offset = np.linalg.solve(target_axes, np.subtract(source.GetOrigin(), target.GetOrigin()))
    return np.linalg.solve(target_axes, source_axes)[::-1, ::-1], offset[::-1]


def placed(
    voxels: np.ndarray, reference: sitk.Image, first: np.ndarray, spacing_mm: np.ndarray | None = None
) -> sitk.Image:
    """An image along the axes of `reference`, whose first voxel lies at the continuous index `first` of that image.

    It has the spacing of `reference`, unless `spacing_mm` (z, y, x) is given.
    """
    origin = reference.TransformContinuousIndexToPhysicalPoint([float(at) for at in first[::-1]])
    spacing = reference.GetSpacing() if spacing_mm is None else tuple(spacing_mm[::-1].tolist())
    return Grid(voxels.shape[::-1], origin, spacing, reference.GetDirection()).image(voxels)


def mask_points(mask: sitk.Image) -> np.ndarray:
    """The centres of the mask's voxels that are not 0."""
    return Grid.of(mask).to_points(np.argwhere(sitk.GetArrayViewFromImage(mask)))


def cut(image: AnyImage, box: Box) -> sitk.Image:
    """The part of the image that lies in a box of its voxels."""
    if not isinstance(image, sitk.Image):
        return image.read_box(box)
    start, stop = box_limits(box)
    return sitk.RegionOfInterest(image, (stop - start)[::-1].tolist(), start[::-1].tolist())


def crop(image: AnyImage, points: np.ndarray, margin_mm: float) -> sitk.Image:
    """The part of the image that holds the points with a margin. It is never less than one voxel."""
    return cut(image, Grid.of(image).box_around(points, margin_mm))
