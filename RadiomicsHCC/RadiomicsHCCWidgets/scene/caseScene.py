"""The MRML nodes that show the open case. The case's folder is the truth; these are a view of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import SimpleITK as sitk
import slicer
import vtk

from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.imaging.framing import Framing, frame_liver
from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.volumes import read_volume
from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case import subtracting
from RadiomicsHCCLib.workflows.case.aligning import as_point
from RadiomicsHCCLib.workflows.case.series import Series, acquired_plane, series_of
from RadiomicsHCCWidgets.scene.nodes import adopt, flipLpsRas, isPresent, remove
from RadiomicsHCCWidgets.scene.windowing import Windowing
from RadiomicsHCCWidgets.shared.session import Session

OWNER = "reader"
_TO_RAS = [[-1], [-1], [1]]  # from directions in LPS, and back


class CaseScene:
    """Each image lies under a plain shift, which lines it up with the others and leaves every size as acquired."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self.series: dict[str, Series] = {}
        self.windows = Windowing(session, self.voxels)
        self._volumes: dict[str, Any] = {}
        self._transforms: dict[str, Any] = {}
        self._shifts: dict[str, Point] = {}
        self._livers: dict[str, Framing] = {}  # by reference image
        self._planes: dict[str, str] = {}
        self._listedFor: object = None

    def hasLostVolumes(self) -> bool:
        """Whether a volume was deleted from the scene since this was last asked."""
        present = {imageId: node for imageId, node in self._volumes.items() if isPresent(node)}
        lost, self._volumes = len(present) < len(self._volumes), present
        return lost

    def refresh(self) -> None:
        """Follow a change of the case's series, of their phases, or of the exam that is read."""
        session = self._session
        listedFor = session.opened.case, session.exam.id, session.registrations
        if listedFor == self._listedFor:
            return
        self._listedFor, before, self.series = listedFor, self.series, series_of(session.opened)
        for seriesId in list(self._volumes):
            # A subtraction is computed anew when its phases change.
            if seriesId not in self.series or self.series[seriesId].subtraction != before[seriesId].subtraction:
                remove(self._volumes.pop(seriesId))
        for seriesId in list(self._volumes):
            self._dress(seriesId)

    def nameOf(self, seriesId: str) -> str:
        """The short name by which Slicer's menus know the series."""
        series = self.series[seriesId]
        return series.short_name if series.exam.id == self._session.exam.id else f"prior {series.short_name}"

    def isLoaded(self, seriesId: str) -> bool:
        return isPresent(self._volumes.get(seriesId))

    def volume(self, seriesId: str) -> Any:
        if not self.isLoaded(seriesId):
            self.refresh()
            self._volumes[seriesId] = self._load(self.series[seriesId])
            self.placeWith(self.series[seriesId].image.id, self._volumes[seriesId])
            self._dress(seriesId)
        return self._volumes[seriesId]

    def voxels(self, seriesId: str) -> np.ndarray:
        return slicer.util.arrayFromVolume(self.volume(seriesId))

    def grid(self, seriesId: str) -> Grid:
        volume, directions = self.volume(seriesId), np.eye(3)
        volume.GetIJKToRASDirections(directions)
        return Grid(
            volume.GetImageData().GetDimensions(),
            flipLpsRas(volume.GetOrigin()),
            volume.GetSpacing(),
            tuple((directions * _TO_RAS).ravel().tolist()),
        )

    def acquiredPlane(self, imageId: str) -> str:
        opened = self._session.opened
        if imageId not in self._planes:
            # A missing file must not keep the exam's other images from being shown.
            self._planes[imageId] = acquired_plane(opened, imageId) if opened.has_file(imageId) else "Axial"
        return self._planes[imageId]

    def liver(self, exam: Exam) -> Framing:
        """Roughly where the liver lies on the exam's reference image."""
        imageId = exam.reference_image.id
        if imageId not in self._livers:
            self._livers[imageId] = frame_liver(self.voxels(imageId), self.grid(imageId), exam.modality)
        return self._livers[imageId]

    def seriesIn(self, nodeId: str | None) -> str | None:
        return next((key for key, node in self._volumes.items() if isPresent(node) and node.GetID() == nodeId), None)

    def imageOf(self, nodeId: str | None) -> str | None:
        """The image that a volume shows. A subtraction is none, so nothing can be measured on it."""
        seriesId = self.seriesIn(nodeId)
        return seriesId if seriesId and not self.series[seriesId].subtraction else None

    def placeWith(self, imageId: str, node: Any) -> None:
        if not isPresent(self._transforms.get(imageId)):
            transform = adopt(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode", "HCC Reader shift"))
            self._transforms[imageId] = transform
        self._applyShift(imageId)
        node.SetAndObserveTransformNodeID(self._transforms[imageId].GetID())

    def setShifts(self, shifts: Mapping[str, Point]) -> None:
        self._shifts = dict(shifts)
        for imageId in list(self._transforms):
            self._applyShift(imageId)

    def pointOnImage(self, imageId: str, world: Any) -> Point:
        local = [0.0, 0.0, 0.0]
        self._volumes[imageId].TransformPointFromWorld(world, local)
        return flipLpsRas(local)

    def shown(self, imageId: str, point: Point) -> Point:
        """Where a point of an image lies in the views, in LPS."""
        return as_point(np.add(point, self._shift(imageId)))

    def normalsOfViewsShowing(self, imageId: str) -> list[Point]:
        """Return the normal, in LPS, of each view that shows the image. Slicer's own views count too."""
        composites = slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode")
        names = [each.GetLayoutName() for each in composites if self.imageOf(each.GetBackgroundVolumeID()) == imageId]
        views = filter(None, (slicer.mrmlScene.GetSingletonNode(name, "vtkMRMLSliceNode") for name in names))
        return [flipLpsRas([view.GetSliceToRAS().GetElement(row, 2) for row in range(3)]) for view in views]

    def clear(self) -> None:
        for node in (*self._volumes.values(), *self._transforms.values()):
            remove(node)
        self._volumes, self._transforms, self._shifts, self._livers = {}, {}, {}, {}
        self.series, self._planes, self._listedFor = {}, {}, None
        self.windows.clear()

    def _shift(self, imageId: str) -> Point:
        """An exam that is neither read nor compared is not registered, so only its liver is brought into view."""
        session, exam = self._session, self._session.opened.case.exam_of(imageId)
        if imageId in self._shifts or exam in (session.exam, session.prior) or not self.isLoaded(imageId):
            return self._shifts.get(imageId, (0.0, 0.0, 0.0))
        return as_point(np.subtract(self.liver(session.exam).centre, self.liver(exam).centre))

    def _applyShift(self, imageId: str) -> None:
        matrix = vtk.vtkMatrix4x4()
        for axis, millimetres in enumerate(flipLpsRas(self._shift(imageId))):
            matrix.SetElement(axis, 3, millimetres)
        transform, before = self._transforms[imageId], vtk.vtkMatrix4x4()
        transform.GetMatrixTransformToParent(before)
        if any(matrix.GetElement(axis, 3) != before.GetElement(axis, 3) for axis in range(3)):
            transform.SetMatrixTransformToParent(matrix)

    def _load(self, series: Series) -> Any:
        opened = self._session.opened
        path = subtracting.path_of(opened, series.subtraction) if series.subtraction else opened.image_path(series.id)
        # Slicer's own loader takes over twice as long, and reverses the slices of a left-handed grid.
        image = read_volume(path)
        voxels = sitk.GetArrayViewFromImage(image)
        volume = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", series.id)
        volume.CreateDefaultDisplayNodes()
        volume.GetDisplayNode().SetAutoWindowLevel(False)  # It would go through every voxel.
        volume.SetIJKToRASDirections((np.reshape(image.GetDirection(), (3, 3)) * _TO_RAS).tolist())
        volume.SetSpacing(image.GetSpacing())
        volume.SetOrigin(flipLpsRas(image.GetOrigin()))
        adopt(volume, OWNER)
        # Slicer cannot draw integers of 64 bits.
        slicer.util.updateVolumeFromArray(volume, voxels.astype(float) if voxels.itemsize == 8 else voxels)
        return volume

    def _dress(self, seriesId: str) -> None:
        volume = self.volume(seriesId)
        volume.SetName(self.nameOf(seriesId))
        self.windows.add(self.series[seriesId], volume.GetDisplayNode())
