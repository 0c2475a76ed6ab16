"""The Slicer module "HCC Ultrasound": from raw RF to a model's score."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from RadiomicsHCCWidgets.shared.description import describe
from RadiomicsHCCWidgets.shared.panelWidget import PanelWidget


class RadiomicsHCCUltrasound(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        describe(
            parent,
            "RadiomicsHCCUltrasound",
            "HCC Ultrasound",
            "Open raw ultrasound (RF), see its B-mode picture and its DEA, SDSD and OND maps, mark a lesion, and save "
            "its features or run a model on it.",
        )


class RadiomicsHCCUltrasoundWidget(PanelWidget):
    def makePanel(self) -> Any:
        from RadiomicsHCCWidgets.ultrasound.ultrasoundPanel import UltrasoundPanel

        return UltrasoundPanel()


class RadiomicsHCCUltrasoundTest(ScriptedLoadableModuleTest):
    def test_sample(self) -> None:
        from RadiomicsHCCWidgets.selfTest import driver, ultrasound

        driver.selfTest("RadiomicsHCCUltrasound", ultrasound.mapTheSample)
