"""The Cohort tab, which imports patients, joins tables of clinical values, and excludes patients."""

from functools import partial
from pathlib import Path

import qt

from RadiomicsHCCLib.cases.key_files import is_key
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.reader_study import building, joining, screening
from RadiomicsHCCLib.workflows.reader_study.building import ImportSummary
from RadiomicsHCCLib.workflows.reader_study.joining import ColumnPreview, JoinSummary
from RadiomicsHCCWidgets.shared import controls, dialogs
from RadiomicsHCCWidgets.study.exclusion import connectExclusion
from RadiomicsHCCWidgets.study.studySession import StudySession, StudyTab


class CohortTab(StudyTab):
    def __init__(self, session: StudySession) -> None:
        super().__init__(session, "StudyCohort")
        self._keys: dict[Path, Path] = {}  # by study; asked for anew, so that readers on this machine are not led to it
        self._cases: list[str] = []
        self._offered: list[ColumnPreview] = []
        self._previewed: tuple[Path, Path, str | None] | None = None  # the study's folder, the table and its ID column
        self.onClick(self.ui.keyButton, self._onKey)
        self.onClick(self.ui.importButton, self._onImport, "Open")
        self.onClick(self.ui.joinButton, self._onJoin, "Database")
        self.onClick(self.ui.joinTickedButton, self._onJoinTicked, "Accept")
        self.onClick(self.ui.cancelJoinButton, self._closePreview)
        connectExclusion(self, lambda: (self._cases[controls.selectedRow(self.ui.patientTable, "a patient")], None))

    def refresh(self) -> None:
        ui, study, clinical = self.ui, self.session.study, self.session.clinical
        ui.keyLabel.text = str(self._keys.get(study.folder, "not chosen"))
        ui.previewGroup.visible = self._previewed is not None and self._previewed[0] == study.folder
        self._cases = study.cases
        ui.patientTable.rowCount = len(self._cases)
        for row, case in enumerate(self._cases):
            joined = sum(any(by_case.get(case, {}).values()) for by_case in clinical.columns.values())
            values = f"{joined} of {len(clinical.columns)}" if clinical.columns else ""
            name = case if study.is_whole(case) else f"{case}, missing"
            controls.fillRow(ui.patientTable, row, (name, values, study.protocol.why_excluded(case)))

    @property
    def _key(self) -> Path:
        if self.session.study.folder not in self._keys:
            raise InputError(
                "First choose the key's folder. It must lie outside the study, where readers cannot see it."
            )
        return self._keys[self.session.study.folder]

    def _onKey(self) -> None:
        if chosen := dialogs.folder(self.widget, "The key's folder"):
            self._keys[self.session.study.folder] = chosen
            self.refresh()
            if is_key(chosen):
                self.session.change(
                    partial(screening.screened, self.session.study, chosen), lambda done: self._onChecked(done[1])
                )

    def _onChecked(self, notes: list[str]) -> None:
        if notes:
            self.session.status.warn(" ".join(notes))

    def _onImport(self) -> None:
        key, modality = self._key, controls.MODALITY_CHOICES[self.ui.modalityCombo.currentIndex]
        if chosen := dialogs.folder(self.widget, "The folder that holds a folder or zip for each patient"):
            self.session.change(
                partial(building.import_exports, self.session.study, chosen, key, modality), self._onBuilt
            )

    def _onBuilt(self, built: ImportSummary) -> None:
        (self.session.status.warn if built.failed else self.session.status.inform)(built.summary)

    def _onJoin(self) -> None:
        study, key, column = self.session.study, self._key, self.ui.identifierEdit.text.strip() or None
        if table := dialogs.fileToOpen(self.widget, "Join a table", "Tables (*.csv *.tsv *.txt *.xlsx *.xls)"):
            self.session.run(
                partial(joining.preview, study, table, key, column),
                partial(self._showPreview, (study.folder, table, column)),
            )

    def _showPreview(self, previewed: tuple[Path, Path, str | None], offered: list[ColumnPreview]) -> None:
        self._previewed, self._offered = previewed, [each for each in offered if not each.barred]
        self.ui.columnList.clear()
        for each in self._offered:
            item = qt.QListWidgetItem(f"{each.name}: {'; '.join(each.examples) or 'empty'}")
            item.setCheckState(qt.Qt.Unchecked)
            self.ui.columnList.addItem(item)
        controls.showText(self.ui.barredLabel, "\n".join(f"{each}." for each in offered if each.barred))
        controls.showText(self.ui.joinedLabel, "")
        self.refresh()

    def _onJoinTicked(self) -> None:
        assert self._previewed
        _, table, column = self._previewed
        states = (self.ui.columnList.item(row).checkState() for row in range(len(self._offered)))
        ticked = [each.name for each, state in zip(self._offered, states, strict=True) if state == qt.Qt.Checked]
        if not ticked:
            raise InputError("Tick the columns that the study needs.")
        work = partial(joining.join_table, self.session.study, table, self._key, ticked, column)
        self.session.change(work, self._onJoined)

    def _onJoined(self, joined: JoinSummary) -> None:
        self._closePreview()
        controls.showText(self.ui.joinedLabel, "\n".join(joined.lines()))

    def _closePreview(self) -> None:
        self._previewed, self._offered = None, []
        self.ui.columnList.clear()
        self.refresh()
