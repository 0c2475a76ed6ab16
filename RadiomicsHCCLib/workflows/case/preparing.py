"""The slow steps that can be done for a case before the reader asks. None of them changes a read."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import partial

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.open_case import OpenCase, release_images
from RadiomicsHCCLib.cases.study import study_of
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.workflows.case import aligning, case_regions


class Task(Enum):
    PHASES = "Aligning the phases"
    PRIOR = "Registering the prior"
    LIVER = "Outlining the liver"
    KERNELS = "Preparing radiomics"


@dataclass(frozen=True)
class Step:
    """Two steps are equal if they give the same result. `subject` is what that result depends on."""

    task: Task
    subject: tuple[object, ...]
    exam_ids: frozenset[str] = field(compare=False)
    work: Callable[..., object] = field(compare=False)


def steps(opened: OpenCase, exam: Exam, prior: Exam | None) -> list[Step]:
    """List what is still to be done, in the order in which a reader needs it.

    A registration that failed its checks counts as done. A study's case gets nothing, since all its readers must
    start from the same images, however long each has had it open.
    """
    if study_of(opened.folder) or not os.access(opened.folder, os.W_OK):
        return []
    reference, found = exam.reference_image.id, []

    def add(task: Task, subject: object, work: Callable[..., object], *exams: Exam) -> None:
        ids = frozenset(each.id for each in exams)
        found.append(Step(task, (opened.folder, reference, subject), ids, partial(work, opened, *exams)))

    phases = tuple(each.id for each in exam.images if each.phase in aligning.DYNAMIC_PHASES and each.id != reference)
    if not all(aligning.stored_registration(opened, reference, each) for each in phases):
        add(Task.PHASES, phases, aligning.align_phases, exam)
    if prior and not aligning.is_registered(opened, exam, prior):
        add(Task.PRIOR, prior.reference_image.id, aligning.register_prior, exam, prior)
    has_liver = case_regions.liver_state(opened, exam) or case_regions.prepared_liver(opened, reference).exists()
    if exam.modality and not has_liver:
        add(Task.LIVER, exam.modality, case_regions.prepare_liver, exam)
    return [*found, Step(Task.KERNELS, (), frozenset(), compile_kernels)]


def take(work: Callable[..., object], progress: Progress = silent) -> None:
    """Do a step's work, and free the images that it read."""
    try:
        work(progress=progress)
    finally:
        release_images()


def compile_kernels(progress: Progress = silent) -> None:
    from RadiomicsHCCLib.features import compiling  # It needs numba, and Slicer's own process imports this file.

    compiling.compile_kernels(progress)
