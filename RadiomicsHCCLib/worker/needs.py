"""Which downloads each job of the worker needs, beyond the packages that Slicer bundles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.models.rad_score import rad_score_model
from RadiomicsHCCLib.studies.recipes import load_recipe
from RadiomicsHCCLib.worker.packages import Need
from RadiomicsHCCLib.workflows.case import aligning, case_regions, liver_volumes, predicting, subtracting
from RadiomicsHCCLib.workflows.case.preparing import Step, Task
from RadiomicsHCCLib.workflows.heat_map import maps, stored
from RadiomicsHCCLib.workflows.reader_study import comparing, joining, modelling, validating
from RadiomicsHCCLib.workflows.report import reporting
from RadiomicsHCCLib.workflows.ultrasound import scans


def needs_of(job: Callable[..., Any]) -> list[Need]:
    """`job` is a workflow function with its arguments bound by position. Most jobs need nothing."""
    return _NEEDS[job.func](*job.args) if isinstance(job, partial) and job.func in _NEEDS else []


def is_long(job: Callable[..., Any]) -> bool:
    """Whether it is one of the jobs on a case that may register, outline the liver or compile."""
    return isinstance(job, partial) and job.func in _BUILDS_ON


def builds_on(job: Callable[..., Any], step: Step) -> bool:
    """Whether a long job uses that step's result, and so had better let it end than stop it."""
    assert isinstance(job, partial)
    return step.task in _BUILDS_ON.get(job.func, ()) and step.exam_ids <= {
        each.id for each in job.args if isinstance(each, Exam)
    }


STEP_NEEDS = {
    Task.PHASES: [Need.REGISTRATION],
    Task.PRIOR: [Need.REGISTRATION],
    Task.LIVER: [Need.ANALYSIS, Need.LIVER],
    Task.KERNELS: [Need.ANALYSIS],
}
_BUILDS_ON: dict[Callable[..., Any], set[Task]] = {
    aligning.align_phases: {Task.PHASES},
    subtracting.compute_subtractions: {Task.PHASES},
    aligning.register_prior: {Task.PRIOR},
    liver_volumes.outline_whole_liver: {Task.LIVER},
    maps.make_map: {Task.PHASES, Task.LIVER},
    predicting.run_model: {Task.KERNELS},
}


def _needs(analysis: object = True, registration: object = False, liver: object = False) -> list[Need]:
    wanted = {Need.ANALYSIS: analysis, Need.REGISTRATION: registration, Need.LIVER: liver}
    return [need for need, is_wanted in wanted.items() if is_wanted]


def _ends_in(endings: tuple[str, ...], *paths: Path | None) -> list[Need]:
    return _needs(any(path and path.suffix.lower() in endings for path in paths))


_NEEDS: dict[Callable[..., Any], Callable[..., list[Need]]] = {
    aligning.align_phases: lambda *_: [Need.REGISTRATION],
    subtracting.compute_subtractions: lambda *_: [Need.REGISTRATION],
    aligning.register_prior: lambda *_: [Need.REGISTRATION],
    predicting.run_model: lambda opened, number, exam, models, *_: _needs(
        registration=predicting.needs_registration(opened, number, exam, models),
        liver=predicting.needs_liver_weights(opened, exam, models[0]),
    ),
    liver_volumes.outline_whole_liver: lambda opened, exam: _needs(
        analysis=case_regions.liver_file(opened, exam) is None,
        registration=liver_volumes.unregistered_images(opened, exam),
        liver=case_regions.needs_liver_weights(opened, exam),
    ),
    rad_score_model: lambda *_: _needs(),
    maps.make_map: lambda opened, exam, model: _needs(
        analysis=model or case_regions.liver_file(opened, exam) is None,
        registration=stored.needs_registration(opened, exam, model),
        liver=case_regions.needs_liver_weights(opened, exam),
    ),
    reporting.export: lambda opened, exam, path: _ends_in((reporting.ReportFormat.HTML,), path),
    **dict.fromkeys(
        (joining.preview, joining.join_table), lambda study, table, *_: _ends_in((".xls", ".xlsx", ".xlsm"), table)
    ),
    comparing.compare: lambda study, *_: _needs(registration=not study.protocol.aligned),
    modelling.train: lambda study, settings, *_: _needs(
        registration=not study.protocol.aligned or load_recipe(settings.recipe).prediagnostic,
        liver=settings.needs_liver,
    ),
    validating.validate_on_study: lambda study, model, *_: _needs(
        registration=not study.protocol.aligned or validating.recipe_of(model).prediagnostic,
        liver=validating.recipe_of(model).needs_liver or any(channel.needs_liver for channel in model.channels),
    ),
    validating.validate_on_tables: lambda *_: _needs(),
    scans.view: lambda job: _ends_in((".mat", ".lzo", ".tar"), job.source.path, job.reference),
    scans.write_results: lambda job, folder: _needs(job.points),
    scans.run_model: lambda *_: _needs(),
}
