"""Every image of a study with its phase, for review in one place."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.open_case import OpenCase, load_case, open_case, save
from RadiomicsHCCLib.cases.study import ReaderStudy
from RadiomicsHCCLib.progress import Progress, silent
from RadiomicsHCCLib.storage import replacing
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import editing, illustrating


@dataclass(frozen=True)
class ExamRow:
    case: str
    exam: Exam

    @property
    def agent_words(self) -> str:
        agent, proposed = self.exam.agent, self.exam.proposed_agent
        return agent.label if agent else f"{proposed.label}?" if proposed else "agent unknown"

    @property
    def doubts(self) -> int:
        return sum(map(is_doubtful, self.exam.images)) + (self.exam.agent is None)


def is_doubtful(image: CaseImage) -> bool:
    return image.phase is Phase.UNASSIGNED and not image.phase_confirmed


def phase_words(image: CaseImage) -> str:
    return f"{image.proposal.phase.short_label}?" if is_doubtful(image) else image.phase.short_label


def grid(study: ReaderStudy, progress: Progress = silent) -> list[ExamRow]:
    study.require_whole()
    return [row for case in study.included for row in rows_of(study, case)]


def rows_of(study: ReaderStudy, case: str) -> list[ExamRow]:
    exams = load_case(study.case_folder(case)).by_date[::-1]
    return [
        ExamRow(case, replace(exam, images=tuple(replace(each, slices=each.slices[:1]) for each in exam.images)))
        for exam in exams
    ]


def change(study: ReaderStudy, case: str, edit: Callable[..., OpenCase], *arguments: Any, **named: Any) -> None:
    opened = open_case(study.case_folder(case))
    save(opened, edit(opened, *arguments, **named))


def confirm_agents(study: ReaderStudy, progress: Progress = silent) -> int:
    """Confirm the agent that the DICOM headers name wherever none is set, and return the number of exams changed."""
    waiting = [row for row in grid(study) if row.exam.agent is None and row.exam.proposed_agent]
    for row in waiting:
        change(study, row.case, editing.correct_exam, row.exam.id, agent=row.exam.proposed_agent)
    return len(waiting)


def thumbnail_path(case_folder: Path, image_id: str) -> Path:
    return case_folder / "thumbnails" / f"{image_id}.png"


def write_thumbnails(case_folder: Path) -> None:
    opened = open_case(case_folder)
    for exam in opened.case.exams:
        for image_id, png in illustrating.thumbnails(opened, exam).items():
            with replacing(thumbnail_path(case_folder, image_id)) as scratch:
                scratch.write_bytes(png)
