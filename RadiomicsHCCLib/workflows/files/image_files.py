"""Outlines and registration on image files, without a case."""

from collections.abc import Sequence
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.image_files import require_image
from RadiomicsHCCLib.cases.open_case import is_case, load_case
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.geometry import AnyImage
from RadiomicsHCCLib.imaging.intake import open_image, read_image
from RadiomicsHCCLib.imaging.masks import Segment, read_segments, write_segments
from RadiomicsHCCLib.imaging.masks.line_outlines import write_line_outline
from RadiomicsHCCLib.imaging.masks.patch import Patch
from RadiomicsHCCLib.imaging.provenance import Provenance, with_provenance
from RadiomicsHCCLib.imaging.volumes import write_volume
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.result import QUALITY_FILE, TRANSFORM_FILE, Quality, save_registration
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting

_RESAMPLED, _CARRIED = "resampled.nrrd", "carried.seg.nrrd"
REGISTRATION_FILES = (TRANSFORM_FILE, QUALITY_FILE, _RESAMPLED, _CARRIED)


def read_with_modality(path: Path, modality: Modality | None = None) -> tuple[sitk.Image, Modality | None]:
    """Read an image file or a DICOM series, with its modality. A `modality` that the file contradicts is refused."""
    image, found = read_image(path)
    if provenance := _provenance_in_case(path.resolve()):
        image = with_provenance(image, provenance)
    if found and modality and found is not modality:
        raise InputError(f"{path} says that it is {found.label}, but --modality says {modality.label}.")
    return image, found or modality


def _provenance_in_case(path: Path) -> Provenance | None:
    folder = path.parent.parent.parent  # A case keeps its images in images/EXAM/.
    if not is_case(folder):
        return None
    for exam in load_case(folder).exams:
        for image in exam.images:
            if folder / image.file == path:
                require_image(path, image.fingerprint)
                patient = exam.patient or Patient()
                return Provenance(
                    patient, image.study_instance_uid, image.frame_of_reference_uid, image.slices, image.scanner
                )
    return None


def segment_lesion(
    path: Path, start: Point, end: Point, output: Path, edge_points: Sequence[Point] = ()
) -> dict[str, float]:
    patch = outline_in_file(path, start, end, edge_points)
    write_line_outline("Lesion", patch, output, (start, end, *edge_points))
    return {"size_mm": rounded_size(Caliper("", start, end).length_mm), "volume_ml": round(patch.volume_ml, 2)}


def outline_in_file(path: Path, start: Point, end: Point, edge_points: Sequence[Point]) -> Patch:
    # Every command loads this file, and few need that one.
    from RadiomicsHCCLib.workflows.files.lesion_outlines import outline_nearby

    image = open_image(path)
    _provenance_in_case(path.resolve())  # It refuses a case's image that has been replaced.
    return outline_nearby(image, start, end, edge_points, str(path))


def volume_ml(mask: sitk.Image) -> float:
    x, y, z = mask.GetSpacing()
    return round(int((sitk.GetArrayViewFromImage(mask) != 0).sum()) * x * y * z / 1000, 2)


def read_liver(path: Path, image: sitk.Image) -> sitk.Image:
    return read_liver_patch(path, image).image()


def read_liver_patch(path: Path, image: AnyImage) -> Patch:
    segments = read_segments(path, image)
    named = [each for each in segments if each.name.casefold() == "liver"] or segments
    if len(named) > 1:
        raise InputError(
            f"{path} has {len(segments)} segments, and no single one is named liver. Give a mask of the liver alone; "
            "`segment --liver --totalsegmentator` makes one from TotalSegmentator's result."
        )
    return named[0].patch


def register_files(
    fixed_path: Path,
    moving_path: Path,
    output: Path,
    liver: Path | None = None,
    carry: Path | None = None,
    progress: Progress = silent,
) -> Quality:
    """Register two image files into the folder `output`. `carry` is a mask to propagate from fixed to moving."""
    from RadiomicsHCCLib.registration.deformation import resample  # These load scipy, which few commands need.
    from RadiomicsHCCLib.registration.match import carry_outline
    from RadiomicsHCCLib.registration.register import register

    refuse_overwriting([output / name for name in REGISTRATION_FILES], [fixed_path, moving_path, liver, carry])
    (fixed, _), (moving, _) = read_with_modality(fixed_path), read_image(moving_path)
    mask = read_liver(liver, fixed) if liver else None
    outlines = read_segments(carry, fixed) if carry else []
    registration = register(fixed, moving, mask, progress)
    carried = [
        Segment(each.name, each.label, carry_outline(registration, each.mask, moving), each.colour)
        for each in outlines
        if registration.quality.ok
    ]
    write_volume(resample(moving, fixed, registration.transform), output / _RESAMPLED)
    (output / _CARRIED).unlink(missing_ok=True)  # one from an earlier run would not fit this transform
    save_registration(registration, output)
    if carried:
        write_segments(carried, output / _CARRIED)
    return registration.quality
