"""The exam's observations, and undoing and redoing, above the tabs."""

from collections.abc import Callable
from functools import partial

from RadiomicsHCCLib.workflows.case import editing
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.scene.viewer import Viewer
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session

_ROW_PIXELS = 21
_SIZE_COLUMN, _SIZE_PIXELS = 2, 90
_PIXELS_OF_WINDOW_PER_ROW = 170  # three rows on a laptop, and five on a monitor


class ObservationList(Panel):
    def __init__(self, session: Session, viewer: Viewer, showTab: Callable[[str], None]) -> None:
        super().__init__(session, "ObservationList")
        self._viewer, self._showTab = viewer, showTab
        self._numbers: list[int] = []
        self._stepsOf: object = None
        self._rows: list[tuple[str, ...]] | None = None
        self.onClick(self.ui.newButton, self._onNew, "Measure")
        self.onClick(self.ui.newWithoutSizeButton, self._onNewWithoutSize)
        self.onClick(self.ui.deleteButton, self._onDelete, "Delete")
        self.onClick(self.ui.undoButton, partial(self._takeStep, session.undo), "Undo")
        self.onClick(self.ui.redoButton, partial(self._takeStep, session.redo), "Redo")
        viewer.keys.bind("new", self._onNew)
        viewer.keys.bind("undo", partial(self._takeStep, session.undo))
        viewer.keys.bind("redo", partial(self._takeStep, session.redo))
        self.on(self.ui.table, "itemSelectionChanged()", self._onSelected)
        self.on(self.ui.table, "cellClicked(int,int)", lambda row, column: self._onSelected())

    def refresh(self) -> None:
        session = self.session
        observations = session.scored.observations
        self._numbers = [each.observation.number for each in observations]
        self._fill([each.list_row() for each in observations])
        self.ui.deleteButton.enabled = session.number is not None and session.exam.id in session.observation.sightings
        self._showSteps()

    def _showSteps(self) -> None:
        """The steps are read from the disk, and so only when the read has changed."""
        opened = self.session.opened if self.session.isOpen else None
        if opened is not None and opened is self._stepsOf:
            return
        self._stepsOf = opened
        for button, verb, step, keys in (
            (self.ui.undoButton, "Undo", self.session.undoLabel, "Ctrl+Z"),
            (self.ui.redoButton, "Redo", self.session.redoLabel, "Ctrl+Shift+Z"),
        ):
            button.enabled = bool(step)
            button.toolTip = controls.paragraph(f"{verb} {step} ({keys})" if step else f"Nothing to {verb.lower()}.")

    def _takeStep(self, step: Callable[[], None]) -> None:
        """A caliper that is half drawn is the latest thing that the reader did, so it goes first."""
        if self._viewer.tool.placing:
            self._viewer.tool.cancel()
            self.session.notify()
        else:
            step()

    def forget(self) -> None:
        self._showSteps()
        self._numbers = []
        self._fill([])

    def _fill(self, rows: list[tuple[str, ...]]) -> None:
        table = self.ui.table
        table.blockSignals(True)
        if rows != self._rows:
            self._rows = rows
            controls.fillTable(table, rows)
            controls.fitColumns(table)
            for row in range(len(rows)):
                table.setRowHeight(row, _ROW_PIXELS)
                table.item(row, _SIZE_COLUMN).setToolTip(rows[row][_SIZE_COLUMN])
            # A long size must not push the category out of sight.
            table.setColumnWidth(_SIZE_COLUMN, min(table.columnWidth(_SIZE_COLUMN), _SIZE_PIXELS))
            shown = min(len(rows), max(3, desktop.viewArea()[1] // _PIXELS_OF_WINDOW_PER_ROW))
            table.visible = bool(rows)
            table.setFixedHeight(_ROW_PIXELS * shown + table.horizontalHeader().sizeHint.height() + 4)
        if self.session.number in self._numbers:
            table.setCurrentCell(self._numbers.index(self.session.number), 0)
        else:
            table.setCurrentCell(-1, -1)
        table.blockSignals(False)

    def _onSelected(self) -> None:
        row = self.ui.table.currentRow()
        if row >= 0:
            self._viewer.tool.cancel()
            self.session.select(self._numbers[row])

    def _onNew(self) -> None:
        self._showTab("Read")
        self._viewer.measureNew()

    def _onNewWithoutSize(self) -> None:
        session = self.session
        number = session.opened.annotations.next_number
        session.change(lambda opened: editing.add_observation(opened, session.exam.id)[0])
        session.select(number, centre=False)
        self._showTab("Read")

    def _onDelete(self) -> None:
        number, exam = self.session.observation.number, self.session.exam
        self.session.change(editing.remove_sighting, number, exam.id)
        self.session.status.inform(f"Observation {number} is deleted from the {exam.label}. Undo brings it back.")
