"""Calipers in the views: placing a new one, and showing and dragging the stored ones."""

from collections.abc import Callable
from typing import Any

from RadiomicsHCCLib.cases.annotations import Caliper, Sighting
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.reports.observation import size_words, sizes_words
from RadiomicsHCCWidgets.scene import nodes
from RadiomicsHCCWidgets.scene.caseScene import CaseScene
from RadiomicsHCCWidgets.scene.nodes import flipLpsRas
from RadiomicsHCCWidgets.scene.placement import Placement, newMarkup
from RadiomicsHCCWidgets.shared.session import Session

_VIABLE_COLOUR = (1.0, 0.45, 0.9)  # unlike the first caliper and the outline
_PROMPT = "Click one edge of the observation, then the opposite edge. Right-click to stop."


class CaliperTool:
    """Places a new caliper, on the image that the clicked view shows."""

    def __init__(self, session: Session, scene: CaseScene) -> None:
        self._session, self._scene = session, scene
        self._placement = Placement(session, self._finish)
        self._onPlaced: Callable[[Caliper], object] = lambda caliper: None

    @property
    def placing(self) -> bool:
        return self._placement.node is not None

    def start(self, onPlaced: Callable[[Caliper], object]) -> None:
        self.cancel()
        self._onPlaced = onPlaced
        self._placement.start(newMarkup("vtkMRMLMarkupsLineNode", "Caliper"), _PROMPT)
        self._session.notify()

    def cancel(self) -> None:
        nodes.remove(self._placement.stop())

    def _finish(self) -> None:
        line = self._placement.node
        count = line.GetNumberOfDefinedControlPoints()
        images = {self._scene.imageOf(line.GetNthControlPointAssociatedNodeID(index)) for index in range(count)}
        ends = [tuple(line.GetNthControlPointPositionWorld(index)) for index in range(count)]
        self.cancel()
        if count < 2:
            self._session.notify()
            return
        image = images.pop()
        if images or image is None:
            raise InputError(
                "Both ends of a caliper must lie on one image of this case, and not on a subtraction. "
                "Measure again in one view."
            )
        self._onPlaced(Caliper(image, *(self._scene.pointOnImage(image, end) for end in ends)))


def newCaliperLine(
    session: Session, name: str, onDragStart: Callable[[], object], onDragEnd: Callable[[], object]
) -> Any:
    line = newMarkup("vtkMRMLMarkupsLineNode", name)
    line.GetDisplayNode().SetPropertiesLabelVisibility(False)
    line.GetDisplayNode().SetPointLabelsVisibility(True)
    for _ in range(2):
        line.AddControlPoint(0.0, 0.0, 0.0)
    line.SetFixedNumberOfControlPoints(True)
    nodes.observe(line, line.PointStartInteractionEvent, session, onDragStart)
    nodes.observe(line, line.PointEndInteractionEvent, session, onDragEnd)
    # The Delete key clears the end under the pointer, and the caliper still has it.
    nodes.observe(line, line.PointPositionUndefinedEvent, session, session.notify)
    return line


def placeCaliperLine(line: Any, caliper: Caliper, label: str) -> None:
    for index, point in enumerate(map(flipLpsRas, (caliper.start, caliper.end))):
        isSet = line.GetNthControlPointPositionStatus(index) == line.PositionDefined
        if not isSet or tuple(line.GetNthControlPointPosition(index)) != point:
            line.SetNthControlPointPosition(index, *point)
    # Text runs to the right of its point, so on the right-hand end it leaves the lesion clear.
    labelled = int(caliper.end[0] > caliper.start[0])
    line.SetNthControlPointLabel(labelled, label)
    line.SetNthControlPointLabel(1 - labelled, "")


def caliperOf(line: Any, imageId: str) -> Caliper:
    start, end = (flipLpsRas(line.GetNthControlPointPosition(index)) for index in range(2))
    return Caliper(imageId, start, end)


def _sizeWords(sighting: Sighting, viable: bool) -> str:
    if viable:
        return f"viable {sighting.answers.viable_size_mm:.1f} mm"
    return size_words(sighting.size_mm) if sighting.viable_caliper else sizes_words(sighting)


class StoredCalipers:
    def __init__(self, session: Session, scene: CaseScene, onDragged: Callable[[int, Caliper, bool], object]) -> None:
        self._session, self._scene, self._onDragged = session, scene, onDragged
        self._lines: dict[tuple[int, str, bool], Any] = {}  # by observation, image and whether it is the viable part's
        self._dragging = False

    def show(self, viewsShowing: Callable[[str], list[str]]) -> None:
        if self._dragging:
            return
        wanted = {
            (observation.number, caliper.image, viable): (caliper, _sizeWords(sighting, viable))
            for observation in self._session.opened.annotations.observations
            for sighting in observation.sightings.values()
            for viable, caliper in ((False, sighting.caliper), (True, sighting.viable_caliper))
            if caliper
        }
        for key in self._lines.keys() - wanted.keys():
            nodes.remove(self._lines.pop(key))
        for key, (caliper, size) in wanted.items():
            if not nodes.isPresent(self._lines.get(key)):
                self._lines[key] = self._create(*key)
            line = self._lines[key]
            placeCaliperLine(line, caliper, f" {key[0]}: {size}")
            self._scene.placeWith(caliper.image, line)
            nodes.showOnlyIn(line.GetDisplayNode(), viewsShowing(caliper.image))

    def clear(self) -> None:
        for line in self._lines.values():
            nodes.remove(line)
        self._lines, self._dragging = {}, False

    def _create(self, number: int, imageId: str, viable: bool) -> Any:
        def onStart() -> None:
            self._dragging = True

        def onEnd() -> None:
            self._dragging = False
            self._onDragged(number, caliperOf(line, imageId), viable)

        line = newCaliperLine(
            self._session, f"Observation {number} {'viable ' if viable else ''}caliper", onStart, onEnd
        )
        if viable:
            line.GetDisplayNode().SetSelectedColor(*_VIABLE_COLOUR)
        return line
