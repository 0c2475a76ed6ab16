"""The open study, and what its tabs share."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.open_case import is_case, load_case
from RadiomicsHCCLib.cases.study import ReaderStudy, open_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.studies.recipe import Recipe
from RadiomicsHCCLib.worker.packages import Need
from RadiomicsHCCLib.workflows.reader_study.clinical import Clinical, load_clinical
from RadiomicsHCCLib.workflows.reader_study.modelling import needs_registration
from RadiomicsHCCWidgets.shared.panel import Form
from RadiomicsHCCWidgets.shared.statusBar import StatusBar
from RadiomicsHCCWidgets.shared.workbench import Workbench


class StudySession(Workbench):
    def __init__(self) -> None:
        super().__init__(StatusBar())
        self._study: ReaderStudy | None = None
        self.clinical = Clinical()
        self.loads = 0  # counts them, since readers change the folder from elsewhere

    @property
    def isOpen(self) -> bool:
        return self._study is not None

    @property
    def study(self) -> ReaderStudy:
        if self._study is None:
            raise InputError("Open a study first.")
        return self._study

    @property
    def isSynthetic(self) -> bool:
        folders = map(self._study.case_folder, self._study.cases) if self._study else ()
        return any(load_case(folder).synthetic for folder in islice(filter(is_case, folders), 1))

    def needs(self, recipe: Recipe | None = None) -> list[Need]:
        """Return what must be installed to compare the reads, or to train this recipe."""
        wanted = {
            Need.ANALYSIS: True,
            Need.REGISTRATION: needs_registration(self.study, recipe),
            Need.LIVER: recipe is not None and recipe.needs_liver,
        }
        return [need for need, isWanted in wanted.items() if isWanted]

    def open(self, folder: Path) -> None:
        study = open_study(folder)
        if self._study and self._study.folder != study.folder:
            self.jobs.cancelAll()
        self._study, self.clinical = study, load_clinical(study)
        self.loads += 1
        self.notify()

    def close(self) -> None:
        self._study, self.clinical = None, Clinical()
        self.cancel()

    def reload(self) -> None:
        if self._study:
            self.open(self._study.folder)

    def cancel(self) -> None:
        super().cancel()
        self.reload()  # what was done until then stays

    def change(self, work: Callable[..., Any], onDone: Callable[[Any], object], needs: Sequence[Need] = ()) -> None:
        def done(result: Any) -> None:
            self.reload()
            onDone(result)

        self.run(work, done, needs)


class StudyTab(Form):
    session: StudySession

    def refresh(self) -> None:
        raise NotImplementedError
