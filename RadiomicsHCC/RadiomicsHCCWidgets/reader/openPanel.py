"""The Case tab's first part, which opens images or an earlier case, from wherever they are."""

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from RadiomicsHCCLib.cases.open_case import (
    DEFAULT_READER,
    DEFAULT_ROUND,
    has_case_images,
    is_case,
    require_reader_names,
)
from RadiomicsHCCLib.cases.study import is_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import CASE_FILE
from RadiomicsHCCLib.workflows.case import case_folders, importing, scene_import
from RadiomicsHCCLib.workflows.case.first_look import FirstLook, first_look
from RadiomicsHCCLib.workflows.case.importing import DifferentPatientsError, Imported, Overrides
from RadiomicsHCCLib.workflows.samples.demo import make_protocol_case, make_sample_case
from RadiomicsHCCWidgets.reader.firstLook import FirstLookView
from RadiomicsHCCWidgets.reader.sourcePicker import SourcePicker
from RadiomicsHCCWidgets.scene import desktop, sceneVolumes
from RadiomicsHCCWidgets.shared import controls, dialogs
from RadiomicsHCCWidgets.shared.jobs import Job
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.preferences import casesFolder, preparesInBackground, remember, setting
from RadiomicsHCCWidgets.shared.session import Session
from RadiomicsHCCWidgets.shared.typed import typedDate

_FILES = "Zips and images (*.zip *.nii *.nii.gz *.nrrd *.nhdr *.mha *.mhd *.dcm);;All files (*)"


class OpenPanel(Panel):
    def __init__(self, session: Session, onOpened: Callable[[], object], onStudy: Callable[[Path], object]) -> None:
        super().__init__(session, "Open")
        self._onOpened, self._onStudy = onOpened, onStudy
        self._recent: list[case_folders.ListedCase] = []
        ui = self.ui
        picker = self._picker = SourcePicker(ui)
        ui.readerEdit.text, ui.roundEdit.text = setting("Reader", DEFAULT_READER), setting("Round", DEFAULT_ROUND)
        self.onClick(ui.folderButton, self._onFolder, "Open")
        self.onClick(ui.filesButton, self._onFiles, "Zip")
        self.onClick(
            ui.databaseButton, lambda: picker.showDatabase() if ui.databaseButton.checked else picker.hide(), "Database"
        )
        self.onClick(ui.sceneButton, lambda: picker.showScene() if ui.sceneButton.checked else picker.hide(), "Images")
        self.onClick(ui.pickerOpenButton, self._onPicked)
        self.onClick(ui.sampleButton, partial(self._onSample, make_sample_case), "RadiomicsHCC")
        self.onClick(ui.protocolButton, partial(self._onSample, make_protocol_case), "RadiomicsHCC")
        self.onClick(ui.casesFolderButton, self._onCasesFolder)
        self.on(ui.patientCombo, "activated(int)", picker.showStudies)
        for signal in ("itemClicked(QListWidgetItem*)", "itemActivated(QListWidgetItem*)"):
            self.on(ui.recentList, signal, lambda item: self._open(self._recent[ui.recentList.row(item)].folder))
        for edit in (ui.readerEdit, ui.roundEdit):
            self.onTyped(edit, lambda text: self._onReaderChanged())
        ui.prepareCheck.checked = preparesInBackground()
        self.on(ui.prepareCheck, "clicked(bool)", self._onPrepare)
        self.firstLook = FirstLookView()
        # The worker starts now, while the reader looks for the folder.
        session.add(Job(partial(first_look, [], (0, 0)), lambda look: None, lambda error: None, background=True))

    def refresh(self) -> None:
        ui, folder = self.ui, casesFolder()
        ui.addCheck.visible, ui.introLabel.visible = self.session.isOpen, not self.session.isOpen
        ui.openGroup.text = "Open another case, or add an exam" if self.session.isOpen else "Open"
        ui.casesFolderLabel.text = str(folder)
        recent = (
            self.session.derived("recent", folder, partial(case_folders.recent_cases, folder))
            if os.path.isdir(folder)  # noqa: PTH112 (Path's would raise on a share that refuses access)
            else []
        )
        if (recent or []) != self._recent:
            self._recent = recent or []
            ui.recentList.clear()
            for case in self._recent:
                ui.recentList.addItem(case.label)
        ui.recentGroup.visible = bool(self._recent)

    def hide(self) -> None:
        self.firstLook.hide()

    def forget(self) -> None:
        self.hide()
        self.ui.addCheck.checked = self.ui.openGroup.collapsed = False
        self._picker.hide()

    def _onFolder(self) -> None:
        chosen = dialogs.folder(self.widget, "Open a DICOM folder, a case or a study")
        if chosen and is_study(chosen):
            self._onStudy(chosen)
        elif chosen:
            self._openOrImport(chosen)

    def _openOrImport(self, folder: Path) -> None:
        if is_case(folder):
            self._open(folder)
        elif has_case_images(folder):
            self.session.status.ask(
                f"This case has lost its {CASE_FILE}. Its own export mends it, and every read is kept.",
                "Choose the folder…",
                lambda: self._mend(folder, [dialogs.folder(self.widget, "The case's export")]),
                (
                    "Zip or files…",
                    lambda: self._mend(folder, dialogs.filesToOpen(self.widget, "The case's export", _FILES)),
                ),
            )
        else:
            self._import([folder], Overrides())

    def _mend(self, folder: Path, chosen: Sequence[Path | None]) -> None:
        if sources := [path for path in chosen if path]:
            self.session.run(partial(importing.import_images, sources, folder, Overrides()), self._onImported)

    def _onFiles(self) -> None:
        if chosen := dialogs.filesToOpen(self.widget, "Open a zip or image files", _FILES):
            self._import(chosen, Overrides())

    def _onPicked(self) -> None:
        ticked = self._picker.ticked()
        if not ticked:
            raise InputError("Nothing is ticked.")
        if self._picker.showsScene:
            date = typedDate(self.ui.statedDateEdit.text)
            modality = controls.MODALITY_CHOICES[self.ui.statedModalityCombo.currentIndex]
            tags = [sceneVolumes.dicomTags(sceneVolumes.volumeNode(nodeId)) for nodeId in ticked]
            self._import([], scene_import.overrides_for(tags, date, modality), ticked)
        else:
            self._import([file for study in ticked for file in desktop.databaseFiles(study)], Overrides())

    def _onSample(self, make: Callable[[Path], Imported]) -> None:
        folder = case_folders.new_case_folder(casesFolder())
        cleanUp = partial(importing.discard_unfinished, folder)
        self._start(partial(make, folder), self.session.status.showError, cleanUp)

    def _import(self, files: Sequence[Path], stated: Overrides, volumes: Sequence[str] = ()) -> None:
        adding = self.session.isOpen and self.ui.addCheck.checked
        folder = self.session.opened.folder if adding else case_folders.new_case_folder(casesFolder())
        scratch = Path(tempfile.mkdtemp(prefix="RadiomicsHCC-"))
        look = Job(partial(first_look, files, self.firstLook.area), self._onLook, lambda error: None)

        def cleanUp() -> None:
            self.session.jobs.drop([look])
            self.hide()
            shutil.rmtree(scratch, ignore_errors=True)
            (importing.discard_staged if adding else importing.discard_unfinished)(folder)

        def onError(error: Exception) -> None:
            if not isinstance(error, DifferentPatientsError):
                raise error
            named = "; ".join(f"{each.name or 'no name'} ({each.id or 'no identifier'})" for each in error.patients)
            question = f"These exams may be of different patients: {named}. Put them into one case?"
            again = partial(self._import, files, replace(stated, same_patient=True), volumes)
            self.session.status.ask(question, "They are one patient", again)

        sources = list(files)
        try:
            for index, node in enumerate(map(sceneVolumes.volumeNode, volumes)):
                sources.append(scene_import.export_path(scratch, index, node.GetName()))
                sceneVolumes.writeAsShown(node, sources[-1])
        except Exception:
            cleanUp()
            raise
        self.session.add(look)
        self._start(partial(importing.import_images, sources, folder, stated), onError, cleanUp)

    def _start(
        self, work: Callable[..., Imported], onError: Callable[[Exception], object], cleanUp: Callable[[], object]
    ) -> None:
        """The open case can be read meanwhile, so its outlines must not queue behind the import."""
        self.session.add(Job(work, self._onImported, onError, cleanUp, long=self.session.isOpen))

    def _onLook(self, look: FirstLook | None) -> None:
        # The reader may have gone back to the open case. A blinded one must never seem to show other images.
        if look and self.widget.visible and self.session.blindRound is None:
            self.firstLook.show(look)

    def _onImported(self, imported: Imported) -> None:
        if not imported.added and not imported.restored:
            self.session.status.warn("The case has all of these images already.")
        elif self.widget.visible or not self.session.isOpen:
            self._open(imported.folder)
        elif imported.folder != self.session.opened.folder:  # the reader has gone back to another patient meanwhile
            question = f"{imported.case.patient_label} is ready. Close this case and open that one?"
            self.session.status.ask(question, "Open", partial(self._open, imported.folder))
        elif imported.restored:  # All that was made without the missing files is made again.
            self._open(imported.folder)
        else:  # The reader is at work, and must not be interrupted.
            self.forget()
            self.session.reload()
            self.session.status.inform("The images were added. Check their exam and phases on the Case tab.")

    def _open(self, folder: Path) -> None:
        self.session.open(folder, setting("Reader", DEFAULT_READER), setting("Round", DEFAULT_ROUND))
        self.ui.openGroup.collapsed = True  # which leaves the tab to the exam's phases
        self._onOpened()

    def _onReaderChanged(self) -> None:
        reader, roundName = self.ui.readerEdit.text.strip(), self.ui.roundEdit.text.strip()
        require_reader_names(reader, roundName)
        remember("Reader", reader)
        remember("Round", roundName)
        if self.session.isOpen:
            self.session.open(self.session.opened.folder, reader, roundName)

    def _onPrepare(self, checked: bool) -> None:
        remember("Prepare", "yes" if checked else "no")
        self.session.notify()

    def _onCasesFolder(self) -> None:
        if chosen := dialogs.folder(self.widget, "Where to keep new cases"):
            remember("CasesFolder", str(chosen))
            self.refresh()
