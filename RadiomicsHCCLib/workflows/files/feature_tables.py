"""A table of features from an image file and a mask file."""

from dataclasses import dataclass, replace
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import Engine, FeatureSettings, load_settings, measure
from RadiomicsHCCLib.features.extraction import versions
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.imaging.masks.line_outlines import outline_method
from RadiomicsHCCLib.imaging.placement import DEFAULT_GEOMETRY, has_default_geometry
from RadiomicsHCCLib.imaging.provenance import provenance_of
from RadiomicsHCCLib.models.channels import PERTURBED
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.models.origin import FLAGS, MODALITY, OUTLINE, REFUSED, SETTINGS, as_text, scanner_values
from RadiomicsHCCLib.models.outline_changes import perturbed
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.files.image_files import read_with_modality
from RadiomicsHCCLib.workflows.files.mask_files import chosen_segments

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
        flags = REFUSED + self.refusal if self.refusal else " ".join(self.flags)
        values = {column: self.values.get(column) for column in columns}
        return {
            "segment": self.segment,
            "segment_label": self.label,
            FLAGS: flags,
            **values,
            **self.diagnostics,
        }


def records(rows: list[FeatureRow]) -> list[dict[str, object]]:
    columns = list(dict.fromkeys(column for row in rows for column in row.values))
    return [row.record(columns) for row in rows]


def feature_rows(
    image_path: Path,
    mask_path: Path,
    source: str | Path | Model,
    modality: Modality | None = None,
    progress: Progress = silent,
    engine: Engine = Engine.BUILTIN,
    label: int | None = None,
    perturb: bool = False,
) -> list[FeatureRow]:
    """A row for each segment. `source` of the settings is a preset's name, a parameter file or a model.

    A segment that is refused keeps its row, with the reason. If all are, that is an error.
    With `perturb`, each segment is measured again after a small random change.
    """
    image, modality = read_with_modality(image_path, modality)
    if isinstance(source, Model):
        settings = _settings_of(source, modality, image_path)
    else:
        settings = load_settings(source, modality, engine)
    chosen = chosen_segments(mask_path, image, replace(settings, label=label or settings.label))
    listed, segments = chosen.names, chosen.usable
    origin: dict[str, object] = {
        "diagnostics_image": str(image_path),
        "diagnostics_mask": str(mask_path),
        MODALITY: modality,
        "diagnostics_engine": engine,
        "diagnostics_versions": versions(engine),
        OUTLINE: outline_method(mask_path),
        SETTINGS: as_text(settings),
        **scanner_values([provenance_of(image).scanner]),
    }
    doubts: tuple[str, ...] = (DEFAULT_GEOMETRY,) if has_default_geometry(image) else ()
    doubts += () if label else chosen.flags
    rows = [FeatureRow(listed[each], each, {}, (), cause, origin) for each, cause in chosen.unusable.items()]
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
        values, flags = result.values, result.flags + doubts
        if perturb:
            try:
                again = measure(image, perturbed(segment.mask), replace(settings, label=None), engine)
                values = values | {PERTURBED + name: value for name, value in again.values.items()}
            except InputError as error:  # A very small segment can shrink to nothing.
                flags += (f"It could not be perturbed: {error}",)
        rows.append(FeatureRow(segment.name, segment.label, values, flags, "", diagnostics))
    rows.sort(key=lambda row: list(listed).index(row.label))
    if all(row.refusal for row in rows):
        first = rows[0]
        named = str(mask_path) in first.refusal
        raise InputError(first.refusal if named else f"{mask_path}, segment {first.segment}: {first.refusal}")
    return rows


def _settings_of(model: Model, modality: Modality | None, image_path: Path) -> FeatureSettings:
    if model.extraction is None or any(channel.name for channel in model.channels):
        raise InputError(
            model.why_not_for_images() or f"{model.name} measures a whole case. Import one, and use `predict`."
        )
    if model.modality and modality is not model.modality:
        found = f"is {modality.label}" if modality else "does not say what it is; give --modality"
        raise InputError(f"{model.name} was trained on {model.modality.label}, and {image_path} {found}.")
    return model.extraction


def _listed(columns: list[str]) -> str:
    """Join columns' names. Patterns take the place of a list that would overflow a spreadsheet's cell."""
    if len(columns) > _MOST_LISTED:
        columns = list(dict.fromkeys(f"*_{column.partition('_')[2]}" for column in columns))
    return " ".join(columns)
