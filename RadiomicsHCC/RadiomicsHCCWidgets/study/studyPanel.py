"""The HCC Study module's panel: a tab for each step."""

from RadiomicsHCCLib.terms import RESEARCH_USE
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.study.cohortTab import CohortTab
from RadiomicsHCCWidgets.study.compareTab import CompareTab
from RadiomicsHCCWidgets.study.phasesTab import PhasesTab
from RadiomicsHCCWidgets.study.readsTab import ReadsTab
from RadiomicsHCCWidgets.study.setupTab import SetupTab
from RadiomicsHCCWidgets.study.studySession import StudySession, StudyTab
from RadiomicsHCCWidgets.study.trainTab import TrainTab

_SYNTHETIC = "Synthetic data: these are computer-made phantoms, not patients."


class StudyPanel:
    def __init__(self) -> None:
        self.widget, self.ui = controls.loadUi("Study")
        session = self.session = StudySession()
        self.tabs: dict[str, StudyTab] = {
            "Study": SetupTab(session, lambda: self.showTab("Cohort")),
            "Cohort": CohortTab(session),
            "Phases": PhasesTab(session),
            "Reads": ReadsTab(session),
            "Train": TrainTab(session),
            "Compare": CompareTab(session),
        }
        self.ui.statusHolder.layout().addWidget(session.status.widget)
        for title, tab in self.tabs.items():
            self.ui.tabs.addTab(tab.widget, title)
        self.reload = session.status.guarded(session.reload)
        self.ui.tabs.connect("currentChanged(int)", lambda index: self.reload())
        session.listeners.append(session.status.guarded(self._refresh))
        self._refresh()

    def showTab(self, title: str) -> None:
        self.ui.tabs.currentIndex = list(self.tabs).index(title)

    def enter(self) -> None:
        self.reload()

    def leave(self) -> None:
        """Do nothing: the study's jobs keep running while another module is shown."""

    def close(self) -> None:
        self.showTab("Study")
        self.session.close()

    def cleanup(self) -> None:
        self.session.shutDown()

    def _refresh(self) -> None:
        session = self.session
        heading = controls.paragraph(f"Study: {session.study.folder.name}" if session.isOpen else RESEARCH_USE)
        notice = _SYNTHETIC if session.isSynthetic else ""
        self.ui.studyLabel.text = heading + controls.paragraph(notice, controls.ATTENTION)
        for index in range(1, len(self.tabs)):
            self.ui.tabs.setTabEnabled(index, session.isOpen)
        list(self.tabs.values())[self.ui.tabs.currentIndex].refresh()
