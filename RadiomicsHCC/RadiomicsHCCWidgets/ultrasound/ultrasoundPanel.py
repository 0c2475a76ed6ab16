"""The HCC Ultrasound module's panel: one frame of RF, its maps, a region and a model."""

import re
from dataclasses import replace
from functools import partial
from pathlib import Path

import slicer

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.prediction import Prediction
from RadiomicsHCCLib.reports import heat_pictures, pictures
from RadiomicsHCCLib.terms import RESEARCH_USE
from RadiomicsHCCLib.ultrasound.acquisition import MissingValueError
from RadiomicsHCCLib.ultrasound.parameter_maps import FEATURE_MAPS, UNITS
from RadiomicsHCCLib.ultrasound.readers import SUFFIXES
from RadiomicsHCCLib.workflows.ultrasound import scans
from RadiomicsHCCLib.workflows.ultrasound.scans import RfJob, View
from RadiomicsHCCWidgets.scene import nodes
from RadiomicsHCCWidgets.shared import controls, dialogs, preferences
from RadiomicsHCCWidgets.shared.clinicalFields import ClinicalFields
from RadiomicsHCCWidgets.shared.controls import paragraph
from RadiomicsHCCWidgets.shared.modelChooser import ModelChooser
from RadiomicsHCCWidgets.shared.panel import Form
from RadiomicsHCCWidgets.shared.predictionText import resultText
from RadiomicsHCCWidgets.shared.statusBar import StatusBar
from RadiomicsHCCWidgets.shared.workbench import Workbench
from RadiomicsHCCWidgets.ultrasound.acquisitionFields import AcquisitionFields
from RadiomicsHCCWidgets.ultrasound.ultrasoundScene import UltrasoundScene

_RF_FILES = f"RF ({' '.join(f'*{suffix}' for suffix in SUFFIXES)})"
_PICTURES = "Pictures (*.png *.bmp *.jpg *.jpeg *.tif *.tiff *.dcm *.nrrd *.mha *.nii *.nii.gz)"
_OVERLAYS = (None, *UNITS)


class UltrasoundPanel(Form):
    def __init__(self) -> None:
        super().__init__(Workbench(StatusBar()), "Ultrasound")
        ui, session = self.ui, self.session
        self.scene, self._acquisition = UltrasoundScene(session), AcquisitionFields(ui)
        self._chooser = ModelChooser(ui.modelCombo, scans.why_not_for_rf)
        self._fields = ClinicalFields(self, self._refresh)
        self._path: Path | None = None
        self._reference: Path | None = None
        self._picture: tuple[Path, Path] | None = None
        self._shown: tuple[RfJob, View] | None = None
        self._regionLiesOn: object = None
        self._result: tuple[object, Prediction] | None = None  # with all that it rests on
        ui.noticeLabel.text = RESEARCH_USE
        ui.statusHolder.layout().addWidget(session.status.widget)
        controls.fillCombo(
            ui.overlayCombo,
            [name.upper() if name in FEATURE_MAPS else (name or "none").capitalize() for name in _OVERLAYS],
            0,
        )
        self.onClick(ui.openButton, self._onOpen, "Open")
        self.onClick(ui.sampleButton, self._onSample, "RadiomicsHCCUltrasound")
        self.onClick(ui.referenceButton, self._onReference)
        self.onClick(ui.pictureButton, self._onPicture)
        self.onClick(ui.pointsButton, self.scene.placeFourPoints, "Measure")
        self.onClick(ui.drawButton, self.scene.draw, "Edit")
        self.onClick(ui.saveButton, self._onSave, "Report")
        self.onClick(ui.runButton, self._onRun, "Model")
        self._chooser.listen(self, ui.addModelButton, session.notify)
        for widget, signal in (
            *((each, "clicked()") for each in (ui.pointsButton, ui.drawButton, ui.pictureButton)),
            (ui.overlayCombo, "activated(int)"),
            (ui.opacitySlider, "valueChanged(int)"),
        ):
            widget.connect(signal, lambda *_: session.notify())
        for edit in self._acquisition.edits:
            self.onTyped(edit, lambda text: self._load())
        session.listeners.append(session.status.guarded(self._refresh))
        scene = slicer.mrmlScene
        self._sceneObserver = nodes.observe(scene, scene.StartCloseEvent, session, self.close)
        self._refresh()

    def enter(self) -> None:
        self.scene.layout.entered = True
        self.scene.bringBack()
        self.session.notify()

    def leave(self) -> None:
        self.scene.stopPlacing()
        self.scene.layout.leave()

    def close(self) -> None:
        self._reference = None
        self.open(None)
        self.scene.layout.giveBack()

    def cleanup(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._sceneObserver)
        self.close()
        self.session.shutDown()

    @property
    def job(self) -> RfJob:
        if self._shown is None:
            raise InputError("Open a scan first.")
        return replace(self._shown[0], points=self.scene.points, picture=self._picture)

    @property
    def _inputs(self) -> object:
        return self.job, [model.digest for model in self._chooser.chosen], self._fields.entered

    def _refresh(self) -> None:
        ui = self.ui
        ui.viewGroup.visible = self._shown is not None
        ui.referenceButton.checked, ui.pictureButton.checked = bool(self._reference), bool(self._picture)
        ui.referenceLabel.text = self._reference.name if self._reference else ""
        ui.pictureLabel.text = self._picture[0].name if self._picture else ""
        if self._shown is None:
            controls.showText(ui.scanLabel, paragraph("", lead=self._path.name if self._path else ""))
            return
        job, view = self.job, self._shown[1]
        frame = f"frame {job.source.frame} of {view.rf.frames_in_file}"
        notes = "".join(paragraph(note, controls.ATTENTION) for note in view.notes)
        controls.showText(ui.scanLabel, paragraph(frame, lead=job.source.path.name) + notes)
        self._showOverlay(view)
        self.scene.showOutline()
        described = job.points and self.session.derived("region", job, partial(scans.describe_region, job))
        controls.showText(ui.regionLabel, described or "")
        self._showModel(job)

    def _showOverlay(self, view: View) -> None:
        ui, name = self.ui, _OVERLAYS[self.ui.overlayCombo.currentIndex]
        self.scene.showOverlay(view, name, ui.opacitySlider.value / 100)
        shown = view.overlays[name] if name else None
        controls.showPicture(
            ui.legendPicture, pictures.png(heat_pictures.colour_bar(shown.low, shown.high)) if shown else None
        )
        controls.showText(ui.unitLabel, f"{ui.overlayCombo.currentText} in {shown.unit}" if shown else "")

    def _showModel(self, job: RfJob) -> None:
        ui = self.ui
        self._chooser.refresh()
        models = self._chooser.chosen
        self._fields.show(models[0], self._path, {}, {}) if models else self._fields.clear()
        prediction = self._result[1] if self._result and self._result[0] == self._inputs else None
        ui.runButton.enabled = bool(models and job.points) and prediction is None
        controls.showText(ui.resultLabel, resultText(prediction) if prediction else "")
        ui.cardGroup.visible, ui.cardLabel.text = bool(models), "\n\n".join(models[0].card() if models else ())

    def _onOpen(self) -> None:
        if path := dialogs.fileToOpen(self.widget, "Open RF", _RF_FILES):
            self.open(path)

    def _onSample(self) -> None:
        self.session.run(partial(scans.write_sample, preferences.casesFolder()), self.open)

    def open(self, path: Path | None) -> None:
        self._path, self._picture, self._regionLiesOn = path, None, None
        self._acquisition.clear()
        self._load()

    def _onReference(self) -> None:
        self._reference = (
            None if self._reference else dialogs.fileToOpen(self.widget, "The reference phantom's RF", _RF_FILES)
        )
        self._load()

    def _onPicture(self) -> None:
        picture = None if self._picture else dialogs.fileToOpen(self.widget, "The scanner's own picture", _PICTURES)
        mask = picture and dialogs.fileToOpen(self.widget, "The lesion's mask on that picture", _PICTURES)
        self._picture = (picture, mask) if picture and mask else None

    def _load(self) -> None:
        """Until the new maps are there, nothing of the old ones is shown."""
        self._shown = None
        self.scene.hide() if self._regionLiesOn else self.scene.clear()
        self.session.cancel()
        if self._path:
            job = self._acquisition.job(self._path, self._reference)
            self.session.run(partial(scans.view, job), partial(self._onLoaded, job), self._onRefused)

    def _onRefused(self, error: Exception) -> None:
        if isinstance(error, MissingValueError) or "--" in str(error):
            self.ui.acquisitionFold.collapsed = False
        if isinstance(error, MissingValueError):
            error = InputError(re.sub(r" \(--[a-z-]+\)", "", str(error)))
        self.session.status.showError(error)

    def _onLoaded(self, job: RfJob, view: View) -> None:
        picture = (
            job.source.frame,
            job.source.variable,
            view.b_mode.GetOrigin(),
            view.b_mode.GetSpacing(),
            view.b_mode.GetSize(),
        )
        if picture != self._regionLiesOn:
            self.scene.clearRegion()
        self._shown, self._regionLiesOn = (job, view), picture
        self._acquisition.showRecorded(view.rf.acquisition)
        self.scene.show(view)
        self.session.notify()

    def _onSave(self) -> None:
        job = self.job
        if chosen := dialogs.folder(self.widget, "Where to save the maps"):
            self.session.run(
                partial(scans.write_results, job, chosen),
                lambda notes: self.session.status.inform(f"Saved in {chosen}."),
            )

    def _onRun(self) -> None:
        inputs = self._inputs

        def onDone(prediction: Prediction) -> None:
            self._result = inputs, prediction
            self.session.notify()

        work = partial(scans.run_model, self.job, self._chooser.chosen[0], self._fields.entered)
        self.session.run(work, onDone)
