"""A volume in colour over the slice views."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import slicer

from RadiomicsHCCLib.reports.heat_pictures import colours
from RadiomicsHCCWidgets.scene import nodes

_COLOURS = 256


def heatColours() -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLColorTableNode", "HCC heat")
    node.SetTypeToUser()
    node.SetNumberOfColors(_COLOURS)
    node.GetLookupTable().SetTableRange(0, _COLOURS - 1)
    for index, colour in enumerate((colours(np.linspace(0, 1, _COLOURS)) / 255).tolist()):
        node.SetColor(index, str(index), *colour, 1.0)
    node.SetSaveWithScene(False)
    node.SetHideFromEditors(True)
    return node


class HeatOverlay:
    def __init__(self, owner: str) -> None:
        self._owner = owner
        self.volume: Any = None
        self._colours: Any = None

    def take(self, volume: Any) -> None:
        """Make the volume the overlay. It leaves the scene when the overlay is cleared."""
        self.clear()
        self.volume, self._colours = nodes.adopt(volume, self._owner), heatColours()
        volume.GetDisplayNode().SetAndObserveColorNodeID(self._colours.GetID())

    @property
    def isLoaded(self) -> bool:
        return nodes.isPresent(self.volume)

    def show(self, composites: Iterable[Any], window: tuple[float, float], lowest: float, opacity: float) -> None:
        """What lies below `lowest` is clear."""
        display = self.volume.GetDisplayNode()
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(*window)
        display.SetAutoThreshold(False)
        display.SetThreshold(lowest, float(np.finfo(np.float32).max))
        display.SetApplyThreshold(True)
        for composite in composites:
            composite.SetForegroundVolumeID(self.volume.GetID())
            composite.SetForegroundOpacity(opacity)

    def clear(self) -> None:
        nodes.remove(self.volume)
        if nodes.isPresent(self._colours):
            slicer.mrmlScene.RemoveNode(self._colours)
        self.volume = self._colours = None
