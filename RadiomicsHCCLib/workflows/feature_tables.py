"""A table of features from an image file and a mask file."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import Engine, FeatureSettings, load_settings, measure
from RadiomicsHCCLib.features.extraction import versions
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.features.settings import Frame
from RadiomicsHCCLib.imaging.masks import Segment, read_segments
from RadiomicsHCCLib.imaging.volumes import read_blank, volume_suffix
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.storage import to_json
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.image_files import read_with_modality

_MOST_LISTED = 200


@dataclass(frozen=True)
class FeatureRow:
    segment: str
    label: int
    values: dict[str, float]  # empty if the segment was refused
    flags: tuple[str, ...]
    refusal: str
    diagnostics: dict[str, object]

    def record(self, columns: list[str]) -> dict[str, object]:
        flags = f"Refused: {self.refusal}" if self.refusal else " ".join(self.flags)
        values = {column: self.values.get(column) for column in columns}
        return {
            "segment": self.segment,
            "segment_label": self.label,
            "diagnostics_flags": flags,
            **values,
            **self.diagnostics,
        }


def records(rows: list[FeatureRow]) -> list[dict[str, object]]:
    columns = list(dict.fromkeys(column for row in rows for column in row.values))
    return [row.record(columns) for row in rows]


def settings_text(settings: FeatureSettings) -> str:
    return json.dumps(to_json(settings), sort_keys=True)


def feature_rows(
    image_path: Path,
    mask_path: Path,
    source: str | Path | Model,
    modality: Modality | None = None,
    progress: Progress = silent,
    engine: Engine = Engine.BUILTIN,
) -> list[FeatureRow]:
    """A row for each segment. `source` of the settings is a preset's name, a parameter file or a model.

    A segment that is refused keeps its row, with the reason. If all are, that is an error.
    """
    image, modality = read_with_modality(image_path, modality)
    if isinstance(source, Model) and modality is not source.modality:
        found = f"is {modality.label}" if modality else "does not say what it is; give --modality"
        raise InputError(f"{source.name} was trained on {source.modality.label}, and {image_path} {found}.")
    settings = source.extraction if isinstance(source, Model) else load_settings(source, modality, engine)
    segments, left_out = _with_label(_segments(mask_path, image, settings), mask_path, settings)
    origin: dict[str, object] = {
        "diagnostics_image": str(image_path),
        "diagnostics_mask": str(mask_path),
        "diagnostics_modality": modality,
        "diagnostics_engine": engine,
        "diagnostics_versions": versions(engine),
        "diagnostics_settings": settings_text(settings),
    }
    rows = []
    for index, segment in enumerate(segments):
        step = part(progress, index / len(segments), (index + 1) / len(segments))
        step(0, "Extracting features")
        try:
            result = measure(image, segment.mask, replace(settings, label=None), engine, step)
        except InputError as error:
            rows.append(FeatureRow(segment.name, segment.label, {}, (), str(error), origin))
            continue
        raw = [name for name in result.values if modality is not Modality.CT and depends_on_gain(settings, {name: 1})]
        diagnostics = {**origin, "diagnostics_gain_dependent": _listed(raw)}
        rows.append(FeatureRow(segment.name, segment.label, result.values, result.flags + left_out, "", diagnostics))
    if all(row.refusal for row in rows):
        raise InputError(f"{mask_path}, segment {rows[0].segment}: {rows[0].refusal}")
    return rows


def _listed(columns: list[str]) -> str:
    """Patterns take the place of a list that would overflow a spreadsheet's cell."""
    if len(columns) > _MOST_LISTED:
        columns = list(dict.fromkeys(f"*_{column.partition('_')[2]}" for column in columns))
    return " ".join(columns)


def _segments(mask_path: Path, image: sitk.Image, settings: FeatureSettings) -> list[Segment]:
    segments = read_segments(mask_path, image)  # which also refuses those that do not fit the image
    if settings.frame is Frame.AS_STORED and volume_suffix(mask_path.name):
        # PyRadiomics starts its resampling grid at the corner of the mask file, so its values need that file's grid.
        own_grid = read_blank(mask_path)
        if own_grid.GetDimension() == 3:
            return read_segments(mask_path, own_grid)
    return segments


def _with_label(
    segments: list[Segment], mask_path: Path, settings: FeatureSettings
) -> tuple[list[Segment], tuple[str, ...]]:
    """The segments that the settings ask for, and a flag if that leaves any out."""
    chosen = [segment for segment in segments if settings.label in (None, segment.label)]
    asks = f"{settings.name} asks for label {settings.label}"
    if not chosen:
        raise InputError(f"{asks}, and {mask_path} has none.")
    if len(chosen) < len(segments):
        return chosen, (f"{asks}, so the mask's other segments have no row. Remove that setting to get them.",)
    return chosen, ()
