"""Keeps the Reader's views on one place, at one scale in millimetres per pixel."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import slicer
import vtk

from RadiomicsHCCLib.imaging.framing import Framing
from RadiomicsHCCLib.terms import Point
from RadiomicsHCCWidgets.scene.nodes import flipLpsRas, observe
from RadiomicsHCCWidgets.scene.ownLayout import layoutNode
from RadiomicsHCCWidgets.scene.ownView import OwnView
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.session import Session

_VIEW_GROUP = 731
_SAME_SLICE_MM = 0.2
_FOLLOWS_WITHIN = np.cos(np.radians(45))


def poseOf(node: Any) -> np.ndarray:
    return slicer.util.arrayFromVTKMatrix(node.GetSliceToRAS())


def centreOf(node: Any) -> Point:
    """The point in the middle of a view, in LPS."""
    return flipLpsRas((poseOf(node) @ [*node.GetXYZOrigin(), 1]).tolist())


class LinkedViews:
    """Slicer's own link joins only parallel views, which two exams seldom are, and shares the width, not the scale."""

    def __init__(self, session: Session, onMoved: Callable[[], object], onResized: Callable[[], object]) -> None:
        self._session, self._onMoved, self._onResized = session, onMoved, onResized
        self.sizeMm: Point = (380.0, 380.0, 380.0)  # of the box that every view has room for
        self.framed: Framing | None = None  # the last that the views were set to
        self.isAway = False  # Other modules turn and zoom all views, hidden ones too.
        self.nodes: list[Any] = []  # those that show a series
        self._dimensions: dict[Any, tuple[int, ...]] = {}
        self._observers: list[tuple[Any, int]] = []
        self._centre: Point = (0.0, 0.0, 0.0)
        self._mmPerPixel, self._busy = 1.0, False
        self.rescaler = controls.singleShotTimer(session.status.guarded(self._rescale))

    @property
    def centre(self) -> Point:
        return centreOf(self.nodes[0]) if self.nodes else self._centre

    def isAt(self, point: Point) -> bool:
        """Whether every view's plane passes through the point."""
        away = (np.subtract(flipLpsRas(point), pose[:3, 3]) @ pose[:3, 2] for pose in map(poseOf, self.nodes))
        return all(abs(mm) < _SAME_SLICE_MM for mm in away)

    def watch(self, view: OwnView) -> None:
        view.slice.SetViewGroup(_VIEW_GROUP)
        # Linked, a view says when the reader moves it. Without the flags, Slicer passes nothing on itself.
        view.composite.SetLinkedControl(True)
        view.composite.SetHotLinkedControl(True)
        for node in (view.slice, view.composite):
            node.SetInteractionFlagsModifier(0)
        handler = partial(self._onModified, view.slice)
        self._observers.append((view.slice, observe(view.slice, vtk.vtkCommand.ModifiedEvent, self._session, handler)))

    def release(self) -> None:
        self.dropAll()
        self.rescaler.stop()
        for node, tag in self._observers:
            node.RemoveObserver(tag)
        self._observers, self._dimensions = [], {}

    def dropAll(self) -> None:
        """Note the place, before the views are given other series."""
        self._centre, self.nodes = self.centre, []

    def join(self, view: OwnView, plane: str) -> None:
        """Turn the view to its volume's slices that lie nearest to the plane, and bring it to the others' place."""
        centre = self.centre
        with self.moving():
            view.turnTo(plane)
            self._centreOn(view.slice, centre)
            if view.slice not in self.nodes:
                self.nodes.append(view.slice)

    def frame(self, framing: Framing) -> None:
        self.framed, self._centre, self.sizeMm = framing, framing.centre, framing.size_mm
        with self.moving():
            for node in self.nodes:
                self._centreOn(node, framing.centre)

    def scrollTo(self, point: Point) -> None:
        if not self.nodes:
            self._centre = point
        with self.moving():
            for node in self.nodes:
                node.JumpSliceByOffsetting(*flipLpsRas(point))

    def scrollBy(self, leader: Any, by: Point) -> None:
        with self.moving():
            leader.JumpSliceByOffsetting(*flipLpsRas(np.add(centreOf(leader), by)))
            self._follow(leader)

    @contextmanager
    def moving(self) -> Iterator[None]:
        """What is done to the views within is not taken for the reader's doing, and they end at one scale."""
        before, self._busy = self._busy, True
        try:
            yield
            self._scale()
        finally:
            self._busy = before
        self._onMoved()

    def _centreOn(self, node: Any, point: Point) -> None:
        if not np.allclose(centreOf(node), point, rtol=0, atol=1e-6):
            node.SetXYZOrigin(0, 0, 0)
            node.JumpSliceByCentering(*flipLpsRas(point))

    def _inSight(self) -> Sequence[Any]:
        return [node for node in self.nodes if layoutNode().IsMaximizedViewNode(node)] or self.nodes

    def _scale(self) -> None:
        if not self.nodes or self.isAway:
            return
        self._mmPerPixel = max(
            self.sizeMm[int(np.abs(poseOf(node)[:3, side]).argmax())] / max(node.GetDimensions()[side], 1)
            for node in self._inSight()
            for side in range(2)
        )
        for node in self.nodes:
            width, height, _ = self._dimensions[node] = node.GetDimensions()
            node.SetFieldOfView(self._mmPerPixel * width, self._mmPerPixel * height, node.GetFieldOfView()[2])

    def _onModified(self, leader: Any) -> None:
        if self._busy or self.isAway or leader not in self.nodes:
            return
        if leader.GetDimensions() != self._dimensions.get(leader):
            # Slicer reports it from within UpdateMatrices, where a new field of view would be stored but not drawn.
            self.rescaler.start(0)
            return
        with self.moving():
            zoom = leader.GetFieldOfView()[1] / leader.GetDimensions()[1] / self._mmPerPixel
            self.sizeMm = (zoom * self.sizeMm[0], zoom * self.sizeMm[1], zoom * self.sizeMm[2])
            if leader.GetInteracting():
                self._follow(leader)

    def _rescale(self) -> None:
        with self.moving():
            self._onResized()

    def _follow(self, leader: Any) -> None:
        normal, centre = poseOf(leader)[:3, 2], centreOf(leader)
        for node in self.nodes:
            if node is not leader and abs(poseOf(node)[:3, 2] @ normal) > _FOLLOWS_WITHIN:
                self._centreOn(node, centre)
