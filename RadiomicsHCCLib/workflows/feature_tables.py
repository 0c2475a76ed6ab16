"""A table of features from an image file and a mask file."""

import json
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import FeatureSettings, extract, load_settings
from RadiomicsHCCLib.imaging.masks import read_segments
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.storage import to_json
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.image_files import read_with_modality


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
