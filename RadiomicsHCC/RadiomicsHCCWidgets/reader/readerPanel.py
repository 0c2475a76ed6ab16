"""The HCC Reader's panel: the case's name, its observations, and a tab for each step."""

from pathlib import Path

import slicer

from RadiomicsHCCLib.reports.exam import SYNTHETIC_NOTICE
from RadiomicsHCCLib.terms import RESEARCH_USE
from RadiomicsHCCWidgets.reader.comparePanel import ComparePanel
from RadiomicsHCCWidgets.reader.imagesPanel import ImagesPanel
from RadiomicsHCCWidgets.reader.mapPanel import MapPanel
from RadiomicsHCCWidgets.reader.measurePanel import MeasurePanel
from RadiomicsHCCWidgets.reader.modelPanel import ModelPanel
from RadiomicsHCCWidgets.reader.observationList import ObservationList
from RadiomicsHCCWidgets.reader.openPanel import OpenPanel
from RadiomicsHCCWidgets.reader.reportPanel import ReportPanel
from RadiomicsHCCWidgets.reader.scorePanel import ScorePanel
from RadiomicsHCCWidgets.reader.worklistPanel import WorklistPanel
from RadiomicsHCCWidgets.scene import nodes
from RadiomicsHCCWidgets.scene.viewer import Viewer
from RadiomicsHCCWidgets.shared import controls, preferences
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session
from RadiomicsHCCWidgets.shared.statusBar import StatusBar

_NOT_WHEN_BLIND = ("Model", "Map", "Report")


class ReaderPanel:
    def __init__(self) -> None:
        self.widget, self.ui = controls.loadUi("Reader")
        self.status = StatusBar()
        session = self.session = Session(self.status)
        self.viewer = Viewer(session)
        self.observations = ObservationList(session, self.viewer, self.showTab)
        self._measure = MeasurePanel(session, self.viewer)
        self._map = MapPanel(session, self.viewer)
        self.worklist = WorklistPanel(session, lambda: self.showTab("Measure"))
        self.tabs: dict[str, Panel] = {
            "Open": OpenPanel(session, lambda: self.showTab("Images"), self.worklist.offer),
            "Images": ImagesPanel(session),
            "Measure": self._measure,
            "Compare": ComparePanel(session, self.viewer),
            "Score": ScorePanel(session),
            "Model": ModelPanel(session),
            "Map": self._map,
            "Report": ReportPanel(session),
        }
        self.widget.layout().insertWidget(0, self.worklist.widget)
        self.ui.statusHolder.layout().addWidget(self.status.widget)
        self.ui.listHolder.layout().addWidget(self.observations.widget)
        for title, panel in self.tabs.items():
            self.ui.tabs.addTab(panel.widget, title)
        self.ui.tabs.connect("currentChanged(int)", self.status.guarded(self._onTabChanged))
        session.listeners += [self.status.guarded(self._refreshViews), self.status.guarded(self._refresh)]
        scene = slicer.mrmlScene
        self._sceneObserver = nodes.observe(scene, scene.StartCloseEvent, session, session.close)
        self.status.guarded(self._refresh)()

    def showTab(self, title: str) -> None:
        self.ui.tabs.currentIndex = list(self.tabs).index(title)

    def enter(self) -> None:
        self.viewer.hanging.layout.entered = True
        if folder := preferences.setting(preferences.STUDY_TO_READ, ""):
            preferences.remember(preferences.STUDY_TO_READ, "")
            self.status.guarded(self.worklist.offer)(Path(folder))
        self.viewer.hanging.bringBack()
        self.session.notify()

    def leave(self) -> None:
        self._measure.leave()
        self.status.guarded(self.session.flush)()
        self.viewer.leave()

    def close(self) -> None:
        self.worklist.leave()

    def cleanup(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._sceneObserver)
        self.status.guarded(self.session.close)()
        self.session.shutDown()  # the emptied panel has asked for its list of cases again

    def _onTabChanged(self, index: int) -> None:
        self._measure.leave()
        self._map.hide()
        self.session.flush()
        self._refresh()

    def _refreshViews(self) -> None:
        if self.session.isOpen:
            self.viewer.refresh()
            return
        for panel in (self.observations, *self.tabs.values()):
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
            self.showTab("Open")
        self.worklist.refresh()
        betweenCases = self.worklist.isActive and not session.isOpen
        self.ui.tabs.visible, self.ui.filler.visible = not betweenCases, betweenCases
        usable = {
            title: session.isOpen and not (session.blindRound and title in _NOT_WHEN_BLIND) for title in self.tabs
        }
        usable["Open"] = not (session.isOpen and self.worklist.isActive)
        # Those that open go first, or Qt would pass through a tab that is closing.
        for title in sorted(usable, key=lambda title: not usable[title]):
            self.ui.tabs.setTabEnabled(list(self.tabs).index(title), usable[title])
        list(self.tabs.values())[self.ui.tabs.currentIndex].refresh()
