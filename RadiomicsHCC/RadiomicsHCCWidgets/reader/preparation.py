"""Doing a case's slow steps before the reader asks, and saying so above the views."""

from functools import partial
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.worker.needs import STEP_NEEDS
from RadiomicsHCCLib.worker.packages import installing
from RadiomicsHCCLib.workflows.case import preparing
from RadiomicsHCCLib.workflows.case.preparing import Step, Task
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import controls, preferences
from RadiomicsHCCWidgets.shared.jobs import Job
from RadiomicsHCCWidgets.shared.session import Session

_HELD = "The images line up when the pointer leaves the views, so that nothing moves under your hand."
_WORKING = "This is done in the background, and gives way to whatever you ask for. You need not wait for it."


class Preparation:
    def __init__(self, session: Session, label: Any) -> None:
        self._session, self._label, self._failures = session, label, ""
        self._ended: dict[Step, str] = {}  # with why it failed; none is tried twice while Slicer runs
        self._lookedAt: object = None

    def refresh(self) -> None:
        session = self._session
        if not (session.isOpen and preferences.preparesInBackground()):
            session.jobs.dropWhatCanWait()
            self._lookedAt, self._failures = None, ""
        elif session.step is None:
            # The reader's own registrations count, since what a step needs may have been installed for them.
            state = session.opened.folder, session.exam, session.prior, session.registrations
            if state != self._lookedAt:
                self._lookedAt = state
                self._startNext()
        if session.isHoldingBack:
            self._say("Lines up when you point away.", _HELD)
        elif session.step:
            self._say(f"{session.step.task.value}…", _WORKING)
        else:
            self._say("Not all could be prepared." if self._failures else "", self._failures)

    def _startNext(self) -> None:
        session, private = self._session, desktop.privatePackagesFolder()
        try:
            steps = preparing.steps(session.opened, session.exam, session.prior)
        except (InputError, OSError):  # A damaged file is named when the reader asks for something that needs it.
            steps = []
        for step in steps:
            if step not in self._ended and not installing.missing(STEP_NEEDS[step.task], private):
                session.step, ended = step, partial(self._onEnded, step)
                session.jobs.add(
                    Job(partial(preparing.take, step.work), ended, ended, self._onGone, background=True, long=True)
                )
                return
        self._failures = " ".join(filter(None, map(self._ended.get, steps)))

    def _onGone(self) -> None:
        self._session.step = self._lookedAt = None

    def _onEnded(self, step: Step, error: Exception | None) -> None:
        self._ended[step] = (
            f"{step.task.value} failed, and is tried again when you ask for it. {error}" if error else ""
        )
        if step.task in (Task.PHASES, Task.PRIOR):
            self._session.prepared += 1
        self._session.notify()

    def _say(self, text: str, tip: str) -> None:
        self._label.text, self._label.toolTip = text, controls.paragraph(tip)
