"""Keeps the slice views in step with the session, and turns what is drawn in them into measurements."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial

from RadiomicsHCCLib.cases.annotations import Caliper, Outline
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.history import observations_on
from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.terms import Phase, Point
from RadiomicsHCCLib.workflows.case import editing, outlining, treating
from RadiomicsHCCLib.workflows.case.follow_up import Alignment
from RadiomicsHCCLib.workflows.case.hanging import ImageSet
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.scene.caliperLabels import fitCaliperLabels
from RadiomicsHCCWidgets.scene.calipers import CaliperTool, StoredCalipers
from RadiomicsHCCWidgets.scene.caseScene import CaseScene
from RadiomicsHCCWidgets.scene.hanging import Hanging
from RadiomicsHCCWidgets.scene.keys import Keys
from RadiomicsHCCWidgets.scene.lesionSurface import LesionSurface
from RadiomicsHCCWidgets.scene.outlines import Outlines
from RadiomicsHCCWidgets.scene.placement import endPlacing
from RadiomicsHCCWidgets.scene.probe import Probe
from RadiomicsHCCWidgets.scene.viewBar import ViewBar
from RadiomicsHCCWidgets.shared.session import Session


class Viewer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.scene = CaseScene(session)
        self.hanging = Hanging(session, self.scene, self._showMarks)
        self.tool = CaliperTool(session, self.scene)
        self.outlines = Outlines(session, self.scene)
        self.outlinesAutomatically = True
        self._calipers = StoredCalipers(session, self.scene, self.measure)
        self.hanging.onMoved.append(fitCaliperLabels)
        self._surface = LesionSurface(session, self.scene)
        self.probe = Probe(session, self.scene, self.hanging)
        self.keys = Keys(session)
        self.bar = ViewBar(session, self.hanging, self.scene.windows, self.probe, self.keys)
        self.keys.bind("probe", self._toggleProbe)
        self.keys.bind("new", self.measureNew)
        self.keys.bind("stop", endPlacing)
        self.keys.bind("next", partial(self._step, 1))
        self.keys.bind("previous", partial(self._step, -1))
        self.onMarksShown: list[Callable[[Callable[[str], list[str]]], object]] = []  # each gets `viewsShowing`
        self._chrome = ExitStack()
        self._applied: Alignment | None = None
        self._appliedFor: object = None
        self._selection: object = None  # as the views were last set up for
        self._framedExam: str | None = None

    def refresh(self) -> None:
        if not self.hanging.layout.entered:  # a job has ended while the user is in another module
            return
        session = self._session
        alignment, selection = session.alignment, (session.exam, session.prior, session.number)
        changed, self._selection = selection != self._selection, selection
        if changed:
            self.tool.cancel()
        self.bar.widget.visible = True
        self.keys.setActive(True)
        if not self.tool.placing:  # nothing may move between a caliper's two clicks
            self._hang(alignment, changed)
        self._showMarks()
        self.bar.refresh()

    def _hang(self, alignment: Alignment | None, changed: bool) -> None:
        session, hanging = self._session, self.hanging
        hanging.refresh()
        if session.wantsCentring and (alignment or changed):
            hanging.bringBack()
        if self._framedExam != session.exam.id:
            self._framedExam = session.exam.id
            hanging.showLiver()
        if alignment and (alignment is not self._applied or session.wantsCentring):
            # What was prepared unasked must not take the views from a slice that the reader has scrolled to.
            follows = session.geometry != self._appliedFor or (self._applied and hanging.link.isAt(self._applied.focus))
            self._applied, self._appliedFor = alignment, session.geometry
            hanging.shift(alignment.shifts)
            centring, session.wantsCentring = session.wantsCentring, False
            if session.number and centring:
                self._showLesion(alignment.focus)
            elif session.number and follows:
                hanging.goTo(alignment.focus, None)
        elif changed and (caliper := self._caliper):
            # The exact alignment may wait for a long job, with the wrong lesion in view.
            self._showLesion(self.scene.shown(caliper.image, caliper.centre))
        asked, session.extraImage = session.extraImage, None
        if asked:
            hanging.reveal(asked)

    @property
    def _caliper(self) -> Caliper | None:
        """The selected observation's, on the exam or else on its prior."""
        session = self._session
        exams = filter(None, (session.exam, session.prior) if session.number else ())
        return next(filter(None, (session.observation.on(exam.id).caliper for exam in exams)), None)

    def _showLesion(self, centre: Point) -> None:
        self.hanging.showLesion(centre, self._caliper.length_mm if self._caliper else 0.0)

    def enter(self) -> None:
        self.hanging.layout.entered = True
        desktop.clearForReading(self._chrome)

    def leave(self) -> None:
        """The outlines leave the scene too, since the Segment Editor module takes the first segmentation it finds."""
        self._putAway()
        self.hanging.leave()
        self.outlines.clear()
        self._calipers.clear()
        self._chrome.close()

    def forget(self) -> None:
        self._putAway()
        self.hanging.clear()
        self.outlines.clear()
        self._calipers.clear()
        self.scene.clear()
        self._applied = self._selection = self._framedExam = None

    def cleanup(self) -> None:
        self.keys.remove()
        self.bar.remove()
        self._chrome.close()

    def _putAway(self) -> None:
        self.tool.cancel()
        self.probe.stop()
        self._surface.clear()
        self.keys.setActive(False)
        self.bar.widget.visible = False

    def _toggleProbe(self) -> None:
        if self.probe.isOn:
            self.probe.stop()
        else:
            self.tool.cancel()
            self.hanging.hideMarks(False)
            self.probe.start()
        self._session.notify()

    def _step(self, step: int) -> None:
        session = self._session
        numbers = [each.number for each in observations_on(session.opened, session.exam)]
        if numbers:
            at = numbers.index(session.number) + step if session.number in numbers else min(step, 0)
            self.tool.cancel()
            session.select(numbers[at % len(numbers)])

    def measureNew(self) -> None:
        def add(opened: OpenCase, caliper: Caliper) -> OpenCase:
            opened, number = editing.add_observation(opened, self._session.exam.id)
            return editing.measure(opened, number, caliper)

        def onPlaced(caliper: Caliper) -> None:
            number = self._session.opened.annotations.next_number
            self._requireOnOneSlice(caliper)
            self._session.change(add, caliper)
            self._session.select(number)
            self.outlineIfWanted(number, caliper)

        self._place(self._session.exam, onPlaced)

    def measureOn(self, exam: Exam) -> None:
        self._place(exam, partial(self.measure, self._session.observation.number))

    def measureViable(self) -> None:
        """Place the second caliper, through the selected observation's enhancing part."""
        if arterial := self._session.exam.image_of(Phase.ARTERIAL):
            self.hanging.reveal(arterial.id)
        self._place(self._session.exam, partial(self.measure, self._session.observation.number, viable=True))

    def _place(self, exam: Exam, onPlaced: Callable[[Caliper], None]) -> None:
        def onThatExam(caliper: Caliper) -> None:
            drawnOn = self._session.opened.case.exam_of(caliper.image)
            if drawnOn.id != exam.id:
                raise InputError(f"That caliper lies on the {drawnOn.label}. Draw it on the {exam.label}.")
            onPlaced(caliper)

        self.probe.stopPlacing()
        self.hanging.hideMarks(False)
        self.hanging.reveal(exam.reference_image.id, *(image.id for image in exam.images))
        self.hanging.bringBack()
        self.tool.start(onThatExam)

    def _requireOnOneSlice(self, caliper: Caliper) -> None:
        if not any(caliper.lies_across(normal) for normal in self.scene.normalsOfViewsShowing(caliper.image)):
            self._showMarks()  # a dragged end goes back
            raise InputError(
                "The caliper's ends lie on different slices, which would add to its length. Measure again."
            )

    def drawOutline(self, number: int, caliper: Caliper, unasked: bool = False) -> None:
        """An outline that follows `unasked` from a caliper is undone with that caliper."""
        session = self._session
        store = session.amend if unasked else session.change
        examId = session.opened.case.exam_of(caliper.image).id
        replaced = session.opened.annotations.observation(number).on(examId).outline

        def onDrawn(outline: Outline) -> None:
            session.flush()
            store(outlining.attach_if_still_wanted, number, caliper, outline, replaced)

        session.run(partial(outlining.draw_outline, session.opened, number, caliper), onDrawn)

    def measure(self, number: int, caliper: Caliper, viable: bool = False) -> None:
        opened = self._session.opened
        stored = opened.sighting(number, opened.case.exam_of(caliper.image).id)
        if caliper == (stored.viable_caliper if viable else stored.caliper):
            return
        self._requireOnOneSlice(caliper)
        if viable:
            self._session.change(treating.measure_viable, number, caliper)
        else:
            self._session.change(editing.measure, number, caliper)
            self.outlineIfWanted(number, caliper)

    def outlineIfWanted(self, number: int, caliper: Caliper) -> None:
        opened = self._session.opened
        exam = opened.case.exam_of(caliper.image)
        outline = opened.annotations.observation(number).on(exam.id).outline
        wanted = outline is not None or (self.outlinesAutomatically and exam.id == self._session.exam.id)
        if wanted and not outlining.is_readers_own(outline):
            self.drawOutline(number, caliper, unasked=True)

    def _showMarks(self) -> None:
        if not self.hanging.layout.entered:
            return
        viewsShowing = cache(self.hanging.viewsShowing)
        self._calipers.show(viewsShowing)
        self.outlines.show(viewsShowing)
        for showMarks in self.onMarksShown:
            showMarks(viewsShowing)
        fitCaliperLabels()
        self.probe.refresh()
        if self.hanging.current is ImageSet.LESION:
            self._surface.show(self.hanging.link)
        else:
            self._surface.clear()
