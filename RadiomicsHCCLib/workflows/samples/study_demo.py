"""A recipe from a synthetic cohort's images to its report."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.phantom import speckle
from RadiomicsHCCLib.phantom.cohorts import make_cohort_patient
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.studies.recipes import RECIPES
from RadiomicsHCCLib.studies.request import REPEATS, TrainingRequest
from RadiomicsHCCLib.tables import write_records
from RadiomicsHCCLib.tables.dichotomy import REST
from RadiomicsHCCLib.workflows.cohort import extracting, training
from RadiomicsHCCLib.workflows.cohort.workers import in_parallel
from RadiomicsHCCLib.workflows.files import outputs
from RadiomicsHCCLib.workflows.samples import phantom_cases
from RadiomicsHCCLib.workflows.samples.demo import unused_folder

_READ_TWICE = 16
DEMOS = {recipe.name: recipe.demo for recipe in RECIPES.values() if recipe.demo}


def run_study_demo(
    output: Path,
    study: str,
    patients: int | None = None,
    jobs: int = 1,
    repeats: int = REPEATS,
    progress: Progress = silent,
) -> training.Trained:
    recipe, demo = RECIPES[study], DEMOS[study]
    outputs.require_usable(output, [])
    folder = unused_folder(output / "cohort")
    write_cohort(folder, study, patients or demo.patients, jobs, progress=part(progress, 0, 0.2))
    labels = folder / "labels.csv"
    extraction = extracting.Extraction(labels, folder / "features.csv", study, workers=jobs)
    if not recipe.takes_rf:
        second_reader = phantom_cases.SECOND_READER if demo.read_twice else None
        extraction = replace(extraction, cohort=folder, labels=(labels,), second_reader=second_reader)
        extraction = replace(extraction, aligned=True, easl_without_cirrhosis=True)
    extracting.extract(extraction, part(progress, 0.2, 0.7))
    request = TrainingRequest(extraction.output, study, demo.label, demo.positive, "patient", repeats=repeats)
    request = replace(request, title=f"{recipe.title}, on phantoms", negative=demo.positive and REST)
    return training.train(request, output, jobs, part(progress, 0.7, 1))


def write_cohort(
    folder: Path, study: str, patients: int, jobs: int = 1, seed: int = 0, progress: Progress = silent
) -> None:
    """Write the recipe's synthetic cohort: a case or an RF file for each patient, and `labels.csv`."""
    labels = {}
    for index, values in in_parallel(_write_patient, [(study, index, seed, folder) for index in range(patients)], jobs):
        if isinstance(values, str):
            raise InputError(values)
        labels[index] = values
        progress(len(labels) / patients, "Making the synthetic cohort")
    write_records(folder / "labels.csv", [labels[index] for index in range(patients)])


def _write_patient(study: str, index: int, seed: int, folder: Path) -> dict[str, object]:
    name = f"P{index + 1:03d}"
    if RECIPES[study].takes_rf:
        return _write_rf(folder / f"{name}.npz", index % 2 == 0, np.random.default_rng([seed, index]))
    patient = make_cohort_patient(DEMOS[study].cohort, index, seed)
    phantom_cases.write_case(
        patient, folder / name, np.random.default_rng(index), index < _READ_TWICE and DEMOS[study].read_twice
    )
    return {"case": name, **patient.values}


def _write_rf(path: Path, invades: bool, rng: np.random.Generator) -> dict[str, object]:
    rf, points = speckle.liver_with_lesion(invades, rng)
    speckle.save(rf, path)
    return {
        "patient": path.stem,
        "Image": path.name,
        "Points": " ".join(f"{mm:.2f}" for mm in points.ravel()),
        "mvi": "yes" if invades else "no",
    }
