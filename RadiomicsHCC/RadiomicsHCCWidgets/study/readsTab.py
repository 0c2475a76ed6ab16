"""The Reads tab: how far the readers are, and their lesions side by side."""

from functools import partial

from RadiomicsHCCLib.workflows.reader_study import lesions, overview
from RadiomicsHCCLib.workflows.reader_study.overview import LesionRow
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import controls, preferences
from RadiomicsHCCWidgets.study.exclusion import connectExclusion
from RadiomicsHCCWidgets.study.studySession import StudySession, StudyTab


def _cells(row: LesionRow) -> tuple[str, ...]:
    return f"{row.case}, {row.number}", row.state, "\n".join(words for _, words in row.observations)


class ReadsTab(StudyTab):
    def __init__(self, session: StudySession) -> None:
        super().__init__(session, "StudyReads")
        self._rows: list[LesionRow] = []
        self._targets: list[int | None] = []
        self.onClick(self.ui.readButton, self._onRead, "RadiomicsHCC")
        self.onClick(self.ui.refreshButton, session.reload)
        self.onClick(self.ui.moveButton, self._onMove)
        connectExclusion(self, lambda: (self._row.case, self._row.number))
        self.on(self.ui.lesionTable, "itemSelectionChanged()", self._onSelected)

    def refresh(self) -> None:
        ui, session = self.ui, self.session
        found = session.derived("overview", session.loads, partial(overview.overview, session.study))
        ui.progressText.text = "\n".join(found.progress) if found else "Reading the cases…"
        self._rows, ui.lesionTable.rowCount = found.lesions if found else [], 0
        controls.fillTable(ui.lesionTable, [_cells(row) for row in self._rows])
        ui.lesionTable.setColumnWidth(0, 64)
        ui.lesionTable.setColumnWidth(1, 90)
        ui.lesionTable.resizeRowsToContents()
        self._onSelected()

    @property
    def _row(self) -> LesionRow:
        return self._rows[controls.selectedRow(self.ui.lesionTable, "a lesion")]

    def _onSelected(self) -> None:
        self.ui.lesionGroup.enabled = bool(self.ui.lesionTable.selectedItems())
        if self.ui.lesionGroup.enabled:
            row = self._row
            self._targets = [*(each.number for each in self._rows if each.case == row.case and each is not row), None]
            controls.fillCombo(self.ui.observationCombo, [words for _, words in row.observations], 0)
            controls.fillCombo(
                self.ui.targetCombo, [f"lesion {each}" if each else "a new lesion" for each in self._targets], 0
            )

    def _onRead(self) -> None:
        preferences.remember(preferences.STUDY_TO_READ, str(self.session.study.folder))
        desktop.selectModule("RadiomicsHCC")

    def _onMove(self) -> None:
        member, _ = self._row.observations[self.ui.observationCombo.currentIndex]
        lesions.rematch(self.session.study, self._row.case, member, self._targets[self.ui.targetCombo.currentIndex])
        self.session.reload()
