"""An RF scan: its maps, its pictures, its features and a model's score."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import Engine, load_settings
from RadiomicsHCCLib.features.extraction import versions
from RadiomicsHCCLib.imaging.volumes import write_volume
from RadiomicsHCCLib.models.channels import Region
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.models.origin import FLAGS, origin_columns
from RadiomicsHCCLib.models.prediction import Prediction, predict
from RadiomicsHCCLib.phantom import speckle
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.storage import from_json
from RadiomicsHCCLib.tables import write_records
from RadiomicsHCCLib.ultrasound.acquisition import Rf
from RadiomicsHCCLib.ultrasound.parameter_maps import (
    ATTENUATION,
    DYNAMIC_RANGE_DB,
    FEATURE_MAPS,
    UNITS,
    Maps,
    MapSettings,
    Reference,
    parameter_maps,
)
from RadiomicsHCCLib.ultrasound.readers import RfSource, read_rf
from RadiomicsHCCLib.ultrasound.scan_conversion import Geometry, outline_through
from RadiomicsHCCLib.workflows.case.predicting import clinical_inputs
from RadiomicsHCCLib.workflows.files.measured import Measured
from RadiomicsHCCLib.workflows.files.overwriting import refuse_overwriting
from RadiomicsHCCLib.workflows.ultrasound import rf_features
from RadiomicsHCCLib.workflows.ultrasound.rf_features import Method

PRESET = "ultrasound-350"
FILES = ("bmode.nrrd", *(f"{name}.nrrd" for name in UNITS), "picture.nrrd", "region.nrrd", "features.csv")
_ATTENUATIONS = (0.0, 1.6)  # A fixed range of colours, so that speckle does not look like structure.
OUTSIDE = -1e9
"""What an overlay holds beyond the scanned area."""


@dataclass(frozen=True)
class RfJob:
    """An RF file, with its region and all the settings that the user gave for it."""

    source: RfSource
    windows: MapSettings = field(default_factory=MapSettings)
    mask: Path | None = None
    points: tuple[tuple[float, float], ...] = ()  # in the picture
    reference: Path | None = None
    reference_attenuation: float | None = None
    picture: tuple[Path, Path] | None = None  # the scanner's own, and its mask
    cohort_has_pictures: bool = False

    @property
    def method(self) -> Method:
        return Method(self.windows, self.reference is not None, self.cohort_has_pictures or self.picture is not None)

    def files(self) -> Iterable[Path]:
        scans = [path for path in (self.source.path, self.reference) if path]
        stems = [(path.parent, path.name.split(".")[0].removesuffix("_rf")) for path in scans]
        sidecars = [each for folder, stem in stems for each in folder.glob("*") if each.name.startswith(stem)]
        return (*scans, *filter(Path.is_file, sidecars), *filter(None, [self.mask]), *(self.picture or ()))

    def measure(self) -> Measured:
        return Measured(_OpenScan(self).rows())


class _OpenScan:
    def __init__(self, job: RfJob) -> None:
        self.job, self.rf = job, read_rf(job.source)

    @cached_property
    def maps(self) -> Maps:
        job, reference = self.job, None
        if job.reference:
            if job.reference_attenuation is None:
                raise InputError("A reference phantom needs its attenuation, in dB/cm/MHz (--reference-attenuation).")
            reference = Reference(
                read_rf(replace(job.source, path=job.reference, frame=None)), job.reference_attenuation
            )
        return parameter_maps(self.rf, job.windows, reference)

    @cached_property
    def regions(self) -> dict[str, np.ndarray]:
        if self.job.mask:
            return rf_features.regions_in(self.job.mask, self.rf)
        if self.job.points and len(self.rf.samples) > 1:
            raise InputError(f"{self.job.source.path} has several frames. Say on which the points lie, with --frame.")
        return (
            {"Region": Geometry.of(self.rf).region(outline_through(self.job.points))[None]} if self.job.points else {}
        )

    def notes(self) -> list[str]:
        rf, notes = self.rf, ["This RF is simulated."] if self.rf.synthetic else []
        if not self.job.reference:
            notes.append("Without a reference phantom, the values depend on the scanner and its settings.")
            if not rf.acquisition.gain and not rf.frame_gains:
                notes.append("No time-gain curve is recorded, so DEA includes any that was applied.")
        return notes

    def rows(self) -> list[dict[str, object]]:
        settings, method, rows = load_settings(PRESET), self.job.method, []
        if not self.regions:
            raise InputError("It has no region: give a mask, or points.")
        origin = origin_columns(settings, None, None, method.channels, self.rf.synthetic)
        for name, inside in self.regions.items():
            result = rf_features.measure_scans(
                rf_features.rf_scans(self.rf, self.maps, inside, method, self.job.picture), settings
            )
            flags = " ".join((*rf_features.region_flags(self.rf, self.maps, inside), *result.flags))
            row = {"segment": name, "area_mm2": round(_area_mm2(self.rf, inside), 1), FLAGS: flags}
            rows.append({**row, **result.values, **origin, "diagnostics_versions": versions(Engine.BUILTIN)})
        return rows


def _area_mm2(rf: Rf, inside: np.ndarray) -> float:
    """Return the region's mean area over the frames that have it, allowing for the spread of a curved probe's lines."""
    radius_mm = rf.acquisition.probe_radius_mm
    spread = 1 + rf.depths_mm / radius_mm if radius_mm else np.ones(len(rf.depths_mm))
    return float(inside.sum(axis=(0, 1)) @ spread * rf.sample_mm * rf.line_mm / inside.any(axis=(1, 2)).sum())


def write_results(job: RfJob, folder: Path, progress: Progress = silent) -> list[str]:
    """Write the maps, the picture if the probe's shape is known, and any region's features. Return any notes."""
    outputs = {name: folder / name for name in FILES if name != "region.nrrd" or not job.mask}
    refuse_overwriting(outputs.values(), [job.source.path, job.mask, job.reference, *(job.picture or ())])
    progress(0, "Making the maps")
    opened, is_rerun = _OpenScan(job), outputs["bmode.nrrd"].exists()
    rf, maps, rows = opened.rf, opened.maps, opened.rows() if opened.regions else []
    images = {f"{name}.nrrd": rf.image(values) for name, values in maps.values.items()}
    if rf.acquisition.probe_radius_mm is not None and not rf.steered:
        images["picture.nrrd"] = Geometry.of(rf).picture(maps.values["bmode"][0], -DYNAMIC_RANGE_DB)
    if job.points:
        images["region.nrrd"] = rf.image(opened.regions["Region"].view(np.uint8))
    for name, path in outputs.items():
        if name in images:
            write_volume(images[name], path, compressed=name == "region.nrrd")
        elif name == "features.csv" and rows:
            write_records(path, rows)
        elif is_rerun and name != "region.nrrd":  # an earlier run's would not fit these maps
            path.unlink(missing_ok=True)
    return [
        *opened.notes(),
        *(f"{name}: {_attenuation_in(maps, inside)}" for name, inside in opened.regions.items()),
        *(f"{row['segment']}: {row[FLAGS]}" for row in rows if row[FLAGS]),
    ]


def _attenuation_in(maps: Maps, inside: np.ndarray) -> str:
    value = maps.attenuation.within(inside)
    if value is None:
        return "Attenuation cannot be measured: the region is too small for the gates, or its echoes are too weak."
    return f"Attenuation {value[0]:.2f} {UNITS[ATTENUATION]}, with a standard error of {value[1]:.2f}."


def write_sample(folder: Path, progress: Progress = silent) -> Path:
    progress(0, "Simulating RF")
    speckle.save(speckle.liver_with_lesion(True, np.random.default_rng(0))[0], path := folder / "simulated-liver.npz")
    return path


@dataclass(frozen=True)
class Overlay:
    picture: sitk.Image
    low: float
    high: float
    unit: str


@dataclass(frozen=True)
class View:
    """One frame, scan-converted."""

    b_mode: sitk.Image
    overlays: dict[str, Overlay]
    rf: Rf  # without its samples
    notes: list[str]


@lru_cache(maxsize=1)
def _viewed(job: RfJob) -> _OpenScan:
    """The scan on the screen. The worker keeps its maps, so that moving a region does not make them again."""
    return _OpenScan(job)


def view(job: RfJob, progress: Progress = silent) -> View:
    progress(0, "Making the maps")
    _viewed.cache_clear()  # the file may have changed
    opened = _viewed(job)
    geometry, values = Geometry.of(opened.rf), {name: each[0] for name, each in opened.maps.values.items()}
    # OND spans many decades, so it is shown in dB.
    shown = values | {"ond": 10 * np.log10(np.maximum(values["ond"], 1e-12 * values["ond"].max()))}
    units = UNITS | {"ond": "dB, against the phantom" if job.reference else "dB"}
    overlays = {}
    for name, unit in units.items():
        low, high = _ATTENUATIONS if name == ATTENUATION else _range(shown[name])
        overlays[name] = Overlay(_overlay_picture(geometry, shown[name]), low, high, unit)
    described = replace(opened.rf, samples=opened.rf.samples[:, :0], grid=None)
    return View(geometry.picture(values["bmode"], -DYNAMIC_RANGE_DB), overlays, described, opened.notes())


def _overlay_picture(geometry: Geometry, values: np.ndarray) -> sitk.Image:
    """Scan-convert a map. What could not be measured is transparent, like what was not scanned."""
    picture = geometry.picture(np.nan_to_num(values), OUTSIDE)
    if np.isnan(values).any():
        picture[geometry.picture(np.isnan(values), 0) > 1e-3] = OUTSIDE
    return picture


def _range(values: np.ndarray) -> tuple[float, float]:
    known = values[:, ::8][~np.isnan(values[:, ::8])]
    low, high = np.quantile(known, (0.02, 0.98)).tolist() if known.size else (0.0, 1.0)
    return low, max(high, low + 1e-6)


def describe_region(job: RfJob, progress: Progress = silent) -> str:
    """Return sentences on the region's area and mean values, or on what is wrong with it."""
    progress(0, "Carrying the region to the RF lines")
    opened = _OpenScan(job)
    opened.maps = _viewed(replace(job, points=(), picture=None)).maps
    try:
        (inside,) = opened.regions.values()
    except InputError as error:
        return str(error)
    units = UNITS | ({"ond": "× the phantom's"} if job.reference else {})
    means = "; ".join(
        f"{name.upper()} {opened.maps.values[name][inside].mean():.3g} {units[name]}" for name in FEATURE_MAPS
    )
    size = f"{_area_mm2(opened.rf, inside):.0f} mm² on {inside.any(axis=2).sum()} lines"
    flags = rf_features.region_flags(opened.rf, opened.maps, inside)
    return " ".join(
        (f"{size}.", _attenuation_in(opened.maps, inside), f"Means of the features' maps: {means}.", *flags)
    )


def why_not_for_rf(model: Model) -> str | None:
    if not model.channels or not all(channel.method for channel in model.channels):
        return "This model was not trained on a table of RF features from `extract`."
    return None


def run_model(
    job: RfJob, model: Model, entered: Mapping[str, str] | None = None, progress: Progress = silent
) -> Prediction:
    """Score the job's region, on maps with the model's own window sizes. `entered` gives clinical inputs as text."""
    if refusal := why_not_for_rf(model):
        raise InputError(refusal)
    method = from_json(Method, json.loads(model.channels[0].method))
    if method.with_reference != (job.reference is not None):
        trained = "with" if method.with_reference else "without"
        raise InputError(f"The model was trained {trained} a reference phantom, and needs the same.")
    if job.picture is None and any(channel.region is Region.PICTURE for channel in model.channels):
        raise InputError("The model needs the scanner's own picture, with its mask.")
    opened = _OpenScan(replace(job, windows=method.windows))
    if model.synthetic and not opened.rf.synthetic:
        raise InputError("The model was trained on simulated RF, and does not run on real scans.")
    if len(opened.regions) != 1:
        raise InputError(f"The model needs one region, and there are {len(opened.regions)}.")
    (inside,) = opened.regions.values()
    _, typed, clinical = clinical_inputs(model, {}, entered or {})
    scans = rf_features.rf_scans(opened.rf, opened.maps, inside, method, job.picture if method.with_picture else None)
    result = predict(model, [scan for scan in scans if scan.channel in model.channels], clinical, progress)
    notes = (*result.notes, *rf_features.region_flags(opened.rf, opened.maps, inside), *opened.notes())
    return replace(result, entered=typed, notes=notes)
