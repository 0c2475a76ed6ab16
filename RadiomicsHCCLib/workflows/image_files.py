"""Outlines, registration and features on image files, without a case."""

import json
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.cases.read import Caliper
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings, extract, load_settings
from RadiomicsHCCLib.imaging.intake import read_image
from RadiomicsHCCLib.imaging.masks import Segment, read_segments, write_segments
from RadiomicsHCCLib.imaging.volumes import require_inside, write_volume
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.registration.match import carry_outline
from RadiomicsHCCLib.registration.register import register
from RadiomicsHCCLib.registration.result import Quality, resample, save_registration
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from RadiomicsHCCLib.storage import to_json
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.outlining import read_one_mask


def read_with_modality(path: Path, stated: Modality | None) -> tuple[sitk.Image, Modality | None]:
    image, found = read_image(path)
    if found and stated and found is not stated:
        raise InputError(f"{path} says that it is {found.label}, but --modality says {stated.label}.")
    return image, found or stated


def segment_lesion(path: Path, start: Point, end: Point, output: Path) -> dict[str, float]:
    image, _ = read_image(path)
    for point in (start, end):
        require_inside(image, point, str(path))
    mask = outline_lesion(image, start, end)
    write_segments([Segment("Lesion", 1, mask)], output)
    return {"size_mm": rounded_size(Caliper("", start, end).length_mm), "volume_ml": volume_ml(mask)}


def volume_ml(mask: sitk.Image) -> float:
    x, y, z = mask.GetSpacing()
    return round(int((sitk.GetArrayViewFromImage(mask) != 0).sum()) * x * y * z / 1000, 2)


def register_files(
    fixed_path: Path,
    moving_path: Path,
    output: Path,
    liver: Path | None = None,
    carry: Path | None = None,
    progress: Progress = silent,
) -> Quality:
    """`carry` is a mask on the fixed image, to be carried to the moving one if the registration holds."""
    (fixed, _), (moving, _) = read_image(fixed_path), read_image(moving_path)
    mask = read_one_mask(liver, fixed) if liver else None
    outlines = read_segments(carry, fixed) if carry else []
    registration = register(fixed, moving, mask, progress)
    carried = [
        Segment(each.name, each.label, carry_outline(registration, each.mask, moving), each.colour)
        for each in outlines
        if registration.quality.ok
    ]
    write_volume(resample(moving, fixed, registration), output / "resampled.nrrd")
    (output / "carried.seg.nrrd").unlink(missing_ok=True)  # one from an earlier run would not fit this transform
    save_registration(registration, output)
    if carried:
        write_segments(carried, output / "carried.seg.nrrd")
    return registration.quality


def settings_text(settings: FeatureSettings) -> str:
    return json.dumps(to_json(settings), sort_keys=True)


def feature_rows(
    image_path: Path,
    mask_path: Path,
    source: str | Path | Model,
    modality: Modality | None = None,
    progress: Progress = silent,
) -> list[dict[str, object]]:
    """A row for each segment. `source` of the settings is a preset's name, a parameter file or a model."""
    from RadiomicsHCCLib.features.pyradiomics_engine import VERSION

    image, modality = read_with_modality(image_path, modality)
    if isinstance(source, Model) and modality is not source.modality:
        found = f"is {modality.label}" if modality else "does not say what it is; give --modality"
        raise InputError(f"{source.name} was trained on {source.modality.label}, and {image_path} {found}.")
    settings = source.extraction if isinstance(source, Model) else load_settings(source, modality)
    segments = read_segments(mask_path, image)
    rows: list[dict[str, object]] = []
    for index, segment in enumerate(segments):
        progress(index / len(segments), "Extracting features")
        try:
            features = extract(image, segment.mask, settings)
        except InputError as error:
            raise InputError(f"{mask_path}, segment {segment.name}: {error}") from error
        diagnostics = {
            "diagnostics_image": str(image_path),
            "diagnostics_mask": str(mask_path),
            "diagnostics_modality": modality,
            "diagnostics_versions": f"RadiomicsHCC {__version__}; {VERSION}; SimpleITK {sitk.__version__}",
            "diagnostics_settings": settings_text(settings),
        }
        rows.append({"segment": segment.name, "segment_label": segment.label, **features, **diagnostics})
    return rows
