"""Register two scans: a search over every shift, then elastix's rigid and B-spline fits, then a verdict."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.registration.deformation import Deformation
from RadiomicsHCCLib.registration.edges import best_shift, edge_directions
from RadiomicsHCCLib.registration.elastix import (
    LOOSE,
    RIGID,
    STIFF,
    SUPPLE,
    Elastix,
    ElastixError,
    ImagePair,
    Parameters,
    running_elastix,
)
from RadiomicsHCCLib.registration.exclusions import misleading_tissue
from RadiomicsHCCLib.registration.quality import assess_quality
from RadiomicsHCCLib.registration.result import Quality, Registration
from RadiomicsHCCLib.registration.working import SPACING_MM, WorkingImage, blur, working_image

SEARCH_STEP_VOXELS = 2
CROP_MARGIN_MM = 50.0
CHANGED_SHAPE_BENDING = 2.5e-4
"""Above this median bending energy of the loose fit, per mm², the organs have changed shape and not only moved."""
STIFF_MIN_SLIP, SUPPLE_MIN_SLIP = 0.2, 0.35
"""Where everything has changed shape, it takes more shear to show that the body wall slides."""
SUPPLE_MIN_SIMILARITY = 0.5
"""A supple fit can make two people look alike, so below this the stiff fit decides."""


def register(
    fixed: sitk.Image, moving: sitk.Image, mask: sitk.Image | None = None, progress: Progress = silent
) -> Registration:
    """Align `moving` with `fixed`. `mask` is the liver on the fixed image, on any grid.

    Images that do not match give a result whose quality is not ok; only unusable input raises `InputError`.
    """
    progress(0.0, "Preparing the images")
    with running_elastix() as elastix:
        return register_prepared(
            elastix, working_image(fixed, "fixed"), working_image(moving, "moving"), mask, progress
        )


def register_prepared(
    elastix: Elastix, target: WorkingImage, source: WorkingImage, mask: sitk.Image | None, progress: Progress
) -> Registration:
    """Do what `register` does for working images, so that several registrations can share one image."""
    if mask is not None and not _liver(mask, target).any():
        raise InputError("The liver mask is empty or lies outside the fixed image. Was it drawn on another exam?")
    if not (target.body.any() and source.body.any()):
        return _failed("One of the images shows no anatomy.")

    progress(0.05, "Finding the same anatomy")
    shift_mm = _search(target, source)
    # A scan of the whole trunk costs no more than the part of it that the other scan shows.
    target = target.cropped(source.grid.ends - shift_mm, CROP_MARGIN_MM)
    source = source.cropped(target.grid.ends + shift_mm, CROP_MARGIN_MM)
    region = target.body if mask is None else _liver(mask, target)
    result = _fit(elastix, target, source, region, shift_mm, part(progress, 0.1, 1.0)) if region.any() else None
    if result is None:
        return _failed("The images could not be brought to overlap. Are both of the same patient's liver?")
    progress(1.0, "Registered" if result.quality.ok else "The registration failed")
    return result


def _liver(mask: sitk.Image, fixed: WorkingImage) -> np.ndarray:
    # One voxel wider, so that the capsule counts.
    return ndimage.binary_dilation(fixed.grid.sample(mask != 0) >= 0.5) & np.isfinite(fixed.values)


def _search(fixed: WorkingImage, moving: WorkingImage) -> np.ndarray:
    """The best shift of all, in millimetres, since neither the origins nor the centres of two scans need agree."""
    every = (slice(None, None, SEARCH_STEP_VOXELS),) * 3

    def coarse_edges(image: WorkingImage) -> np.ndarray:
        edges = edge_directions(blur(image.values, 1.0)[every], image.body[every])
        # Smoothed, so that edges still meet when the patient has turned or breathed.
        return ndimage.gaussian_filter(edges, (0, 1, 1, 1))

    steps = best_shift(coarse_edges(fixed), coarse_edges(moving))
    return np.subtract(moving.grid.origin, fixed.grid.origin) + steps * SEARCH_STEP_VOXELS * SPACING_MM


def _fit(
    elastix: Elastix,
    fixed: WorkingImage,
    moving: WorkingImage,
    region: np.ndarray,
    shift_mm: np.ndarray,
    progress: Progress,
) -> Registration | None:
    moving_edges, fixed_edges = (image.grid.image(image.edges()) for image in (moving, fixed))
    moving_mask = moving.grid.image(np.isfinite(moving.values))

    def pair(pose: sitk.Euler3DTransform, within: np.ndarray) -> ImagePair:
        return ImagePair(fixed_edges, _posed(moving_edges, pose), fixed.grid.image(within), _posed(moving_mask, pose))

    def last_fit(stage: Parameters, min_slip: float) -> Registration:
        trusted = region & ~misleading_tissue(loose, fixed, region, min_slip)
        # If most of the tissue seems to mislead, the loose fit itself went astray.
        (bspline,) = elastix.fit(pair(rigid, trusted if trusted.sum() > region.sum() / 2 else region), stage)
        transform = sitk.CompositeTransform([rigid, bspline])  # The last is applied first.
        return Registration(transform, assess_quality(fixed, moving, region, transform))

    shift = sitk.Euler3DTransform()
    shift.SetTranslation(shift_mm.tolist())
    try:
        progress(0.1, "Aligning rigidly")
        rigid = sitk.Euler3DTransform(elastix.fit(pair(shift, region), RIGID)[0])
        rigid.SetTranslation((rigid.GetTranslation() + shift_mm).tolist())
        progress(0.25, "Finding tissue that has grown or slid")
        loose = Deformation.of(elastix.fit(pair(rigid, region), LOOSE)[0], fixed.ends_of(region), SPACING_MM)
        progress(0.5, "Aligning with a B-spline")
        if np.median(loose.bending()[loose.grid.sample(fixed.grid.image(region)) >= 0.5]) > CHANGED_SHAPE_BENDING:
            supple = last_fit(SUPPLE, SUPPLE_MIN_SLIP)
            if supple.quality.ok and supple.quality.similarity >= SUPPLE_MIN_SIMILARITY:
                return supple
        return last_fit(STIFF, STIFF_MIN_SLIP)
    except ElastixError:
        return None


def _posed(image: sitk.Image, pose: sitk.Euler3DTransform) -> sitk.Image:
    """The upright moving image as the fixed one sees it through `pose`. No voxel is resampled."""
    back = sitk.Euler3DTransform(pose.GetInverse())
    posed = sitk.Image(image)
    posed.SetOrigin(back.TransformPoint(image.GetOrigin()))
    posed.SetDirection(back.GetMatrix())
    return posed


def _failed(problem: str) -> Registration:
    return Registration(sitk.Euler3DTransform(), Quality(ok=False, problems=(problem,)))
