"""The open case and what is selected in it. Panels change it only through here, and redraw when told."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.cases import undo
from RadiomicsHCCLib.cases.annotations import Observation, Sighting
from RadiomicsHCCLib.cases.case import Exam
from RadiomicsHCCLib.cases.history import observations_on
from RadiomicsHCCLib.cases.open_case import ChangedElsewhereError, OpenCase, open_case, save
from RadiomicsHCCLib.cases.snapshots import Direction
from RadiomicsHCCLib.cases.study import Round, blind_round, open_turn
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.reports.exam import ExamReport
from RadiomicsHCCLib.reports.observation import ObservationReport
from RadiomicsHCCLib.worker.needs import builds_on
from RadiomicsHCCLib.workflows.case import follow_up
from RadiomicsHCCLib.workflows.case.follow_up import Alignment
from RadiomicsHCCLib.workflows.case.preparing import Step
from RadiomicsHCCLib.workflows.reader_study.screening import refuse_identifiers
from RadiomicsHCCLib.workflows.report import reporting
from RadiomicsHCCWidgets.shared.jobs import Job
from RadiomicsHCCWidgets.shared.statusBar import StatusBar
from RadiomicsHCCWidgets.shared.workbench import Workbench


class Session(Workbench):
    def __init__(self, status: StatusBar) -> None:
        super().__init__(status)
        self._reading: OpenCase | None = None
        self._forget()

    def _forget(self) -> None:
        self._examId: str | None = None
        self._priorId: str | None = None
        self._derived.clear()
        self._scored: ExamReport | None = None
        self.blindRound: Round | None = None
        self.number: int | None = None
        self.extraImage: str | None = None  # one that the reader asked to see
        self.wantsCentring = True
        self.registrations = 0  # counts them, so that what rests on them is made again
        self.prepared = 0  # counts those that were made unasked, whose results must not disturb the reader
        self.step: Step | None = None  # the one that is under way

    @property
    def isOpen(self) -> bool:
        return self._reading is not None

    @property
    def opened(self) -> OpenCase:
        if self._reading is None:
            raise InputError("Open a case first.")
        return self._reading

    @property
    def exam(self) -> Exam:
        return self.opened.case.exam(self._examId)

    @property
    def prior(self) -> Exam | None:
        earlier = self.opened.case.exams_before(self.exam)
        return next((exam for exam in earlier if exam.id == self._priorId), earlier[-1] if earlier else None)

    @property
    def observation(self) -> Observation:
        if self.number is None:
            raise InputError("Select an observation first.")
        return self.opened.annotations.observation(self.number)

    @property
    def sighting(self) -> Sighting:
        return self.observation.on(self.exam.id)

    @property
    def scored(self) -> ExamReport:
        """The exam with its categories. It is worked out once for each change, however many panels show it."""
        if self._scored is None or self._scored.opened is not self.opened or self._scored.exam is not self.exam:
            self._scored = reporting.scored(self.opened, self.exam)
        return self._scored

    @property
    def scoredObservation(self) -> ObservationReport:
        return next(each for each in self.scored.observations if each.observation is self.observation)

    def open(self, folder: Path, reader: str, roundName: str) -> None:
        self.flush()
        opened = open_turn(folder, reader, roundName)
        blindRound = blind_round(opened)
        self.close()
        self._reading, self.blindRound = opened, blindRound
        self.chooseExams(opened.case.exam().id, None)

    def reload(self) -> None:
        """Take in the images that were added to the case. The exam, the selection and all jobs stay as they are."""
        with self._storing():
            self._readAgain()

    def _readAgain(self) -> None:
        read = self.opened.annotations
        self._reading = open_case(self.opened.folder, read.reader, read.round)

    def close(self) -> None:
        """Work still under way is cancelled, so that no result can land on the next patient."""
        try:
            self.flush()
        finally:
            self.jobs.cancelAll()
            self.status.clear()
            self._reading = None
            self._forget()
            self.notify()

    def chooseExams(self, examId: str, priorId: str | None) -> None:
        self.flush()
        self._examId, self._priorId, self.extraImage = examId, priorId, None
        listed = [each.number for each in observations_on(self.opened, self.exam)]
        self.select(self.number if self.number in listed else next(iter(listed), None))

    def select(self, number: int | None, centre: bool = True) -> None:
        self.flush()
        self.number, self.wantsCentring = number, centre
        self.notify()

    def change(self, edit: Callable[..., OpenCase], *arguments: Any, **named: Any) -> None:
        """Save `edit(opened, ...)` at once. If that fails, the panels go back to what is stored."""
        with self._storing():
            changed = edit(self.opened, *arguments, **named)
            refuse_identifiers(self.opened, changed)
            self._reading = save(self.opened, changed)

    def amend(self, edit: Callable[..., OpenCase], *arguments: Any) -> None:
        """Save the outline that a caliper has started, so that the two are undone together."""
        with self._storing():
            self._reading = undo.save_into_its_step(self.opened, edit(self.opened, *arguments))

    def undo(self) -> None:
        self._takeStep(Direction.UNDO, "Undid")

    def redo(self) -> None:
        self._takeStep(Direction.REDO, "Redid")

    @property
    def undoLabel(self) -> str:
        """What undoing would take back, as in "Undo …", or nothing."""
        return self._stepWords(Direction.UNDO)

    @property
    def redoLabel(self) -> str:
        return self._stepWords(Direction.REDO)

    def _stepWords(self, direction: Direction) -> str:
        try:
            step = undo.next_step(self.opened, direction) if self.isOpen else None
        except InputError:  # Pressing the button then names the damaged file, and reading can go on meanwhile.
            return "a change"
        return step.words if step else ""

    def _takeStep(self, direction: Direction, done: str) -> None:
        """The observation that changes is selected, so that nothing changes out of the reader's sight."""
        with self._storing():
            self._reading, step = undo.take_step(self.opened, direction)
            if step.exam_id not in (None, self.exam.id, self.prior and self.prior.id):
                self._examId, self._priorId = step.exam_id, None
            if step.number != self.number and any(
                each.number == step.number for each in observations_on(self.opened, self.exam)
            ):
                self.number, self.wantsCentring = step.number, True
        self.status.inform(f"{done} {step.words}.")

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            self.flush()
            yield
        except ChangedElsewhereError as error:
            self._readAgain()
            raise InputError(f"{error} What was saved there is shown now.") from error
        finally:
            if self.isOpen and all(each.number != self.number for each in observations_on(self.opened, self.exam)):
                self.number = None
            self.notify()

    def add(self, job: Job) -> None:
        if job.long and self.step and not builds_on(job.work, self.step):
            self.jobs.giveWay()
        self.jobs.add(job)

    def register(self, work: Callable[..., Any], onDone: Callable[[Any], object] = lambda result: None) -> None:
        def onRegistered(result: Any) -> None:
            self.registrations += 1
            onDone(result)
            self.select(self.number)

        self.run(work, onRegistered)

    def cancel(self) -> None:
        self.registrations += 1
        super().cancel()

    @property
    def geometry(self) -> object:
        """Everything that positions on the images depend on, as the key of results that are derived from them."""
        read = self.opened.annotations
        # A size without a caliper moves nothing, but it ends the proposal of one.
        calipers = {
            each.number: {exam: seen.caliper or seen.size_mm for exam, seen in each.sightings.items()}
            for each in read.observations
        }
        return self.exam, self.prior, self.number, calipers, read.nudges, self.registrations

    @property
    def alignment(self) -> Alignment | None:
        work = partial(follow_up.align, self.opened, self.exam, self.prior, self.number)
        return self.derived("alignment", self.geometry, work, self.prepared)
