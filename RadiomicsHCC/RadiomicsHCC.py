"""The Slicer module "HCC Reader": one patient, from images to report."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

from RadiomicsHCCWidgets.description import describe


class RadiomicsHCC(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        describe(
            parent,
            "RadiomicsHCC",
            "HCC Reader",
            "Read a liver CT or MRI: measure and outline lesions, compare with a prior, score LI-RADS, EASL and other "
            "guidelines, run a radiomics model, and get a report. Work through the tabs from left to right; every "
            "change is saved at once.",
        )


class RadiomicsHCCWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Imported here, so that Slicer starts no slower for those who never open the module.
        from RadiomicsHCCWidgets.readerPanel import ReaderPanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = ReaderPanel()
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.panel.enter()

    def exit(self) -> None:
        self.panel.leave()

    def cleanup(self) -> None:
        self.panel.cleanup()
