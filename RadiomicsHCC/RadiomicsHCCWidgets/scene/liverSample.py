"""The ball of liver that the enhancement plot samples: shown in the exam's views, and moved by dragging or a click."""

from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.reports.charts import LIVER_COLOUR
from RadiomicsHCCLib.segmentation.regions.liver_sample import SAMPLE_RADIUS_MM
from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case import enhancing
from RadiomicsHCCWidgets.scene import nodes
from RadiomicsHCCWidgets.scene.placement import Placement, newMarkup
from RadiomicsHCCWidgets.scene.viewer import Viewer
from RadiomicsHCCWidgets.shared.session import Session


def _newBall() -> Any:
    ball = newMarkup("vtkMRMLMarkupsFiducialNode", "Liver sample")
    ball.SetMaximumNumberOfControlPoints(1)
    display, colour = ball.GetDisplayNode(), [value / 255 for value in LIVER_COLOUR]
    display.SetSelectedColor(*colour)
    display.SetGlyphType(display.Circle2D)
    display.SetPointLabelsVisibility(False)
    display.SetOpacity(0.45)  # The reader must see what it covers.
    display.SetUseGlyphScale(False)
    display.SetGlyphSize(2 * SAMPLE_RADIUS_MM)
    return ball


class LiverSample:
    def __init__(self, session: Session, viewer: Viewer) -> None:
        self._session, self._viewer = session, viewer
        self._placement = Placement(session, self._onPlaced)
        self._ball: Any = None
        self._dragging = False

    def show(self, centre: Point | None) -> None:
        """`centre` lies on the exam's reference image."""
        if self._dragging:
            return
        if centre is None or not self._viewer.hanging.layout.entered:
            nodes.remove(self._ball)
            return
        if not nodes.isPresent(self._ball):
            self._ball = ball = _newBall()
            ball.AddControlPoint(0.0, 0.0, 0.0)
            ball.SetFixedNumberOfControlPoints(True)
            nodes.observe(
                ball, ball.PointStartInteractionEvent, self._session, lambda: setattr(self, "_dragging", True)
            )
            nodes.observe(ball, ball.PointEndInteractionEvent, self._session, self._onDragged)
            nodes.observe(ball, ball.PointPositionUndefinedEvent, self._session, self._session.notify)
        exam = self._session.exam
        self._ball.SetNthControlPointPosition(0, *nodes.flipLpsRas(centre))
        self._viewer.scene.placeWith(exam.reference_image.id, self._ball)
        views = [view for image in exam.images for view in self._viewer.hanging.viewsShowing(image.id)]
        nodes.showOnlyIn(self._ball.GetDisplayNode(), views)

    def hide(self) -> None:
        self._dragging = False
        nodes.remove(self._placement.stop())
        self.show(None)

    def place(self) -> None:
        self._viewer.tool.cancel()
        nodes.remove(self._placement.stop())
        self._placement.start(_newBall(), "Click plain liver, clear of vessels. Right-click to stop.")

    def _onPlaced(self) -> None:
        ball, scene = self._placement.stop(), self._viewer.scene
        placed = ball.GetNumberOfDefinedControlPoints() > 0
        imageId = scene.imageOf(ball.GetNthControlPointAssociatedNodeID(0)) if placed else None
        world = tuple(ball.GetNthControlPointPositionWorld(0)) if placed else None
        nodes.remove(ball)
        if not placed:
            return
        if imageId is None or self._session.opened.case.exam_of(imageId).id != self._session.exam.id:
            raise InputError(f"Click the liver on an image of the {self._session.exam.label}.")
        self._move(imageId, scene.pointOnImage(imageId, world))

    def _onDragged(self) -> None:
        self._dragging = False
        self._move(self._session.exam.reference_image.id, nodes.flipLpsRas(self._ball.GetNthControlPointPosition(0)))

    def _move(self, imageId: str, centre: Point) -> None:
        self._session.change(enhancing.move_liver_sample, self._session.observation.number, imageId, centre)
