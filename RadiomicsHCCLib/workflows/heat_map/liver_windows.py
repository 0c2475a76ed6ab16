"""The windows of one exam's liver, at the same places on each phase. Training and maps both come through here.

Each phase is measured as it was acquired. Only the windows' centres pass through the registration.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import LARGE_IMAGE_VOXELS, release_images
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings
from RadiomicsHCCLib.features.windows import Windows
from RadiomicsHCCLib.imaging.geometry import Grid, bounding_box, box_limits, corners, crop, mask_points, widened
from RadiomicsHCCLib.imaging.volumes import read_volume
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.registration.deformation import Deformation
from RadiomicsHCCLib.segmentation.regions.clear_liver import clear_liver
from RadiomicsHCCLib.workflows.case import aligning
from RadiomicsHCCLib.workflows.case.case_regions import CaseRegions, CaseRoi, image_for

RADIUS = 2
LEAST_FULLNESS = 0.7
"""The share of a window that must be liver in every phase. Emptier windows at the edge would give false spots."""
_MOST_VOXELS, _COARSEST_MM = 6_000_000, 2.0
_FILTERS_REACH_MM = 30.0


@dataclass(frozen=True)
class LiverWindows:
    image_id: str  # that the points lie on
    base: Windows  # on that image; it gives the map its grid
    scored: np.ndarray  # over the base's box
    phases: dict[Channel, tuple[Windows, np.ndarray]]  # with the centres there, one for each scored voxel
    liver_ml: float
    is_whole: bool  # or clear of the capsule and the vessels

    @property
    def points(self) -> np.ndarray:
        return mask_points(self.base.image(self.scored))

    @property
    def covered(self) -> float:
        reached = ndimage.maximum_filter(self.scored, 2 * self.base.radius + 1) & self.base.prepared.inside
        return min(float(reached.sum() * self.base.prepared.spacing_mm.prod() / 1000 / self.liver_ml), 1.0)

    def features(
        self,
        columns: Collection[str] | None = None,
        rows: np.ndarray | slice = slice(None),
        progress: Progress = silent,
    ) -> dict[str, np.ndarray]:
        """Return these feature columns, or all that the settings have, for these `rows` of the scored windows."""
        values: dict[str, np.ndarray] = {}
        for index, (channel, (windows, centres)) in enumerate(self.phases.items()):
            own = columns and [name.removeprefix(channel.prefix) for name in columns if name.startswith(channel.prefix)]
            step = part(progress, index / len(self.phases), (index + 1) / len(self.phases))
            for names, found in windows.features(centres[rows], own, step):
                values |= {channel.prefix + name: column for name, column in zip(names, found.T, strict=True)}
        return values


def liver_windows(
    regions: CaseRegions,
    exam: Exam,
    channels: Sequence[Channel],
    settings: FeatureSettings,
    threads: int = 1,
    whole: bool = True,
) -> LiverWindows:
    opened, base_id = regions.opened, exam.reference_image.id
    images = {channel: image.id for channel in channels if (image := image_for(exam, channel, base_id))}
    if lacking := [channel.label for channel in channels if channel not in images]:
        raise InputError(f"The {exam.label} has no {lacking[0]} image.")
    liver = regions.liver(base_id)
    box = bounding_box(sitk.GetArrayViewFromImage(liver))
    if box is None:
        raise InputError("The outline of the liver is empty.")
    around = Grid.of(liver).to_points(corners(*box_limits(box)))
    liver = _near(liver, around, settings)
    voxels = _near(_read(regions, base_id), around, settings)
    liver_ml = np.count_nonzero(sitk.GetArrayViewFromImage(liver)) * np.prod(liver.GetSpacing()) / 1000
    regions.progress(0.5, "Placing the windows")
    coarse, searched = _coarse_enough(voxels, liver)
    searched = searched != 0 if whole else clear_liver(coarse, searched)
    points = mask_points(searched)
    del liver, coarse
    motions = {each: _motion(regions, base_id, each, points) for each in set(images.values()) - {base_id}}
    searched = _seen_by_all(
        searched, [Grid.of(opened.blank(each)).contains(motion.move(points)) for each, motion in motions.items()]
    )
    base = Windows.of(voxels, searched, settings, RADIUS, threads)
    del voxels
    centres, blank = base.centres, base.image(base.prepared.inside.view(np.uint8))
    usable, placed = base.fullness[base.prepared.inside] >= LEAST_FULLNESS, {base_id: (base, centres)}
    for image_id, motion in motions.items():
        mask = searched if regions.aligned else regions.on(CaseRoi(base_id, searched), image_id, keep_shape=False)
        windows = Windows.of(
            _near(_read(regions, image_id), motion.move(points[::50]), settings), mask, settings, RADIUS, threads
        )
        moved = motion.move(Grid.of(blank).to_points(centres))
        there = np.rint(Grid.of(windows.image(windows.prepared.inside)).to_indices(moved)).astype(int)
        within = np.clip(there, 0, np.subtract(windows.fullness.shape, 1))
        usable &= (within == there).all(axis=1) & (windows.fullness[tuple(within.T)] >= LEAST_FULLNESS)
        placed[image_id] = windows, within
    if not usable.any():
        raise InputError("No window fits into the liver. Check its outline.")
    scored = np.zeros_like(base.prepared.inside)
    scored[tuple(centres[usable].T)] = True
    phases = {channel: (placed[each][0], placed[each][1][usable]) for channel, each in images.items()}
    return LiverWindows(base_id, base, scored, phases, float(liver_ml), whole)


def _read(regions: CaseRegions, image_id: str) -> sitk.Image:
    """Read an image past the cache, so that only one of a large CT's phases is in memory at a time."""
    release_images()
    return read_volume(regions.opened.image_path(image_id))


def _near(image: sitk.Image, points: np.ndarray, settings: FeatureSettings) -> sitk.Image:
    """Cut a large image down to these points' surroundings, unless the settings take a scale from its whole."""
    is_cut = image.GetNumberOfPixels() > LARGE_IMAGE_VOXELS and not settings.uses_whole_image
    return crop(image, points, _FILTERS_REACH_MM) if is_cut else image


def _coarse_enough(image: sitk.Image, liver: sitk.Image) -> tuple[sitk.Image, sitk.Image]:
    """Average a thin-slice scan's voxels around the liver, since following each of them would take minutes."""
    box = bounding_box(sitk.GetArrayViewFromImage(liver))
    if box is None or np.prod([span.stop - span.start for span in box]) <= _MOST_VOXELS:
        return image, liver
    factors = np.maximum(_COARSEST_MM // np.array(liver.GetSpacing()), 1).astype(int)
    around = widened(box, 2 * factors[::-1], Grid.of(liver).shape)[::-1]
    voxels, shares = (
        sitk.BinShrink(sitk.Cast(each, sitk.sitkFloat32), factors.tolist())
        for each in (image[around], liver[around] != 0)
    )
    return voxels, shares >= 0.5


def _motion(regions: CaseRegions, base_id: str, image_id: str, points: np.ndarray) -> Deformation:
    if regions.aligned:
        return Deformation.of(sitk.Transform(), points, 10)
    release_images()
    registration = aligning.register_images(regions.opened, base_id, image_id, regions.progress)
    if not registration.quality.ok:
        phase = regions.opened.case.image(image_id).phase.label
        raise InputError(" ".join((f"The {phase} image could not be aligned.", *registration.quality.problems)))
    return Deformation.of(registration.transform, points, 10)


def _seen_by_all(mask: sitk.Image, seen: Sequence[np.ndarray]) -> sitk.Image:
    """Keep the voxels that all other images cover. `seen` has, for each image, a flag for each voxel of the mask."""
    voxels = sitk.GetArrayFromImage(mask)
    voxels[voxels != 0] = np.all(seen, axis=0)
    kept = sitk.GetImageFromArray(voxels)
    kept.CopyInformation(mask)
    return kept
