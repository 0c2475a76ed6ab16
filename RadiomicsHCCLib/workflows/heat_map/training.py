"""Training a heat map's model on pairs of exams, and setting its threshold on livers that it has not seen."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import mask_points
from RadiomicsHCCLib.models import heat
from RadiomicsHCCLib.models.channels import BECAME_HCC, Region
from RadiomicsHCCLib.models.heat import FrocMatch
from RadiomicsHCCLib.models.learning.folds import splits
from RadiomicsHCCLib.models.learning.validation import fit
from RadiomicsHCCLib.models.model import MapThreshold, Model
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.reports.study import froc
from RadiomicsHCCLib.reports.study.froc import LiverMatch
from RadiomicsHCCLib.studies.model_files import model_file
from RadiomicsHCCLib.studies.recipes.early_hcc import FOR_MAPS
from RadiomicsHCCLib.studies.request import TrainingRequest
from RadiomicsHCCLib.studies.study import Study, run_study
from RadiomicsHCCLib.workflows.cohort import extracting, training
from RadiomicsHCCLib.workflows.cohort.case_jobs import CaseJob
from RadiomicsHCCLib.workflows.cohort.prediagnostic import HealthyJob, PairJob
from RadiomicsHCCLib.workflows.cohort.workers import in_parallel
from RadiomicsHCCLib.workflows.files import outputs
from RadiomicsHCCLib.workflows.files.measured import Measured
from RadiomicsHCCLib.workflows.heat_map.liver_windows import liver_windows
from RadiomicsHCCLib.workflows.heat_map.model_map import log_odds, score_volume
from RadiomicsHCCLib.workflows.heat_map.training_windows import WindowJob, on_reference

WINDOWS = "windows.csv"
REACH_MM = 5.0
"""A spot this near a lesion's carried outline has found it."""


@dataclass(frozen=True)
class MapTraining:
    trained: training.Trained
    failures: list[str]


def train_map(
    extraction: extracting.Extraction,
    folder: Path,
    false_spots: float = 1.0,
    seed: int = 0,
    progress: Progress = silent,
) -> MapTraining:
    """Train a map's model into `folder`, with a threshold that allows `false_spots` per liver.

    Livers without cirrhosis are searched for false spots but never trained on, or the model would learn cirrhosis.
    """
    outputs.require_usable(folder, [extraction.settings] if isinstance(extraction.settings, Path) else [])
    extraction = replace(extraction, recipe=FOR_MAPS.name, output=folder / WINDOWS)
    jobs = extraction.workers if isinstance(extraction.workers, int) else 1
    items = [item for item in extracting.case_items(extraction) if isinstance(item.job, CaseJob)]
    sampled = [replace(item, job=_sampling(item.job)) for item in items if isinstance(item.job, PairJob)]
    extracted = extracting.extract_items(sampled, extraction, part(progress, 0, 0.45))
    request = TrainingRequest(
        extraction.output, FOR_MAPS.name, BECAME_HCC, clinical=(), repeats=1, seed=seed, title="Early HCC map"
    )
    try:
        study = run_study(request, jobs, part(progress, 0.45, 0.6), FOR_MAPS)
    except InputError as error:
        raise InputError(" ".join((str(error), *extracted.failures[:5]))) from error
    unseen = _models_without(study)
    analysis = study.analyses[0]
    final = model_file(study, analysis, analysis.validated.main)
    tasks = [(item.job, unseen.get(str(item.carried["patient"]), final), final) for item in items]
    searched, by_final, failures = [], [], list(extracted.failures)
    for count, (index, result) in enumerate(in_parallel(_search, tasks, extraction.workers), start=1):
        progress(0.6 + 0.35 * count / len(tasks), f"Searched {count} of {len(tasks)} livers")
        if isinstance(result, list):
            searched.append(LiverMatch(index, items[index].name, str(items[index].carried["patient"]), result[0]))
            by_final.append(result[1])
        elif result:
            failures.append(f"{items[index].name}, its map: {result}")
    searched.sort(key=lambda each: each.index)
    if not any(each.match.lesion_scores for each in searched):
        raise InputError(" ".join(("No liver with a lesion could be searched.", *failures[:5])))
    threshold = heat.safe_threshold([each.match for each in searched], by_final, false_spots)
    summary = froc.summary(searched, threshold)
    addition = training.Addition(
        froc.section(searched, threshold, false_spots, failures),
        summary,
        {"search": froc.record(searched, threshold)},
        lambda model: replace(model, search=MapThreshold(threshold, summary, whole_liver=True)),
    )
    return MapTraining(training.write_study(study, folder, addition), list(dict.fromkeys(failures)))


def _sampling(job: PairJob) -> WindowJob:
    channels = tuple(replace(channel, region=Region.WINDOW) for channel in job.plan.channels)
    return WindowJob(job.folder, replace(job.plan, channels=channels))


def _models_without(study: Study) -> dict[str, Model]:
    """Return, for each patient, a model that was fitted on the other folds."""
    analysis, models = study.analyses[0], dict[str, Model]()
    validated, names = analysis.validated, np.array(study.cohort.table.texts("patient"))[analysis.subset.rows]
    for train, test in splits(validated.folds[0]):
        fitted = fit(validated.problem, train)
        result = replace(validated.main, final=fitted.scorers[validated.main.name])
        model = model_file(study, replace(analysis, validated=replace(validated, fitted=fitted)), result)
        models |= dict.fromkeys(names[test].tolist(), model)
    return models


def _search(job: CaseJob, *models: Model) -> list[FrocMatch] | str | None:
    """Match each model's spots in one liver. Return None for a case that is left out, and the reason if it fails.

    Each fit has a steepness of its own, so all scores are put on the scale of the last model, which is the final one.
    """
    try:
        regions = job.regions()
        if isinstance(job, HealthyJob):
            exam, lesions = regions.opened.case.exam(), []
            known = [mask_points(mask) for mask in regions.lesions(exam, exam.reference_image.id)]
        elif isinstance(job, PairJob) and (found := job.sites(regions, Measured())):
            exam, sites, avoided = found
            lesions = [on_reference(regions, exam, site.earlier.mask) for site in sites]
            known = [on_reference(regions, exam, mask) for mask in avoided]
        else:
            return None
        assert models[0].extraction
        channels = list(dict.fromkeys(channel for model in models for channel in model.channels))
        windows = liver_windows(regions, exam, channels, models[0].extraction)
        features = windows.features({name for model in models for name in model.features})
        maps = [score_volume(windows, log_odds(model, features)) for model in models]
    except InputError as error:
        return str(error)
    sums = [float(sitk.GetArrayViewFromImage(volume).sum(dtype=float)) for volume, _ in maps]
    return [
        heat.match_spots([replace(spot, score=spot.score * sums[-1] / own) for spot in spots], lesions, known, REACH_MM)
        for own, (_, spots) in zip(sums, maps, strict=True)
    ]
