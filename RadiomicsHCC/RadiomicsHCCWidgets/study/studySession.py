"""The open study, and what its tabs share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases.study import ReaderStudy, open_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.packages import Need
from RadiomicsHCCLib.workflows.reader_study.clinical import Clinical, load_clinical
from RadiomicsHCCWidgets import controls
from RadiomicsHCCWidgets.panel import Form
from RadiomicsHCCWidgets.statusBar import StatusBar
from RadiomicsHCCWidgets.workbench import Workbench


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
    def analysisNeeds(self) -> list[Need]:
        return [Need.FEATURES, Need.STUDIES, Need.REPORT, *[Need.REGISTRATION] * (not self.study.protocol.aligned)]

    def open(self, folder: Path) -> None:
        study = open_study(folder)
        if self._study and self._study.folder != study.folder:
            self.jobs.cancelAll()
        self._study, self.clinical = study, load_clinical(study)
        self.loads += 1
        self.notify()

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


class OutcomeChooser:
    """A column of the joined tables, and which of its classes counts as positive."""

    def __init__(self, tab: StudyTab, columnCombo: Any, classCombo: Any, allClasses: str = "") -> None:
        self._session, self._columns, self._classes, self._all = tab.session, columnCombo, classCombo, allClasses
        tab.on(columnCombo, "activated(int)", lambda index: self.refresh())

    def refresh(self) -> None:
        clinical = self._session.clinical
        _keepChoice(self._columns, [name for name in clinical.columns if 2 <= len(clinical.classes(name)) <= 12])
        found = clinical.classes(self._columns.currentText) if self._columns.currentText else []
        if set(found) in ({"no", "yes"}, {"0", "1"}):
            found.reverse()
        _keepChoice(self._classes, found + [self._all] * (bool(self._all) and len(found) > 2))

    @property
    def chosen(self) -> tuple[str, str | None]:
        if not self._columns.currentText:
            raise InputError("Join a table with the outcome first, on the Cohort tab.")
        return self._columns.currentText, None if self._classes.currentText == self._all else self._classes.currentText


def _keepChoice(combo: Any, labels: list[str]) -> None:
    controls.fillCombo(combo, labels, labels.index(combo.currentText) if combo.currentText in labels else 0)
