"""The hanging layout: an exam's phases side by side, its prior beneath, all linked."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import slicer
import vtk

from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case.hanging import acquired_plane
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.scene.caseScene import OWNER, CaseScene
from RadiomicsHCCWidgets.scene.nodes import flipLpsRas, observe
from RadiomicsHCCWidgets.scene.ownLayout import OwnLayout, crosshair
from RadiomicsHCCWidgets.scene.ownView import OwnView
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.session import Session

_FIRST_LAYOUT_ID = 73100  # Slicer's own are below 100
_VIEW_GROUP = 731
_ROWS = (("HCCExam", "#E8A33D"), ("HCCPrior", "#7FA8C9"))
_FOLLOWS_WITHIN = np.cos(np.radians(45))


def _description(counts: Sequence[int]) -> str:
    view = (
        '<item><view class="vtkMRMLSliceNode" singletontag="{0}{2}">'
        '<property name="orientation" action="default">Axial</property>'
        '<property name="viewcolor" action="default">{1}</property></view></item>'
    )
    rows = (
        "".join(view.format(*row, column) for column in range(count)) for row, count in zip(_ROWS, counts, strict=True)
    )
    items = "".join(f'<item><layout type="horizontal">{views}</layout></item>' for views in rows if views)
    return f'<layout type="vertical">{items}</layout>'


class Hanging:
    def __init__(self, session: Session, scene: CaseScene, onViewsChanged: Callable[[], object]) -> None:
        self._session, self._scene, self._onViewsChanged = session, scene, onViewsChanged
        self._shown: dict[str, str] = {}  # image by view
        self._counts: list[int] = []  # of views in each row
        self._unfilled: list[str] = []
        self._observed: list[tuple[Any, int]] = []
        self.layout = OwnLayout(withCrosshair=True)
        self._loader = controls.singleShotTimer(session.status.guarded(self._fillNextView))

    @property
    def loading(self) -> bool:
        return bool(self._unfilled)

    def show(self, rows: Sequence[Sequence[str]]) -> None:
        """`rows` are the images of the exam and of its prior."""
        wanted = {
            f"{tag}{column}": image
            for (tag, _), row in zip(_ROWS, rows, strict=True)
            for column, image in enumerate(row)
        }
        if wanted != self._shown:
            self._counts = [len(row) for row in rows]
            if not self.bringBack():
                return
            self._link(wanted)
            self._loader.start(0)
        # A script may have deleted a volume, whereupon Slicer puts another into its view.
        if not self._unfilled and self._scene.hasLostVolumes():
            self._unfilled = [view for view, image in self._shown.items() if self._imageIn(view) != image]
            self._loader.start(0)
        self._label()

    def bringBack(self) -> bool:
        """Show the layout, which the reader may have left for one of Slicer's own. False if there is none to show."""
        if self._unfilled:  # The reader may have left the module while the images were loading.
            self._loader.start(0)
        return bool(self._counts) and self.layout.show(
            _FIRST_LAYOUT_ID + 10 * self._counts[0] + self._counts[1], _description(self._counts)
        )

    def viewsShowing(self, imageId: str) -> list[str]:
        """Return the IDs of the views that show the image now. The reader may have put another into a view."""
        return [self._slice(view).GetID() for view in self._shown if self._imageIn(view) == imageId]

    def examComposites(self) -> list[Any]:
        return [self.layout.views[view].composite for view in self._shown if view.startswith(_ROWS[0][0])]

    def goTo(self, point: Point, widthMm: float | None) -> None:
        """Bring every view to the point's slice; with a width, also centre and zoom them."""
        for view in self._shown:
            node = self._slice(view)
            if widthMm is None:
                node.JumpSliceByOffsetting(*flipLpsRas(point))
                continue
            width, height, _ = node.GetDimensions()
            perPixel = widthMm / max(min(width, height), 1)
            node.SetXYZOrigin(0, 0, 0)
            node.SetFieldOfView(perPixel * width, perPixel * height, node.GetFieldOfView()[2])
            node.JumpSliceByCentering(*flipLpsRas(point))
        if self._shown:
            crosshair().SetCrosshairRAS(flipLpsRas(point))

    def clear(self) -> None:
        self._loader.stop()
        for view in self._shown:
            self._slice(view).SetLayoutLabel("")
        self._release()
        self.layout.giveBack()
        self._counts = []

    def _link(self, images: dict[str, str]) -> None:
        self._release()
        for tag in images:
            view = self.layout.views[tag] = OwnView(tag, OWNER, self._session, self._onChanged)
            view.slice.SetViewGroup(_VIEW_GROUP)
            view.composite.SetLinkedControl(True)
            view.composite.SetHotLinkedControl(True)
            # Linked views share position and zoom, but each keeps its own phase.
            view.composite.SetInteractionFlagsModifier(0)
            follow = partial(self._follow, view.slice)
            self._observed.append(
                (view.slice, observe(view.slice, vtk.vtkCommand.ModifiedEvent, self._session, follow))
            )
        self._shown, self._unfilled = images, list(images)

    def _release(self) -> None:
        for node, tag in self._observed:
            node.RemoveObserver(tag)
        self._shown, self._unfilled, self._observed = {}, [], []
        self.layout.releaseViews()

    def _fillNextView(self) -> None:
        """Load one image into its view. Slicer answers the user between two of them."""
        if not self._unfilled or not self.layout.entered:
            return
        tag = self._unfilled.pop(0)
        self._loader.start(0)
        view, imageId = self.layout.views[tag], self._shown[tag]
        view.show(self._scene.volume(imageId))
        view.turnTo(acquired_plane(self._session.opened, imageId))

    def _follow(self, leader: Any) -> None:
        """Move the other views with the leader. Slicer links only parallel views, which two exams seldom are."""
        if not leader.GetInteracting():
            return
        lead = slicer.util.arrayFromVTKMatrix(leader.GetSliceToRAS())
        for node in (self._slice(view) for view in self._shown):
            own = slicer.util.arrayFromVTKMatrix(node.GetSliceToRAS())
            if abs(own[:3, 2] @ lead[:3, 2]) > _FOLLOWS_WITHIN and not np.allclose(own[:3, :3], lead[:3, :3]):
                node.SetXYZOrigin(*leader.GetXYZOrigin())
                node.JumpSliceByCentering(*lead[:3, 3])

    def _onChanged(self) -> None:
        if self._shown:
            self._label()
            self._onViewsChanged()

    def _label(self) -> None:
        """The label names the view in Slicer's menus and Data Probe. The corner has the phase and date in full."""
        case = self._session.opened.case
        for view in self._shown:
            label = corner = ""
            if imageId := self._imageIn(view):
                exam, label = case.exam_of(imageId), self._scene.volume(imageId).GetName()
                corner = f"{exam.phase_of(case.image(imageId)).label}\n{exam.date or 'no date'}"
            self._slice(view).SetLayoutLabel(label)
            desktop.writeInCorner(view, corner)

    def _imageIn(self, view: str) -> str | None:
        return self._scene.imageOf(self.layout.views[view].volumeId)

    def _slice(self, view: str) -> Any:
        return self.layout.views[view].slice
