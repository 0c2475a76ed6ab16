"""The Slicer module "HCC Study": a cohort, and its readers against models."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

from RadiomicsHCCWidgets.description import describe


class RadiomicsHCCStudy(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        describe(
            parent,
            "RadiomicsHCCStudy",
            "HCC Study",
            "Build a cohort under pseudonyms, have it read blind in the HCC Reader, train models, and compare readers, "
            "guidelines and models. Work through the tabs from left to right.",
        )


class RadiomicsHCCStudyWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from RadiomicsHCCWidgets.study.studyPanel import StudyPanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = StudyPanel()
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.panel.reload()

    def cleanup(self) -> None:
        self.panel.session.shutDown()
