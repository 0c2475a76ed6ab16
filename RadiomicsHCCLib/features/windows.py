"""Features of cubic windows clipped to the mask. Each window is binned by itself, as a region would be."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.binning import checked_bins
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import split_column
from RadiomicsHCCLib.features.filters import filtered_images, image_names
from RadiomicsHCCLib.features.kernels import sliding
from RadiomicsHCCLib.features.kernels.accumulator import aligned, new_accumulator, new_features
from RadiomicsHCCLib.features.kernels.compilation import announcing_compilation
from RadiomicsHCCLib.features.kernels.first_order import OUTSIDE
from RadiomicsHCCLib.features.kernels.glrlm import new_lengths
from RadiomicsHCCLib.features.kernels.glszm import new_zones, zone_columns
from RadiomicsHCCLib.features.kernels.lanes import LANES
from RadiomicsHCCLib.features.kernels.matrices import Matrices
from RadiomicsHCCLib.features.kernels.ngtdm import new_sums
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi, padded, steps
from RadiomicsHCCLib.features.kernels.sorting import room_to_sort
from RadiomicsHCCLib.features.masked_image import masked_image
from RadiomicsHCCLib.features.preparation import Prepared, prepare
from RadiomicsHCCLib.features.settings import FeatureSettings, ImageType, Selection
from RadiomicsHCCLib.imaging.geometry import box_limits, placed
from RadiomicsHCCLib.progress import Progress, part, silent

LARGEST_RADIUS = 10
_WINDOWS_A_TASK = 4096


def for_windows(settings: FeatureSettings) -> tuple[FeatureSettings, list[str]]:
    """Return the settings without the features that a sliding window cannot give, and the names of those."""
    if settings.texture.each_direction or settings.pyradiomics_file is not None:
        raise InputError(f"The settings {settings.name} cannot be used for maps.")
    kept, left_out = [], []
    for selection in settings.selections:
        if selection.family not in sliding.FAMILY_ORDER:
            left_out.append(selection.family)
            continue
        if "MCC" in selection.features:
            left_out.append("glcm_MCC")
        kept.append(Selection(selection.family, tuple(name for name in selection.features if name != "MCC")))
    if not any(each.features for each in kept):
        raise InputError(
            f"The settings {settings.name} ask only for features that cannot be mapped: {', '.join(left_out)}."
        )
    return replace(settings, selections=tuple(each for each in kept if each.features)), left_out


@dataclass(frozen=True)
class Windows:
    """The windows of one region, each `2 * radius + 1` voxels wide. Indices are z, y, x within the region's box."""

    prepared: Prepared
    settings: FeatureSettings
    radius: int
    threads: int = 1
    flat_axis: int | None = None  # the axis along which a window is one voxel thick, if it is no cube

    @classmethod
    def of(
        cls, image: sitk.Image, mask: sitk.Image, settings: FeatureSettings, radius: int, threads: int = 1
    ) -> "Windows":
        if not 1 <= radius <= LARGEST_RADIUS:
            raise InputError(f"A window's radius must be from 1 to {LARGEST_RADIUS} voxels, not {radius}.")
        settings, _ = for_windows(settings)
        return cls(prepare(masked_image(image, mask, settings), settings), settings, radius, threads)

    @property
    def centres(self) -> np.ndarray:
        return np.argwhere(self.prepared.inside)

    @property
    def names(self) -> list[str]:
        images = (image for kind in self.settings.images for image in image_names(kind, self.prepared))
        return [
            f"{image}_{each.family}_{name}"
            for image in images
            for each in self.settings.selections
            for name in each.features
        ]

    @cached_property
    def fullness(self) -> np.ndarray:
        """At each voxel of the box, the share of its window that lies in the mask."""
        from scipy import ndimage  # which loads slowly, and maps of single features do not need

        return ndimage.uniform_filter(self.prepared.inside.astype(np.float32), 2 * self.radius + 1, mode="constant")

    def image(self, voxels: np.ndarray) -> sitk.Image:
        """Make an image, in its place in the patient, from an array of the box's shape."""
        return placed(voxels, self.prepared.image, box_limits(self.prepared.box)[0])

    def features(
        self, centres: np.ndarray, only: Collection[str] | None = None, progress: Progress = silent
    ) -> Iterator[tuple[list[str], np.ndarray]]:
        """For each filtered image, its columns' names, and their values with a row for each centre."""
        by_image: dict[str, list[str]] = {}
        for name in self.names:
            if only is None or name in only:
                by_image.setdefault(name.partition("_")[0], []).append(name)
        wanted = list(by_image)
        with ThreadPoolExecutor(self.threads) as pool:
            for kind in self.settings.images:
                for image, voxels in filtered_images(self.prepared, kind, wanted):
                    step = part(progress, wanted.index(image) / len(wanted), (wanted.index(image) + 1) / len(wanted))
                    yield by_image[image], self._slide(voxels, kind, by_image[image], centres, pool, step)

    def _slide(
        self,
        voxels: np.ndarray,
        kind: ImageType,
        names: Sequence[str],
        centres: np.ndarray,
        pool: ThreadPoolExecutor,
        progress: Progress,
    ) -> np.ndarray:
        inside, settings = self.prepared.inside, self.settings.only(names)
        rule, size, top = checked_bins(voxels[inside], kind, settings) if settings.is_binned else (0, 1.0, 1)
        image = np.full(np.add(inside.shape, 2 * self.radius), OUTSIDE)
        np.copyto(image[(slice(self.radius, -self.radius),) * 3], voxels, where=inside)
        request = self._request(names, image.shape, top)._replace(
            is_binned=settings.is_binned, rule=rule, bin_size=size
        )
        flat = np.ravel_multi_index((centres + self.radius).T, image.shape)
        flat = np.concatenate([flat, np.repeat(flat[-1:], -flat.size % LANES)])
        out = np.empty((len(names), flat.size))
        run = partial(self._run, image.ravel(), flat, request, top, out)
        with announcing_compilation(progress):
            run(flat.size)
        tasks = range(0, flat.size, _WINDOWS_A_TASK)
        for count, _ in enumerate(pool.map(run, tasks), start=1):
            progress(count / len(tasks), "Sliding the window")
        return out[:, : len(centres)].T

    @cached_property
    def _cube(self) -> PaddedRoi:
        return padded(np.ones(self._sides, bool), max(self.prepared.texture.distances), LANES)[0]

    @property
    def _sides(self) -> np.ndarray:
        return np.array([1 if axis == self.flat_axis else 2 * self.radius + 1 for axis in range(3)])

    def _request(self, names: Sequence[str], shape: tuple[int, ...], top: int) -> sliding.WindowSettings:
        texture, offsets = self.prepared.texture, np.argwhere(np.ones(self._sides)) - self._sides // 2
        matrices = Matrices(self.prepared.inside, self.prepared.spacing_mm, texture)
        features = [split_column(name) for name in names]
        return sliding.WindowSettings(
            image_steps=offsets @ np.array([shape[1] * shape[2], shape[2], 1]),
            families=np.array([sliding.FAMILY_ORDER.index(family) for family, _ in features], np.int64),
            positions=np.array([FAMILIES[family].features.index(name) for family, name in features], np.int64),
            is_binned=False,
            rule=0,
            bin_size=1.0,
            shift=float(self.settings.energy_shift),
            voxel_mm3=float(self.prepared.spacing_mm.prod()),
            adjacent_offsets=matrices.adjacent_offsets,
            adjacent_steps=steps(self._cube, matrices.adjacent_offsets),
            neighbour_steps=steps(self._cube, matrices.neighbour_offsets),
            glcm_weights=matrices.weights("glcm", matrices.neighbour_offsets),
            glrlm_weights=matrices.weights("glrlm", matrices.adjacent_offsets),
            symmetric=texture.symmetric,
            tolerance=min(texture.dependence_tolerance, top),
        )

    def _run(
        self,
        image: np.ndarray,
        centres: np.ndarray,
        request: sliding.WindowSettings,
        top: int,
        out: np.ndarray,
        first: int,
    ) -> None:
        """Compute one task's windows, from the centre `first` on."""
        cube = self._cube._replace(levels=aligned(self._cube.levels.size, np.int16))
        cube.levels[:] = 0
        room, directions = cube.starts.size * LANES, max(request.neighbour_steps.size, request.adjacent_steps.size)
        has_matrix = request.families.max() > sliding.HISTOGRAM
        columns = max(top, *cube.shape, zone_columns(cube), 2 * directions + 1) if has_matrix else 0
        matrix = new_accumulator(False, room, top, columns, directions if self.prepared.texture.merging else 0)
        scratch = sliding.Scratch(
            values=aligned(room, np.float64),
            ordered=aligned(room_to_sort(room), np.float64),
            levels=aligned(room, np.int32),
            features=new_features(),
            no_matrices=np.empty((0, 0, 0)),
            zones=new_zones(cube, matrix),
            lengths=new_lengths(request.adjacent_steps),
            sums=new_sums(top if has_matrix else 0),
        )
        sliding.slide(image, centres[first : first + _WINDOWS_A_TASK], request, cube, matrix, scratch, out, first)
