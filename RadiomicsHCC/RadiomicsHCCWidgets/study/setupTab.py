"""The Study tab: a new study, or one that exists."""

import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path

from RadiomicsHCCLib.cases.study import Protocol, create_study
from RadiomicsHCCLib.workflows.samples.demo import unused_folder
from RadiomicsHCCLib.workflows.samples.reader_study import make_sample_study
from RadiomicsHCCWidgets.shared import controls, dialogs, preferences
from RadiomicsHCCWidgets.study.studySession import StudySession, StudyTab


class SetupTab(StudyTab):
    def __init__(self, session: StudySession, onOpened: Callable[[], object]) -> None:
        super().__init__(session, "StudySetup")
        self._onOpened = onOpened
        self.onClick(self.ui.openStudyButton, self._onOpen, "Open")
        self.onClick(self.ui.sampleButton, self._onSample)
        self.onClick(self.ui.newStudyButton, self._onNew, "RadiomicsHCCStudy")

    def refresh(self) -> None:
        protocol = self.session.study.protocol if self.session.isOpen else None
        rounds = " and then ".join(each.label for each in protocol.rounds) if protocol else ""
        words = protocol and f"Read by {', '.join(protocol.readers)} for {rounds}; {protocol.adjudicator} adjudicates."
        controls.showText(self.ui.protocolLabel, words or "")

    def _onOpen(self) -> None:
        if chosen := dialogs.folder(self.widget, "Open a study"):
            self._open(chosen)

    def _onSample(self) -> None:
        work = partial(make_sample_study, unused_folder(preferences.casesFolder() / "sample-study"))
        self.session.run(work, lambda study: self._open(study.folder))

    def _onNew(self) -> None:
        ui = self.ui
        readers = tuple(filter(None, map(str.strip, ui.readersEdit.text.split(","))))
        settings = ui.separateCheck.checked, ui.easlCheck.checked, ui.alignedCheck.checked
        protocol = Protocol(uuid.uuid4().hex, readers, ui.adjudicatorEdit.text.strip(), *settings)
        if chosen := dialogs.folder(self.widget, "An empty folder for the study"):
            self._open(create_study(chosen, protocol).folder)

    def _open(self, folder: Path) -> None:
        self.session.open(folder)
        self._onOpened()
