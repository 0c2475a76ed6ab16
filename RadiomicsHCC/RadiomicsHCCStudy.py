"""The Slicer module "HCC Study": a cohort, and its readers against models."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from RadiomicsHCCWidgets.shared.description import describe
from RadiomicsHCCWidgets.shared.panelWidget import PanelWidget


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


class RadiomicsHCCStudyWidget(PanelWidget):
    def makePanel(self) -> Any:
        from RadiomicsHCCWidgets.study.studyPanel import StudyPanel

        return StudyPanel()


class RadiomicsHCCStudyTest(ScriptedLoadableModuleTest):
    def test_sample(self) -> None:
        from RadiomicsHCCWidgets.selfTest import driver, study

        driver.selfTest("RadiomicsHCCStudy", study.runTheSample)
