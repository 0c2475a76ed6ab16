"""The Slicer module "HCC Reader": one patient, from images to report."""

import sys
from pathlib import Path
from typing import Any

import qt
from slicer.ScriptedLoadableModule import ScriptedLoadableModule, ScriptedLoadableModuleWidget

# Installed, the library lies beside this file. In a checkout it lies one folder up, which Slicer leaves off the path.
_CHECKOUT = Path(__file__).resolve().parents[1]
if (_CHECKOUT / "RadiomicsHCCLib").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.insert(0, str(_CHECKOUT))


class RadiomicsHCC(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        from RadiomicsHCCWidgets.resources import resourcePath

        ScriptedLoadableModule.__init__(self, parent)
        parent.title = "HCC Reader"
        parent.categories = ["Radiomics HCC"]
        parent.dependencies = ["Markups", "Segmentations", "Volumes"]
        parent.contributors = ["The RadiomicsHCC contributors"]
        parent.icon = qt.QIcon(resourcePath("Icons/RadiomicsHCC.svg"))
        parent.helpText = (
            "Read a liver CT or MRI: measure and outline lesions, compare with a prior, score LI-RADS, EASL and other "
            "guidelines, run a radiomics model, and get a report. Work through the tabs from left to right; every "
            "change is saved at once. For research use only. Not a medical device."
        )
        parent.acknowledgementText = (
            "LI-RADS is a registered mark of the American College of Radiology, which has not reviewed this software."
        )


class RadiomicsHCCWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Imported here, so that Slicer starts no slower for those who never open the module.
        from RadiomicsHCCWidgets.readerPanel import ReaderPanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = ReaderPanel()
        self.layout.addWidget(self.panel.widget)

    def enter(self) -> None:
        self.panel.viewer.hanging.bringBack()

    def exit(self) -> None:
        self.panel.leave()

    def cleanup(self) -> None:
        self.panel.cleanup()
