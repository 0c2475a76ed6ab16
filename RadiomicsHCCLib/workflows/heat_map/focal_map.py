"""The heat map without a model: an exam's focal lesions, each with its size and the image that shows it best."""

from collections.abc import Iterator

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.imaging.geometry import AnyImage, Grid
from RadiomicsHCCLib.models.heat import HeatMap, HotSpot, top_of_colours
from RadiomicsHCCLib.progress import Progress, part
from RadiomicsHCCLib.segmentation import focal
from RadiomicsHCCLib.segmentation.diameter import slice_axis
from RadiomicsHCCLib.segmentation.focal import FocalLesion, Look
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.case import aligning
from RadiomicsHCCLib.workflows.case.case_regions import CaseRegions
from RadiomicsHCCLib.workflows.heat_map import stored

_SCALE = "The score is a spot's contrast to noise. It does not say what the lesion is."
_Placed = list[tuple[CaseImage, sitk.Transform | None]]


def focal_map(regions: CaseRegions, exam: Exam, progress: Progress) -> tuple[HeatMap, sitk.Image]:
    opened, base = regions.opened, exam.reference_image
    liver, notes = regions.liver_patch(base.id).cropped(), list[str]()
    placed = list(_placed(regions, exam, notes)) or [(base, None)]
    phases = [(opened.on_disk(image.id), transform) for image, transform in placed]
    found = focal.search_liver(liver, phases, exam.modality is Modality.CT, part(progress, 0.5, 0.95))
    spots = tuple(_spot(regions, exam, lesion, placed) for lesion in found.lesions)
    if sum(spot.score >= focal.THRESHOLD for spot in spots) >= focal.MOST_LESIONS:
        notes.append(f"Only the {focal.MOST_LESIONS} highest spots are listed.")
    highest = top_of_colours(focal.THRESHOLD, spots)
    searched = int(np.count_nonzero(sitk.GetArrayViewFromImage(found.volume)))
    card = _card([exam.phase_of(image).label for image, _ in placed])
    record = HeatMap(
        stored.FOCAL_TITLE, _SCALE, card, base.id, focal.THRESHOLD, highest, spots, searched, found.covered, (*notes,)
    )
    return record, found.volume


def _placed(regions: CaseRegions, exam: Exam, notes: list[str]) -> Iterator[tuple[CaseImage, sitk.Transform | None]]:
    """Yield each phase with the transform from the reference image. One that cannot be aligned gets a note instead."""
    base, images = exam.reference_image, stored.searched_images(exam, None)
    pairs = [(base.id, image.id) for image in images if image.id != base.id and not regions.aligned]
    registrations = dict(zip(pairs, aligning.register_pairs(regions.opened, pairs, regions.progress), strict=True))
    for image in images:
        if (found := registrations.get((base.id, image.id))) is None:
            yield image, None
        elif found.quality.ok:
            yield image, found.transform
        else:
            cause = f"The {exam.phase_of(image).label} image could not be aligned, so it was not searched."
            notes.append(" ".join((cause, *found.quality.problems)))


def _spot(regions: CaseRegions, exam: Exam, lesion: FocalLesion, placed: _Placed) -> HotSpot:
    image, transform = placed[lesion.phase]
    if lesion.by_change:
        first, last = (exam.phase_of(each).label for each, _ in (placed[0], placed[-1]))
        seen = f"{'darkens' if lesion.look is Look.DARK else 'brightens'} from {first} to {last}"
    else:
        seen = f"{lesion.look} on {exam.phase_of(image).label}" if len(placed) > 1 else str(lesion.look)
    ends = np.array([transform.TransformPoint(end) if transform else end for end in lesion.caliper])
    start, end = _on_a_slice(ends, regions.opened.on_disk(image.id))
    size_mm = round(float(np.linalg.norm(np.subtract(start, end))), 1)
    return HotSpot(lesion.centre, lesion.score, size_mm, seen, image.id, (start, end))


def _on_a_slice(ends: np.ndarray, image: AnyImage) -> tuple[Point, Point]:
    """Move a line onto the nearest acquired slice, where a reader can see and drag it."""
    grid, across = Grid.of(image), 2 - slice_axis(image)
    indices = grid.to_indices(ends)
    indices[:, across] = np.rint(indices[:, across].mean())
    start, end = grid.to_points(np.clip(indices, 0, np.subtract(grid.shape, 1)))
    return aligning.as_point(start), aligning.as_point(end)


def _card(phases: list[str]) -> tuple[str, ...]:
    change = ", and the change from the first to the last" if len(phases) > 1 else ""
    return (
        "No model is involved. A spot is a round area that is darker, brighter or more mottled than this liver on all "
        "sides. It may be a tumor, a cyst, fat in a fissure or an artefact.",
        f"These images were searched: {', '.join(phases)}{change}.",
        "The threshold was set on contrast CT with dark tumors, for under one false spot per liver. For MRI, bright "
        "lesions and cirrhosis it is unvalidated. A liver without a spot may still have a tumor.",
    )
