"""Features of cubic windows clipped to the mask. Each window is binned by itself, as a region would be."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.binning import checked_bins
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import split_column
from RadiomicsHCCLib.features.filters import filtered_images, image_names
from RadiomicsHCCLib.features.kernels import bitsets, sliding
from RadiomicsHCCLib.features.kernels.accumulator import new_accumulator
from RadiomicsHCCLib.features.kernels.compilation import announcing_compilation
from RadiomicsHCCLib.features.kernels.matrices import Matrices
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi, empty_roi, steps
from RadiomicsHCCLib.features.masked_image import masked_image
from RadiomicsHCCLib.features.preparation import Prepared, prepare
from RadiomicsHCCLib.features.settings import FeatureSettings, ImageType, Selection
from RadiomicsHCCLib.imaging.geometry import box_limits, placed
from RadiomicsHCCLib.progress import Progress, part, silent

LARGEST_RADIUS = 10
_SLIDING_FAMILIES = ("firstorder", "histogram", "glcm", "glrlm", "glszm", "gldm", "ngtdm")
_WINDOWS_A_TASK = 4096


def for_windows(settings: FeatureSettings) -> tuple[FeatureSettings, list[str]]:
    """Return the settings without the features that a sliding window cannot give, and the names of those."""
    if settings.texture.each_direction or settings.pyradiomics_file is not None:
        raise InputError(f"The settings {settings.name} cannot be used for maps.")
    kept, left_out = [], []
    for selection in settings.selections:
        if selection.family not in _SLIDING_FAMILIES:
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
        padded = np.pad(np.where(inside, voxels, np.nan).astype(np.float64), self.radius, constant_values=np.nan)
        by_family = np.argsort([_SLIDING_FAMILIES.index(split_column(name)[0]) for name in names], kind="stable")
        request = self._request([names[at] for at in by_family], padded.shape)._replace(
            is_binned=settings.is_binned, rule=rule, bin_size=size
        )
        flat = np.ravel_multi_index((centres + self.radius).T, padded.shape)
        values = padded.ravel()
        if self.flat_axis is not None:
            # The cube's voxels in other slices are looked up in a second half that counts as outside the mask.
            off_plane = self._offsets()[:, self.flat_axis] != 0
            request = request._replace(image_steps=request.image_steps + values.size * off_plane)
            values = np.concatenate([values, np.full(values.size, np.nan)])
        out = np.full((len(centres), len(names)), np.nan)
        run = partial(self._run, values, request, top)
        with announcing_compilation(progress):
            run(flat[:0], out[:0])
        tasks = [slice(start, start + _WINDOWS_A_TASK) for start in range(0, len(flat), _WINDOWS_A_TASK)]
        for count, _ in enumerate(pool.map(lambda rows: run(flat[rows], out[rows]), tasks), start=1):
            progress(count / len(tasks), "Sliding the window")
        return out[:, np.argsort(by_family)]

    def _offsets(self) -> np.ndarray:
        return np.argwhere(np.ones((2 * self.radius + 1,) * 3)) - self.radius

    def _cube(self) -> PaddedRoi:
        return empty_roi(np.ones((2 * self.radius + 1,) * 3, bool), max(self.prepared.texture.distances))

    def _request(self, names: Sequence[str], shape: tuple[int, ...]) -> sliding.WindowSettings:
        texture, cube = self.prepared.texture, self._cube()
        matrices = Matrices(self.prepared.inside, self.prepared.spacing_mm, texture)
        adjacent, neighbour = steps(matrices.adjacent_offsets, cube), steps(matrices.neighbour_offsets, cube)
        features = [split_column(name) for name in names]
        return sliding.WindowSettings(
            image_steps=self._offsets() @ np.array([shape[1] * shape[2], shape[2], 1]),
            families=np.array([_SLIDING_FAMILIES.index(family) for family, _ in features], np.int64),
            positions=np.array([FAMILIES[family].features.index(name) for family, name in features], np.int64),
            is_binned=False,
            rule=0,
            bin_size=1.0,
            shift=float(self.settings.energy_shift),
            voxel_mm3=float(self.prepared.spacing_mm.prod()),
            adjacent_offsets=matrices.adjacent_offsets,
            adjacent_steps=np.concatenate([-adjacent[::-1], adjacent]),
            forward_steps=neighbour,
            neighbour_steps=np.concatenate([-neighbour[::-1], neighbour]),
            glcm_weights=matrices.weights("glcm", matrices.neighbour_offsets),
            glrlm_weights=matrices.weights("glrlm", matrices.adjacent_offsets),
            merged=texture.merging is not None,
            symmetric=texture.symmetric,
            tolerance=texture.dependence_tolerance,
            by_bits=cube.voxels.size <= bitsets.MOST_VOXELS
            and np.array_equal(adjacent, neighbour)
            and any(family in ("glcm", "glrlm", "glszm", "gldm") for family, _ in features),
        )

    def _run(
        self, image: np.ndarray, request: sliding.WindowSettings, top: int, centres: np.ndarray, out: np.ndarray
    ) -> None:
        cube = self._cube()
        room = cube.voxels.size + 1
        scratch = sliding.Scratch(
            values=np.empty(room),
            ordered=np.empty(room),
            levels=np.empty(room, np.int32),
            voxels=np.empty(room, np.int64),
            keys=np.empty(room, np.int64),
            histogram=np.zeros(top + 1, np.int64),
            features=np.empty(max(len(family.features) for family in FAMILIES.values())),
            sets=bitsets.new_bitsets(2 * self.radius + 1, request.adjacent_offsets, top),
        )
        has_matrix = request.families.max() > sliding.HISTOGRAM
        accumulator = new_accumulator(cube, top if has_matrix else 1, request.neighbour_steps.size)
        sliding.slide(image, centres, request, cube, accumulator, scratch, out)
