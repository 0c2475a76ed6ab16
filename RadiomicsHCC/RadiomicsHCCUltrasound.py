"""The Slicer module "HCC Ultrasound": from raw RF to a model's score."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

from RadiomicsHCCWidgets.description import describe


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


class RadiomicsHCCUltrasoundWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        from RadiomicsHCCWidgets.ultrasound.ultrasoundPanel import UltrasoundPanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = UltrasoundPanel()
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.panel.scene.bringBack()

    def exit(self) -> None:
        self.panel.scene.stopPlacing()

    def cleanup(self) -> None:
        self.panel.cleanup()
