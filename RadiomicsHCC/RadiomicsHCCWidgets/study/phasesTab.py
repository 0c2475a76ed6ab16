"""The Phases tab: every exam in a row, and every image in a cell."""

from functools import partial
from typing import Any

import qt

from RadiomicsHCCLib.cases.case import CaseImage
from RadiomicsHCCLib.terms import Agent, Modality
from RadiomicsHCCLib.workflows.case import editing
from RadiomicsHCCLib.workflows.reader_study import phases
from RadiomicsHCCLib.workflows.reader_study.phases import ExamRow
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.study.studySession import StudySession, StudyTab

_CELL_WIDTH, _CELL_HEIGHT = 118, 52
_MR_AGENTS = [agent for agent in Agent if agent is not Agent.IODINATED]


class PhasesTab(StudyTab):
    def __init__(self, session: StudySession) -> None:
        super().__init__(session, "StudyPhases")
        self._all: list[ExamRow] | None = None
        self._rows: list[ExamRow] = []
        self.on(self.ui.phaseGrid, "itemSelectionChanged()", self._showChoice)
        self.on(self.ui.choiceCombo, "activated(int)", self._onChosen)
        self.on(self.ui.doubtsCheck, "clicked(bool)", lambda checked: self._fill())
        self.onClick(self.ui.confirmAgentsButton, self._onConfirmAgents, "Accept")

    def refresh(self) -> None:
        self._all = self.session.derived("phases", self.session.loads, partial(phases.grid, self.session.study))
        self._fill()

    def _fill(self) -> None:
        grid, rows = self.ui.phaseGrid, self._all or []
        self._rows = [row for row in rows if row.doubts or not self.ui.doubtsCheck.checked]
        grid.rowCount = 0
        grid.rowCount = len(self._rows)
        grid.columnCount = 1 + max((len(row.exam.images) for row in self._rows), default=0)
        for index in range(len(self._rows)):
            self._fillRow(index)
        for column in range(grid.columnCount):
            grid.setColumnWidth(column, _CELL_WIDTH)
        self._showChoice()

    def _fillRow(self, index: int) -> None:
        grid, row = self.ui.phaseGrid, self._rows[index]
        grid.setRowHeight(index, _CELL_HEIGHT)
        heading = f"{row.case}\n{row.exam.date or row.exam.id}\n{row.agent_words}"
        grid.setItem(index, 0, _cell(heading, row.exam.agent_reason, row.exam.agent is None))
        for column, image in enumerate(row.exam.images, start=1):
            cell = _cell(
                phases.phase_words(image), f"{image.description}. {image.proposal.reason}", phases.is_doubtful(image)
            )
            cell.setIcon(qt.QIcon(str(phases.thumbnail_path(self.session.study.case_folder(row.case), image.id))))
            grid.setItem(index, column, cell)

    @property
    def _selected(self) -> tuple[int, CaseImage | None] | None:
        """Return the selected row and image. The image is None where the exam's own cell is selected."""
        for item in self.ui.phaseGrid.selectedItems():
            return item.row(), self._rows[item.row()].exam.images[item.column() - 1] if item.column() else None
        return None

    def _choices(self, row: ExamRow, image: CaseImage | None) -> list[Any]:
        if image:
            return list(editing.possible_phases(row.exam.modality))
        return [Agent.IODINATED] if row.exam.modality is Modality.CT else _MR_AGENTS

    def _showChoice(self) -> None:
        ui, selected = self.ui, self._selected
        ui.choiceCombo.enabled = selected is not None
        doubts = sum(row.doubts for row in self._all or ())
        ui.choiceLabel.text = (
            "Reading the cases…" if self._all is None else f"{doubts} in doubt. Select a cell to change it."
        )
        if selected is None:
            ui.choiceCombo.clear()
            return
        row, image = self._rows[selected[0]], selected[1]
        choices, current = self._choices(row, image), image.phase if image else row.exam.agent
        controls.fillCombo(
            ui.choiceCombo, [each.label for each in choices], choices.index(current) if current in choices else -1
        )
        ui.choiceLabel.text = f"{image.description}. {image.proposal.reason}" if image else row.exam.agent_reason

    def _onChosen(self, index: int) -> None:
        """Store the chosen phase or agent, and refill only its row, so that the grid does not scroll."""
        assert self._selected
        assert self._all
        (at, image), study = self._selected, self.session.study
        row = self._rows[at]
        choice = self._choices(row, image)[index]
        if image:
            phases.change(study, row.case, editing.assign_phase, image.id, choice)
        else:
            phases.change(study, row.case, editing.correct_exam, row.exam.id, agent=choice)
        changed = next(each for each in phases.rows_of(study, row.case) if each.exam.id == row.exam.id)
        self._all[self._all.index(row)] = self._rows[at] = changed
        self._fillRow(at)
        self._showChoice()

    def _onConfirmAgents(self) -> None:
        work = partial(phases.confirm_agents, self.session.study)
        self.session.change(
            work, lambda count: self.session.status.inform(f"The agent of {count} exam(s) is confirmed.")
        )


def _cell(text: str, tip: str, inDoubt: bool) -> Any:
    item = qt.QTableWidgetItem(text)
    item.setToolTip(controls.paragraph(tip))
    if inDoubt:
        item.setBackground(qt.QBrush(qt.QColor("#fef3c7")))
        item.setForeground(qt.QBrush(qt.QColor("#422006")))
    return item
