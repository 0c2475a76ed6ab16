"""The open study, and what its tabs share."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.open_case import is_case, load_case
from RadiomicsHCCLib.cases.study import ReaderStudy, open_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.reader_study.clinical import Clinical, load_clinical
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

    def change(self, work: Callable[..., Any], onDone: Callable[[Any], object]) -> None:
        def done(result: Any) -> None:
            self.reload()
            onDone(result)

        self.run(work, done)


class StudyTab(Form):
    session: StudySession

    def refresh(self) -> None:
        raise NotImplementedError
