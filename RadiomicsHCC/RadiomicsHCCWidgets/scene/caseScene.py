"""The MRML nodes that show the open case. The case's folder is the truth; these are a view of it."""

from collections.abc import Mapping
from typing import Any

import slicer
import vtk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.reports.pictures import CT_LIVER_WINDOW_HU, shared_mr_window
from RadiomicsHCCLib.terms import Modality, Point
from RadiomicsHCCLib.workflows.case.aligning import DYNAMIC_PHASES
from RadiomicsHCCWidgets.scene.nodes import adopt, flipLpsRas, isPresent, remove
from RadiomicsHCCWidgets.shared.session import Session

OWNER = "reader"


class CaseScene:
    """Each image lies under a plain shift, which lines it up with the others and leaves every size as acquired."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._volumes: dict[str, Any] = {}
        self._transforms: dict[str, Any] = {}
        self._shifts: dict[str, Point] = {}

    def hasLostVolumes(self) -> bool:
        """Whether a volume was deleted from the scene since this was last asked."""
        present = {imageId: node for imageId, node in self._volumes.items() if isPresent(node)}
        lost, self._volumes = len(present) < len(self._volumes), present
        return lost

    def rename(self) -> None:
        """Name each volume by its phase. The names are short, since a narrow view cuts a long one in its middle."""
        case = self._session.opened.case
        for imageId, volume in self._volumes.items():
            exam = case.exam_of(imageId)
            phase = exam.phase_of(case.image(imageId)).short_label
            volume.SetName(phase if exam.id == self._session.exam.id else f"prior {phase}")

    def volume(self, imageId: str) -> Any:
        if not isPresent(self._volumes.get(imageId)):
            self._volumes[imageId] = self._load(imageId)
            self.placeWith(imageId, self._volumes[imageId])
            self.rename()
        return self._volumes[imageId]

    def imageOf(self, nodeId: str | None) -> str | None:
        return next(
            (image for image, node in self._volumes.items() if isPresent(node) and node.GetID() == nodeId), None
        )

    def placeWith(self, imageId: str, node: Any) -> None:
        if not isPresent(self._transforms.get(imageId)):
            transform = adopt(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode", "HCC Reader shift"))
            self._transforms[imageId] = transform
            self._applyShift(imageId)
        node.SetAndObserveTransformNodeID(self._transforms[imageId].GetID())

    def setShifts(self, shifts: Mapping[str, Point]) -> None:
        self._shifts = dict(shifts)
        for imageId in self._transforms:
            self._applyShift(imageId)

    def pointOnImage(self, imageId: str, world: Any) -> Point:
        local = [0.0, 0.0, 0.0]
        self._volumes[imageId].TransformPointFromWorld(world, local)
        return flipLpsRas(local)

    def shown(self, imageId: str, point: Point) -> Point:
        """Where a point of an image lies in the views, in LPS."""
        x, y, z = (a + b for a, b in zip(point, self._shifts.get(imageId, (0.0, 0.0, 0.0)), strict=True))
        return x, y, z

    def normalsOfViewsShowing(self, imageId: str) -> list[Point]:
        """Return the normal, in LPS, of each view that shows the image. Slicer's own views count too."""
        composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
        names = [each.GetLayoutName() for each in composites if self.imageOf(each.GetBackgroundVolumeID()) == imageId]
        views = filter(None, (slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode") for name in names))
        return [flipLpsRas([view.GetSliceToRAS().GetElement(row, 2) for row in range(3)]) for view in views]

    def clear(self) -> None:
        for node in (*self._volumes.values(), *self._transforms.values()):
            remove(node)
        self._volumes, self._transforms, self._shifts = {}, {}, {}

    def _applyShift(self, imageId: str) -> None:
        matrix = vtk.vtkMatrix4x4()
        for axis, millimetres in enumerate(flipLpsRas(self._shifts.get(imageId, (0.0, 0.0, 0.0)))):
            matrix.SetElement(axis, 3, millimetres)
        self._transforms[imageId].SetMatrixTransformToParent(matrix)

    def _load(self, imageId: str) -> Any:
        opened = self._session.opened
        path = opened.image_path(imageId)
        volume = slicer.modules.volumes.logic().AddArchetypeVolume(str(path), imageId, 0)
        if volume is None:
            raise InputError(f"{path} could not be loaded. Is there enough memory?")
        if window := self._window(imageId, volume):
            volume.GetDisplayNode().SetAutoWindowLevel(False)
            volume.GetDisplayNode().SetWindowLevelMinMax(*window)
        return adopt(volume, OWNER)

    def _window(self, imageId: str, volume: Any) -> tuple[float, float] | None:
        """The dynamic phases share one window, so that enhancement can be seen. None leaves Slicer's own."""
        case = self._session.opened.case
        exam = case.exam_of(imageId)
        if exam.modality is Modality.CT:
            return CT_LIVER_WINDOW_HU
        if case.image(imageId).phase not in DYNAMIC_PHASES:
            return None
        reference = volume if imageId == exam.reference_image.id else self.volume(exam.reference_image.id)
        return shared_mr_window(slicer.util.arrayFromVolume(volume), slicer.util.arrayFromVolume(reference))
