"""Register two scans: a search over every shift, then elastix's rigid and B-spline fits, then a verdict."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.edges import best_shift, edge_directions
from RadiomicsHCCLib.registration.judge import judge
from RadiomicsHCCLib.registration.result import Quality, Registration
from RadiomicsHCCLib.registration.working import SPACING_MM, WorkingImage, detail, working_image

SEARCH_STEP_VOXELS = 3


def register(
    fixed: sitk.Image, moving: sitk.Image, mask: sitk.Image | None = None, progress: Progress = silent
) -> Registration:
    """Align `moving` with `fixed`. `mask` is the liver on the fixed image, on any grid.

    Images that do not match give a result whose quality is not ok.
    """
    progress(0.0, "Preparing the images")
    target, source = working_image(fixed), working_image(moving)
    region = target.body if mask is None else _liver_region(mask, target)
    if not (region.any() and source.body.any()):
        return _failed("One of the images shows no anatomy.")

    progress(0.1, "Loading elastix")
    from RadiomicsHCCLib.registration import elastix

    fixed_detail, fixed_mask = target.grid.image(detail(target.values)), target.grid.image(region)
    moving_detail = source.grid.image(detail(source.values))
    moving_mask = source.grid.image(np.isfinite(source.values))

    def pair_after(pose: sitk.Euler3DTransform) -> elastix.Pair:
        return elastix.Pair(fixed_detail, _posed(moving_detail, pose), fixed_mask, _posed(moving_mask, pose))

    shift = _search(target, source)
    try:
        progress(0.4, "Aligning rigidly")
        rigid = elastix.fit_rigid(pair_after(shift))
        rigid.SetTranslation(np.add(rigid.GetTranslation(), shift.GetTranslation()).tolist())
        progress(0.55, "Following the breathing")
        bspline = elastix.fit_bspline(pair_after(rigid))
    except elastix.ElastixError:
        return _failed("The images could not be brought to overlap. Are both of the same patient's liver?")

    progress(0.9, "Checking the result")
    transform = sitk.CompositeTransform([rigid, bspline])  # The last is applied first.
    quality = judge(target, source, region, transform)
    progress(1.0, "Registered" if quality.ok else "The registration failed")
    return Registration(transform, quality)


def _liver_region(mask: sitk.Image, fixed: WorkingImage) -> np.ndarray:
    liver = (fixed.grid.sample(mask != 0) >= 0.5) & np.isfinite(fixed.values)
    if not liver.any():
        raise InputError("The liver mask is empty or lies outside the fixed image. Was it drawn on another exam?")
    return ndimage.binary_dilation(liver) & np.isfinite(fixed.values)


def _search(fixed: WorkingImage, moving: WorkingImage) -> sitk.Euler3DTransform:
    """The best shift of all, since neither origins nor centres of the two fields of view need agree."""
    every = (slice(None, None, SEARCH_STEP_VOXELS),) * 3
    fixed_edges, moving_edges = (
        np.stack([ndimage.uniform_filter(part, 5)[every] for part in edge_directions(image.values, image.body, 1.5)])
        * image.body[every]
        for image in (fixed, moving)
    )
    steps = best_shift(fixed_edges, moving_edges)[::-1]
    shift = sitk.Euler3DTransform()
    shift.SetTranslation((moving.grid.origin - fixed.grid.origin + steps * SEARCH_STEP_VOXELS * SPACING_MM).tolist())
    return shift


def _posed(image: sitk.Image, pose: sitk.Euler3DTransform) -> sitk.Image:
    """The upright moving image as the fixed one sees it through `pose`. No voxel is resampled."""
    back = sitk.Euler3DTransform(pose.GetInverse())
    posed = sitk.Image(image)
    posed.SetOrigin(back.TransformPoint(image.GetOrigin()))
    posed.SetDirection(back.GetMatrix())
    return posed


def _failed(problem: str) -> Registration:
    return Registration(sitk.Euler3DTransform(), Quality(ok=False, problems=(problem,)))
