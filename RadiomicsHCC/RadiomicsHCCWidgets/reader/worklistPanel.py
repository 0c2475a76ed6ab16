"""A study's worklist, above the HCC Reader's tabs."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from RadiomicsHCCLib.cases.study import ReaderStudy, open_study
from RadiomicsHCCLib.workflows.reader_study import worklists
from RadiomicsHCCLib.workflows.reader_study.calls import is_finished
from RadiomicsHCCLib.workflows.reader_study.worklists import Worklist
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Form
from RadiomicsHCCWidgets.shared.session import Session


class WorklistPanel(Form):
    session: Session

    def __init__(self, session: Session, onOpened: Callable[[], object]) -> None:
        super().__init__(session, "Worklist")
        self._onOpened = onOpened
        self._study: ReaderStudy | None = None
        self._listed: Worklist | None = None
        self._disputes: list[str] = []
        self.onClick(self.ui.startButton, self._onStart)
        self.onClick(self.ui.finishButton, self._onFinish, "Accept")
        self.onClick(self.ui.leaveButton, self.leave)
        self.on(self.ui.caseCombo, "activated(int)", self._onChosen)

    @property
    def isActive(self) -> bool:
        return self._study is not None

    def offer(self, folder: Path) -> None:
        study = open_study(folder)
        self._study, self._listed = study, None
        controls.fillCombo(self.ui.whoCombo, ["Who are you?", *study.protocol.people], 0)
        controls.fillCombo(self.ui.roundCombo, [each.label for each in study.protocol.rounds], 0)
        self.session.close()

    def refresh(self) -> None:
        ui, listed, session = self.ui, self._listed, self.session
        self.widget.visible = self.isActive
        ui.startRow.visible, ui.listRow.visible = listed is None or not session.isOpen, listed is not None
        disputes = self._disputes if session.isOpen else []
        controls.showText(ui.disputeLabel, "".join(controls.paragraph(each, controls.ATTENTION) for each in disputes))
        if listed is None:
            ui.worklistLabel.text = f"Study: {self._study.folder.name}" if self._study else ""
            return
        case = session.opened.folder.name if session.isOpen else ""
        if listed.finished.get(case):  # a change opens it again
            listed.finished[case] = is_finished(listed.study, case, listed.reader, listed.round)
        labels = [f"{name}, finished" if done else name for name, done in listed.finished.items()]
        controls.fillCombo(ui.caseCombo, labels, list(listed.finished).index(case) if case in listed.finished else -1)
        ui.worklistLabel.text, ui.finishButton.enabled = listed.summary, session.isOpen

    def _onStart(self) -> None:
        assert self._study
        round_ = self._study.protocol.rounds[self.ui.roundCombo.currentIndex]
        if self.ui.whoCombo.currentIndex == 0:
            self.session.status.warn("Choose your name first.")
            return
        work = partial(worklists.worklist, open_study(self._study.folder), self.ui.whoCombo.currentText, round_.value)
        self.session.run(work, self._goOn)

    def _goOn(self, listed: Worklist) -> None:
        self._listed = listed
        if listed.next_case:
            self._open(listed.next_case)
        else:
            self.session.close()
            self.session.status.inform("Nothing is left to read on this worklist.")

    def _open(self, case: str) -> None:
        assert self._listed
        self.session.close()
        folder, self._disputes = worklists.begin(self._listed, case)
        self.session.open(folder, self._listed.reader, self._listed.round.value)
        self._onOpened()

    def _onChosen(self, index: int) -> None:
        assert self._listed
        self._open(list(self._listed.finished)[index])

    def _onFinish(self) -> None:
        listed, case = self._listed, self.session.opened.folder.name
        assert listed
        self.session.flush()
        worklists.finish(listed.study, case, listed.reader, listed.round)
        self._goOn(replace(listed, finished=listed.finished | {case: True}))

    def leave(self) -> None:
        self._study = self._listed = None
        self.session.close()
