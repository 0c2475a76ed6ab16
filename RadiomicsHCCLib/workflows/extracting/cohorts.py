"""A folder of cases, or a list of images and masks, into one table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import cycle
from pathlib import Path, PureWindowsPath

from RadiomicsHCCLib.cases.reading import DEFAULT_READER, DEFAULT_ROUND, is_case, load_case, open_reading, stored_reads
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import PRESETS, load_settings
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.models.channels import SECOND_READER, on_phases
from RadiomicsHCCLib.models.origin import FLAGS, REFUSED
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.studies import load_recipe
from RadiomicsHCCLib.tables import Row, Table, key, read_table, write_table
from RadiomicsHCCLib.terms import Modality, Phase
from RadiomicsHCCLib.ultrasound.readers import RfSource
from RadiomicsHCCLib.workflows import feature_tables, ultrasound
from RadiomicsHCCLib.workflows.extracting import looking_back
from RadiomicsHCCLib.workflows.extracting.case_jobs import CaseJob, Plan
from RadiomicsHCCLib.workflows.extracting.jobs import Done, Job, Measured, Record, run_jobs
from RadiomicsHCCLib.workflows.extracting.labels import Labels
from RadiomicsHCCLib.workflows.extracting.rf_list import rf_job
from RadiomicsHCCLib.workflows.ultrasound import RfJob


@dataclass(frozen=True)
class Extraction:
    cohort: Path
    output: Path
    recipe: str | None = None
    settings: str | Path | None = None  # a preset or a parameter file, in place of the recipe's
    phases: tuple[Phase, ...] = ()
    modality: Modality | None = None
    labels: tuple[Path, ...] = ()
    identifier: str | None = None
    reader: str = DEFAULT_READER
    round: str = DEFAULT_ROUND
    second_reader: str | None = None
    aligned: bool = False
    easl_without_cirrhosis: bool = False
    workers: int | str = 1
    rf: RfJob = field(default_factory=lambda: RfJob(RfSource(Path())))  # what is stated of every RF file


@dataclass(frozen=True)
class Extracted:
    rows: int
    cached: int  # jobs
    failures: list[str]
    notes: list[str]


@dataclass(frozen=True)
class Item:
    name: str
    job: Job
    carried: Record  # goes before each of its rows
    aliases: Sequence[str] = field(default_factory=tuple)  # by which a table of labels may know it


def extract(order: Extraction, progress: Progress = silent) -> Extracted:
    progress(0, "Reading the cohort")
    return extract_items(case_items(order) if order.cohort.is_dir() else _listed(order), order, progress)


def extract_items(items: Sequence[Item], order: Extraction, progress: Progress = silent) -> Extracted:
    if order.settings:
        load_settings(order.settings, Modality.MR)  # a bad file is one error, not one for each case
    if not items:
        raise InputError(f"{order.cohort} has no case to measure.")
    labels = [Labels(path, order.identifier) for path in order.labels]
    cache = order.output.resolve().with_name(f"{order.output.name}.cache")
    done = run_jobs([item.job for item in items], cache, order.workers, progress)
    notes: list[str] = []
    header, count = _header(_rows(items, done, labels, notes))
    write_table(order.output, header, ([row.get(name) for name in header] for row in _rows(items, done, labels, [])))
    for stale in set(cache.glob("*.json")) - {each.file for each in done}:
        stale.unlink(missing_ok=True)
    failures = [f"{item.name}: {failure}" for item, each in zip(items, done, strict=True) for failure in each.failures]
    notes += [line for each in labels for line in each.unmatched()]
    return Extracted(count, sum(each.was_cached for each in done), failures, list(dict.fromkeys(notes)))


def _rows(items: Sequence[Item], done: Sequence[Done], labels: Sequence[Labels], notes: list[str]) -> Iterator[Record]:
    for item, each in zip(items, done, strict=True):
        for measured in each.rows() or [{FLAGS: REFUSED + " ".join(each.failures)}]:
            taken = set(map(key, measured))
            row = {
                f"{name}_input" if key(name) in taken else name: value for name, value in item.carried.items()
            } | measured
            for table in labels:
                values = table.values(item.aliases, row)
                if values is None and not str(row.get(FLAGS)).startswith(REFUSED):
                    observation = f", observation {row['observation']}" if row.get("observation") else ""
                    notes.append(f"{item.name}{observation} has no row in {table.table.path}.")
                row = _joined(row, dict.fromkeys(table.columns) | (values or {}))
            yield row


def _joined(row: Record, values: Record) -> Record:
    """The user's column takes the place of ours of that name, since the two may be coded differently."""
    own = {name: value for name, value in values.items() if key(name) not in ("case", "patient")}
    theirs = set(map(key, own))
    return {name: value for name, value in row.items() if _rank(name) or key(name) not in theirs} | own


def _rank(column: str) -> int:
    if column.startswith("diagnostics_"):
        return 1 if column == FLAGS else 4
    return (
        3
        if column.startswith(SECOND_READER)
        else 2
        if any(part in column for part in ("original_", "wavelet", "log-sigma"))
        else 0
    )


def _header(rows: Iterable[Record]) -> tuple[list[str], int]:
    names: Record = {}
    count = 0
    for row in rows:
        names, count = names | dict.fromkeys(row), count + 1
    return sorted(names, key=_rank), count


def case_items(order: Extraction, only: Sequence[Path] = ()) -> list[Item]:
    folders = only or ([order.cohort] if is_case(order.cohort) else sorted(filter(is_case, order.cohort.iterdir())))
    if not folders:
        raise InputError(f"{order.cohort} holds no case. Import each patient into a folder of their own in it.")
    folders = [folder.resolve() for folder in folders]
    recipe = load_recipe(order.recipe or "general")
    if any(channel.phase is None for channel in recipe.channels):
        raise InputError(f"The recipe {recipe.name} takes a table of RF files, not cases.")
    known = {read for folder in folders for read in stored_reads(folder)}
    for reader in filter(None, (order.reader, order.second_reader)):
        if known and (reader.lower(), order.round.lower()) not in known:
            found = "; ".join(f"{name} in round {round_name}" for name, round_name in sorted(known))
            raise InputError(f"{order.cohort} has no read by {reader} in round {order.round}. It has: {found}.")
    if order.second_reader and order.second_reader.lower() == order.reader.lower():
        raise InputError("The second reader must be another than the first.")
    if order.phases and recipe.channels[0].region.is_parenchyma:
        raise InputError(f"The recipe {recipe.name} has its own phase.")
    channels = on_phases(*order.phases, region=recipe.channels[0].region) or recipe.channels
    settings = order.settings.resolve() if isinstance(order.settings, Path) else order.settings or recipe.preset
    plan = Plan(
        channels, settings, order.reader, order.round, order.second_reader, order.aligned, order.easl_without_cirrhosis
    )
    job_for = _pairs_and_controls(folders, plan) if recipe.looks_back else lambda folder: CaseJob(folder, plan)
    people: list[tuple[Patient, str]] = []
    items = []
    for folder in folders:
        patients: list[Patient] = []
        with suppress(InputError):  # its job will say what is wrong
            patients = load_case(folder).patients
        # Two folders of one person must be one patient, or they could end on both sides of a split.
        owner = next((name for other, name in people if any(map(other.same_person, patients))), folder.name)
        people += [(patient, owner) for patient in patients]
        aliases = [folder.name, *(patient.id for patient in patients if patient.id)]
        items.append(Item(folder.name, job_for(folder), {"patient": owner, "case": folder.name}, aliases))
    return items


def _pairs_and_controls(folders: Sequence[Path], plan: Plan) -> Callable[[Path], Job]:
    lesions, healthy = [], []
    for folder in folders:
        with suppress(InputError):
            reading = open_reading(folder, plan.reader, plan.round)
            found = looking_back.new_lesions(reading)
            lesions += [(folder, outline) for _, outline in found]
            healthy += [folder] * (not found and looking_back.is_healthy(reading))
    shapes = dict(zip(healthy, cycle(lesions), strict=False))
    return lambda folder: (
        looking_back.HealthyJob(folder, plan, *shapes[folder])
        if folder in shapes
        else looking_back.PairJob(folder, plan)
    )


@dataclass(frozen=True)
class FileJob:
    image: Path
    mask: Path
    settings: str | Path
    modality: Modality | None
    label: int | None

    def files(self) -> Iterable[Path]:
        # A header's voxels may lie in a file beside it.
        detached = [
            other
            for path in (self.image, self.mask)
            if path.suffix.lower() in (".mhd", ".nhdr", ".hdr")
            for other in path.parent.iterdir()
            if other.name.startswith(f"{path.stem}.")
        ]
        return self.image, self.mask, *detached, *([self.settings] if isinstance(self.settings, Path) else [])

    def measure(self) -> Measured:
        rows = feature_tables.feature_rows(self.image, self.mask, self.settings, self.modality, label=self.label)
        return Measured(
            feature_tables.records(rows), [f"segment {row.segment}: {row.refusal}" for row in rows if row.refusal]
        )


def _listed(order: Extraction) -> list[Item]:
    """As PyRadiomics's batch mode takes it. Paths start from the table's folder."""
    if order.labels or order.second_reader or order.phases or order.aligned:
        raise InputError(
            "A list of images carries its own columns; --labels, --second-reader, --phases and --aligned are for cases."
        )
    is_rf = order.recipe == "mvi-ultrasound" or order.settings == ultrasound.PRESET
    if is_rf and order.settings not in (None, ultrasound.PRESET):
        raise InputError(f"RF is measured with the preset {ultrasound.PRESET}.")
    table = read_table(order.cohort, ("Image",) if is_rf else ("Image", "Mask"))
    settings = order.settings or (load_recipe(order.recipe).preset if order.recipe else next(iter(PRESETS)))
    located, items = partial(listed_path, order.cohort), []
    for row in table.rows:
        if empty := [column for column in ("Image", "Mask")[: 2 - is_rf] if not row.text(column)]:
            raise row.error(empty[0], "a path is needed")
        job = rf_job(table, row, order.rf, located) if is_rf else _file_job(table, row, settings, order.modality)
        carried: Record = {
            name: cell for name, cell in zip(map(str.strip, table.header), row.cells, strict=True) if name
        }
        items.append(Item(f"line {row.line} ({row.text('Image')})", job, carried))
    return items


def _file_job(table: Table, row: Row, settings: str | Path, modality: Modality | None) -> FileJob:
    # As in PyRadiomics, a column spelt just so holds the mask's label. `label` is more often the outcome.
    label = int(row.text("Label")) if table.column("Label") == "Label" and row.text("Label").isdecimal() else None
    if label == 0:
        raise row.error(
            "Label", "that column names the mask's label, which cannot be 0. If it is the outcome, rename it"
        )
    if (stated := row.text("modality").casefold().removesuffix("i")) not in ("", *Modality):
        raise row.error("modality", "it must be mr or ct")
    image, mask = (listed_path(table.path, row.text(column)) for column in ("Image", "Mask"))
    return FileJob(
        image,
        mask,
        settings.resolve() if isinstance(settings, Path) else settings,
        Modality(stated) if stated else modality,
        label,
    )


def listed_path(table: Path, text: str) -> Path:
    written = Path(text) if Path(text).is_absolute() else Path(PureWindowsPath(text).as_posix())
    return (table.parent / written.expanduser()).resolve()
