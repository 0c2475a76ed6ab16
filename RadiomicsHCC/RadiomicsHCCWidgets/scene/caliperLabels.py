"""Keeps each caliper's label within its view, clear of its neighbour's, and off the lesion where there is room."""

from typing import Any

import numpy as np
import slicer

from RadiomicsHCCWidgets.scene import nodes

_CHARACTER_WIDTH = 0.0105  # of the window's height, since Slicer sizes a markup's text by the screen


def fitCaliperLabels() -> None:
    window = slicer.util.mainWindow()
    character = _CHARACTER_WIDTH * window.height * window.devicePixelRatioF() if window else 0.0
    places: dict[Any, tuple[Any, np.ndarray]] = {}
    for line in slicer.util.getNodesByClass("vtkMRMLMarkupsLineNode"):
        display = line.GetDisplayNode()
        if nodes.isAdopted(line) and line.GetNumberOfDefinedControlPoints() == 2 and display.GetNumberOfViewNodeIDs():
            view = slicer.mrmlScene.GetNodeByID(display.GetNthViewNodeID(0))
            places[line] = view, _fit(line, view, character)
    # The whole and the viable caliper often end side by side. The lower one's label then hangs below its end.
    for index, (line, (view, (_, y, z))) in enumerate(places.items()):
        rises = [
            (at[1], -other) > (y, -index)
            for other, (its, at) in enumerate(places.values())
            if its is view and abs(at[2] - z) < 1 and abs(at[1] - y) < 2.5 * character
        ]
        text = line.GetDisplayNode().GetTextProperty()
        (text.SetVerticalJustificationToTop if any(rises) else text.SetVerticalJustificationToBottom)()
        text.SetLineOffset(character if any(rises) else 0.0)  # or it would cover its own line


def _fit(line: Any, view: Any, characterPixels: float) -> np.ndarray:
    """Put the label at one of the ends, and return that end in the view's pixels and slices."""
    label = line.GetNthControlPointLabel(0) or line.GetNthControlPointLabel(1)
    toPixels = np.linalg.inv(slicer.util.arrayFromVTKMatrix(view.GetXYToRAS()))
    ends = np.array([(toPixels @ [*line.GetNthControlPointPositionWorld(end), 1])[:3] for end in range(2)])
    across, needed = ends[:, 0], len(label) * characterPixels
    right = int(across[1] > across[0])
    runsRight = across[right] + needed <= view.GetDimensions()[0]
    labelled = right if runsRight or across[1 - right] < needed else 1 - right
    text = line.GetDisplayNode().GetTextProperty()
    (text.SetJustificationToLeft if runsRight else text.SetJustificationToRight)()
    line.SetNthControlPointLabel(labelled, label)
    line.SetNthControlPointLabel(1 - labelled, "")
    return ends[labelled]
