"""How a module appears in Slicer's list."""

from typing import Any

import qt

from RadiomicsHCCLib.terms import RESEARCH_USE
from RadiomicsHCCWidgets.shared.resources import resourcePath


def describe(parent: Any, moduleName: str, title: str, helpText: str) -> None:
    parent.title = title
    parent.categories = ["Radiomics HCC"]
    parent.dependencies = ["Markups", "Segmentations", "Volumes"]
    parent.contributors = ["The RadiomicsHCC contributors"]
    parent.icon = qt.QIcon(resourcePath(f"Icons/{moduleName}.svg"))
    parent.helpText = f"{helpText} {RESEARCH_USE}"
    parent.acknowledgementText = (
        "LI-RADS is a registered mark of the American College of Radiology, which has not reviewed this software."
    )
