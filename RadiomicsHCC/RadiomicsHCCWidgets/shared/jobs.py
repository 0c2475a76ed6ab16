"""A queue of work for the worker process."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import qt

from RadiomicsHCCLib.worker.protocol import Finished, Progressed
from RadiomicsHCCWidgets.shared.statusBar import StatusBar
from RadiomicsHCCWidgets.shared.workerProcess import WorkerProcess


@dataclass(eq=False)
class Job:
    """`work` is a partial of a workflow function; the worker adds `progress`."""

    work: Callable[..., Any]
    onDone: Callable[[Any], object]
    onError: Callable[[Exception], object]
    cleanUp: Callable[[], object] | None = None  # runs however it ends
    background: bool = False  # the reader did not ask for it, so it shows no progress


class Jobs:
    def __init__(self, status: StatusBar) -> None:
        self._status = status
        self._waiting: deque[Job] = deque()
        self._running: Job | None = None
        self._worker: WorkerProcess | None = None
        self._timer = qt.QTimer()
        self._timer.interval = 25
        self._timer.connect("timeout()", status.guarded(self._poll))

    @property
    def busy(self) -> bool:
        return self._running is not None or bool(self._waiting)

    def add(self, job: Job) -> None:
        self._waiting.append(job)
        if not job.background and (self._running is None or self._running.background):
            self._status.showProgress(0, "Starting")
        self._timer.start()

    def withdraw(self, job: Job) -> None:
        if job in self._waiting:
            self._waiting.remove(job)

    def cancelAll(self) -> None:
        """Stop the running job and drop the waiting ones. None of their results will arrive."""
        if self._running:
            self.stopWorker()
        dropped = [job for job in (self._running, *self._waiting) if job]
        self._running = None
        self._waiting.clear()
        self._timer.stop()
        self._status.hideProgress()
        for job in dropped:
            if job.cleanUp:
                job.cleanUp()

    def stopWorker(self) -> None:
        if self._worker:
            self._worker.stop()
        self._worker = None

    def _poll(self) -> None:
        if self._running is None:
            self._startNext()
            return
        assert self._worker is not None
        for reply in self._worker.replies():
            if not isinstance(reply, Progressed):
                self._finish(self._running, reply)
                return
            if not self._running.background:
                self._status.showProgress(reply.fraction, reply.message)

    def _startNext(self) -> None:
        if not self._waiting:
            self._timer.stop()
            return
        job = self._running = self._waiting.popleft()
        try:
            if self._worker is None or not self._worker.alive or self._worker.outdated:
                self.stopWorker()
                self._worker = WorkerProcess()
            self._worker.submit(job.work)
        except Exception as error:
            self._finish(job, Finished(error=error))

    def _finish(self, job: Job, reply: Finished) -> None:
        self._running = None
        if all(waiting.background for waiting in self._waiting):
            self._status.hideProgress()
        if job.cleanUp:
            job.cleanUp()
        if reply.error:
            job.onError(reply.error)
        else:
            job.onDone(reply.result)
