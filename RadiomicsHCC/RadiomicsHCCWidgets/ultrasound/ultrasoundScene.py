"""The scan-converted picture in a view of its own, with its overlay and the reader's region."""

from contextlib import suppress
from functools import partial
from typing import Any

import SimpleITK as sitk
import slicer

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.ultrasound.scan_conversion import outline_through
from RadiomicsHCCLib.workflows.ultrasound.scans import OUTSIDE, View
from RadiomicsHCCWidgets.scene import nodes
from RadiomicsHCCWidgets.scene.heatOverlay import HeatOverlay
from RadiomicsHCCWidgets.scene.nodes import flipLpsRas
from RadiomicsHCCWidgets.scene.ownLayout import OwnLayout
from RadiomicsHCCWidgets.scene.ownView import OwnView
from RadiomicsHCCWidgets.scene.placement import Placement, newMarkup
from RadiomicsHCCWidgets.shared.workbench import Workbench

_LAYOUT_ID, _VIEW_GROUP, VIEW = 73200, 732, "HCCUltrasound"
_OWNER = "ultrasound"
_LAYOUT = (
    f'<layout type="vertical"><item><view class="vtkMRMLSliceNode" singletontag="{VIEW}">'
    '<property name="orientation" action="default">Axial</property>'
    '<property name="viewlabel" action="default">B-mode</property>'
    '<property name="viewcolor" action="default">#6EB04B</property></view></item></layout>'
)
_FOUR_POINTS, _CURVE = "vtkMRMLMarkupsFiducialNode", "vtkMRMLMarkupsClosedCurveNode"


def _volume(picture: sitk.Image, name: str) -> Any:
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", name)
    node.SetIJKToRASDirections(-1, 0, 0, 0, -1, 0, 0, 0, 1)
    node.SetSpacing(picture.GetSpacing())
    node.SetOrigin(flipLpsRas(picture.GetOrigin()))
    slicer.util.updateVolumeFromArray(node, sitk.GetArrayFromImage(picture))
    node.CreateDefaultDisplayNodes()
    return nodes.adopt(node, _OWNER)


class UltrasoundScene:
    def __init__(self, session: Workbench) -> None:
        self._session, self._overlay = session, HeatOverlay(_OWNER)
        self._placement = Placement(session, self.stopPlacing)
        self._picture: Any = None
        self._region: Any = None
        self._outline: Any = None
        self._dragging = False
        self._shown: object = None  # the overlay's picture
        self.layout = OwnLayout()

    def show(self, view: View) -> None:
        self.hide()
        self._picture = _volume(view.b_mode, "B-mode")
        display = self._picture.GetDisplayNode()
        display.SetAutoWindowLevel(False)
        display.SetWindowLevelMinMax(*self._picture.GetImageData().GetScalarRange())
        self.bringBack()

    def bringBack(self) -> bool:
        if not nodes.isPresent(self._picture) or not self.layout.show(_LAYOUT_ID, _LAYOUT):
            return False
        if VIEW not in self.layout.views:
            self.layout.views[VIEW] = OwnView(VIEW, _OWNER, self._session)
        if (view := self.layout.views[VIEW]).volumeId != self._picture.GetID():
            self._slice.SetViewGroup(_VIEW_GROUP)
            view.show(self._picture)
            view.turnTo("Axial")
            slicer.app.applicationLogic().GetSliceLogic(self._slice).FitSliceToAll()
        return True

    def showOverlay(self, view: View, name: str | None, opacity: float) -> None:
        if name is None or self._composite is None:
            self._overlay.clear()
            return
        overlay = view.overlays[name]
        if overlay is not self._shown or not self._overlay.isLoaded:
            self._overlay.take(_volume(overlay.picture, name.upper()))
            self._overlay.volume.GetDisplayNode().SetInterpolate(False)  # or the edge would blend with OUTSIDE
            self._shown = overlay
        self._overlay.show([self._composite], (overlay.low, overlay.high), OUTSIDE / 2, opacity)

    def placeFourPoints(self) -> None:
        self._place(_FOUR_POINTS, "Click the lesion's top, bottom, left and right edge. Right-click to stop.")

    def draw(self) -> None:
        self._place(_CURVE, "Click along the lesion's edge. Right-click to close the outline.")

    def stopPlacing(self) -> None:
        if self._placement.stop() is not None:
            self._session.notify()

    @property
    def points(self) -> tuple[tuple[float, float], ...]:
        """The region's points in the picture, in mm. There are none until the region is complete."""
        region = self._region
        if self._placement.node is not None or not nodes.isPresent(region):
            return ()
        count = region.GetNumberOfDefinedControlPoints()
        if region.GetClassName() == _FOUR_POINTS:
            places = [region.GetNthControlPointPositionWorld(index) for index in range(4)] if count == 4 else []
        else:
            places = slicer.util.arrayFromMarkupsCurvePoints(region, True).tolist() if count > 2 else []
        return tuple((x, y) for x, y, _ in map(flipLpsRas, places))

    def showOutline(self) -> None:
        """Draw the outline that the four points stand for."""
        self._hideOutline()
        if len(points := self.points) == 4:
            with suppress(InputError):  # the panel says what is wrong with them
                outline = outline_through(points)[::4]
                self._outline = self._markup(_CURVE, "Region's outline")
                self._outline.SetLocked(True)
                self._outline.GetDisplayNode().SetGlyphScale(0.6)
                self._outline.GetDisplayNode().SetLineThickness(0.6)
                for x, y in outline.tolist():
                    self._outline.AddControlPoint(*flipLpsRas((x, y, 0.0)))

    def _hideOutline(self) -> None:
        nodes.remove(self._outline)
        self._outline = None

    def clearRegion(self) -> None:
        self._placement.stop()
        self._hideOutline()
        region, self._region, self._dragging = self._region, None, False
        nodes.remove(region)

    def clear(self) -> None:
        self.clearRegion()
        self.hide()

    def _place(self, className: str, prompt: str) -> None:
        self.clearRegion()
        if not self.bringBack():
            return
        region = self._region = self._markup(className, "Region")
        for event in (region.PointPositionDefinedEvent, region.PointModifiedEvent, region.PointRemovedEvent):
            nodes.observe(region, event, self._session, self._onRegionChanged)
        nodes.observe(region, region.PointStartInteractionEvent, self._session, partial(self._onDrag, True))
        nodes.observe(region, region.PointEndInteractionEvent, self._session, partial(self._onDrag, False))
        self._placement.start(region, prompt, persistent=True)

    def _markup(self, className: str, name: str) -> Any:
        markup = newMarkup(className, name)
        display = markup.GetDisplayNode()
        display.SetSelectedColor(0.25, 0.88, 1.0)  # apart from the overlay's colours
        display.SetGlyphScale(2.0)
        display.SetPointLabelsVisibility(False)
        display.SetPropertiesLabelVisibility(False)
        display.SetViewNodeIDs([self._slice.GetID()])
        return markup

    def _onDrag(self, started: bool) -> None:
        self._dragging = started
        self._onRegionChanged()

    def _onRegionChanged(self) -> None:
        placed = self._placement.node
        if placed is None and self._dragging:  # the region is measured where it comes to rest
            self.showOutline()
        elif placed is None:
            self._session.notify()
        elif placed.GetClassName() == _FOUR_POINTS and placed.GetNumberOfDefinedControlPoints() == 4:
            self._placement.end()

    def hide(self) -> None:
        self._overlay.clear()
        self.layout.releaseViews()
        nodes.remove(self._picture)
        self._picture = None

    @property
    def _slice(self) -> Any:
        return slicer.mrmlScene.GetSingletonNode(VIEW, "vtkMRMLSliceNode")

    @property
    def _composite(self) -> Any:
        return slicer.mrmlScene.GetSingletonNode(VIEW, "vtkMRMLSliceCompositeNode")
