"""The HCC Reader's panel: the case's name, its observations, and a tab for each step."""

from pathlib import Path

import qt
import slicer

from RadiomicsHCCLib.reports.exam import SYNTHETIC_NOTICE
from RadiomicsHCCLib.terms import RESEARCH_USE
from RadiomicsHCCWidgets.reader.comparePanel import ComparePanel
from RadiomicsHCCWidgets.reader.enhancementPanel import EnhancementPanel
from RadiomicsHCCWidgets.reader.extrahepaticPanel import ExtrahepaticPanel
from RadiomicsHCCWidgets.reader.imagesPanel import ImagesPanel
from RadiomicsHCCWidgets.reader.impressionPanel import ImpressionPanel
from RadiomicsHCCWidgets.reader.liverPanel import LiverPanel
from RadiomicsHCCWidgets.reader.mapPanel import MapPanel
from RadiomicsHCCWidgets.reader.measurePanel import MeasurePanel
from RadiomicsHCCWidgets.reader.modelPanel import ModelPanel
from RadiomicsHCCWidgets.reader.observationList import ObservationList
from RadiomicsHCCWidgets.reader.openPanel import OpenPanel
from RadiomicsHCCWidgets.reader.outlinePanel import OutlinePanel
from RadiomicsHCCWidgets.reader.patientPanel import PatientPanel
from RadiomicsHCCWidgets.reader.preparation import Preparation
from RadiomicsHCCWidgets.reader.priorPanel import PriorPanel
from RadiomicsHCCWidgets.reader.reportPanel import OtherFindingsPanel, ReportPanel
from RadiomicsHCCWidgets.reader.responsePanel import ResponsePanel
from RadiomicsHCCWidgets.reader.resultPanels import GuidelinesPanel, ResultPanel
from RadiomicsHCCWidgets.reader.scorePanel import FurtherFeaturesPanel, ScorePanel
from RadiomicsHCCWidgets.reader.stagingPanel import StagingPanel
from RadiomicsHCCWidgets.reader.tab import Tab
from RadiomicsHCCWidgets.reader.treatmentPanel import TreatmentPanel
from RadiomicsHCCWidgets.reader.worklistPanel import WorklistPanel
from RadiomicsHCCWidgets.scene import desktop, nodes
from RadiomicsHCCWidgets.scene.viewer import Viewer
from RadiomicsHCCWidgets.shared import controls, preferences
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session
from RadiomicsHCCWidgets.shared.statusBar import StatusBar

_PANEL_PIXELS = 440


class ReaderPanel:
    def __init__(self) -> None:
        self.widget, self.ui = controls.loadUi("Reader")
        self.status = StatusBar()
        session = self.session = Session(self.status)
        self.viewer = Viewer(session)
        self.observations = ObservationList(session, self.viewer, self.showTab)
        self.worklist = WorklistPanel(session, lambda: self.showTab("Read"))
        self._open = OpenPanel(session, lambda: self.showTab("Case"), self.worklist.offer)
        self.outline = OutlinePanel(session, self.viewer)
        self.liver = LiverPanel(session, self.viewer)
        self.model = ModelPanel(session)
        self.map = MapPanel(session, self.viewer)
        report = ReportPanel(session)
        self.tabs = {
            "Case": Tab([self._open, ImagesPanel(session)]),
            "Read": Tab(
                [
                    PatientPanel(session),
                    MeasurePanel(session, self.viewer),
                    ScorePanel(session, self.viewer),
                    PriorPanel(session, self.viewer),
                    FurtherFeaturesPanel(session, self.viewer),
                    GuidelinesPanel(session),
                    ComparePanel(session),
                    self.outline,
                    EnhancementPanel(session, self.viewer, self.outline.editor),
                ],
                footer=ResultPanel(session),
            ),
            "Course": Tab(
                [
                    TreatmentPanel(session),
                    ResponsePanel(session, self.viewer),
                    ExtrahepaticPanel(session),
                    StagingPanel(session),
                ]
            ),
            "Report": Tab(
                [OtherFindingsPanel(session), ImpressionPanel(session), report], footer=report.buttons, whenBlind=False
            ),
            "Research": Tab([self.liver, self.model, self.map], whenBlind=False),
        }
        self._panels: list[Panel] = [panel for tab in self.tabs.values() for panel in tab.panels]
        self.widget.layout().insertWidget(0, self.worklist.widget)
        self.ui.statusHolder.layout().addWidget(self.status.widget)
        self.ui.listHolder.layout().addWidget(self.observations.widget)
        for title, tab in self.tabs.items():
            self.ui.tabs.addTab(tab.widget, title)
        self._preparation = Preparation(session, self.viewer.bar.ui.preparationLabel)
        # Slicer makes its panel as wide as a module would like to be, and every pixel is taken from the views.
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Preferred)
        self.widget.minimumWidth = self.observations.widget.sizeHint.width()
        self._selection: object = None
        self._ownWidth, self._othersWidth = _PANEL_PIXELS, 0
        self._afterEntering = controls.singleShotTimer(self._takeOwnWidth)
        self.ui.tabs.connect("currentChanged(int)", self.status.guarded(self._onTabChanged))
        session.listeners += map(self.status.guarded, (self._refreshViews, self._refresh, self._preparation.refresh))
        scene = slicer.mrmlScene
        self._sceneObserver = nodes.observe(scene, scene.StartCloseEvent, session, session.close)
        self.status.guarded(self._refresh)()

    def showTab(self, title: str) -> None:
        self.ui.tabs.currentIndex = list(self.tabs).index(title)

    def enter(self) -> None:
        self.viewer.enter()
        self._afterEntering.start(0)  # until then, the panel keeps the least width of the module before
        if folder := preferences.setting(preferences.STUDY_TO_READ, ""):
            preferences.remember(preferences.STUDY_TO_READ, "")
            self.status.guarded(self.worklist.offer)(Path(folder))
        self.viewer.hanging.bringBack()
        self.session.notify()

    def leave(self) -> None:
        self._hidePanels()
        self.status.guarded(self.session.flush)()
        self.viewer.leave()
        self._afterEntering.stop()
        if self._othersWidth:
            self._ownWidth, self._othersWidth = desktop.resizePanel(self._othersWidth), 0

    def _takeOwnWidth(self) -> None:
        self._othersWidth = desktop.resizePanel(self._ownWidth)

    def close(self) -> None:
        self.worklist.leave()

    def cleanup(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._sceneObserver)
        self.status.guarded(self.session.close)()
        self.viewer.cleanup()
        self._open.firstLook.widget.deleteLater()
        self.session.shutDown()  # the emptied panel has asked for its list of cases again

    def _hidePanels(self) -> None:
        for panel in self._panels:
            panel.hide()

    def _onTabChanged(self, index: int) -> None:
        self._hidePanels()
        self.session.flush()
        self._refresh()

    def _refreshViews(self) -> None:
        if self.session.isOpen:
            self.viewer.refresh()
            return
        for panel in (self.observations, *self._panels):
            panel.forget()
        self.viewer.forget()

    def _refresh(self) -> None:
        session = self.session
        self.ui.listHolder.visible = session.isOpen
        if session.isOpen:
            case, read = session.opened.case, session.opened.annotations
            heading = controls.paragraph(
                f"{session.exam.label} · {read.reader}, round {read.round}", lead=case.patient_label
            )
            self.ui.caseLabel.text = heading + controls.paragraph(
                SYNTHETIC_NOTICE if case.synthetic else "", controls.ATTENTION
            )
            self.observations.refresh()
        else:
            self.ui.caseLabel.text = controls.paragraph(RESEARCH_USE)
            self.showTab("Case")
        if self._selection != (selection := (session.exam.id, session.number) if session.isOpen else None):
            self._selection = selection
            self.tabs["Read"].scrollToTop()  # The next observation begins with its size and major features.
        self.worklist.refresh()
        betweenCases = self.worklist.isActive and not session.isOpen
        self.ui.tabs.visible, self.ui.filler.visible = not betweenCases, betweenCases
        for index, (title, tab) in enumerate(self.tabs.items()):
            usable = session.isOpen and (tab.whenBlind or not session.blindRound)
            self.ui.tabs.setTabEnabled(index, usable or title == "Case")
        for panel in self.tabs["Case"].panels:
            panel.widget.visible = not self.worklist.isActive if panel is self._open else session.isOpen
        for panel in list(self.tabs.values())[self.ui.tabs.currentIndex].panels if session.isOpen else [self._open]:
            panel.refresh()
