"""The Slicer module "HCC Reader": one patient, from images to report."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleTest

from RadiomicsHCCWidgets.shared.description import describe
from RadiomicsHCCWidgets.shared.panelWidget import PanelWidget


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


class RadiomicsHCCWidget(PanelWidget):
    def makePanel(self) -> Any:
        from RadiomicsHCCWidgets.reader.readerPanel import ReaderPanel

        return ReaderPanel()


class RadiomicsHCCTest(ScriptedLoadableModuleTest):
    def test_sample(self) -> None:
        from RadiomicsHCCWidgets.selfTest import driver, reader

        driver.selfTest("RadiomicsHCC", reader.readTheSample)
