"""Queues of work for two worker processes, so that quick work never waits for long work."""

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
    long: bool = False  # it runs in the second worker, which has a lower priority

    @property
    def canWait(self) -> bool:
        """Whether it is done only ahead of need, and so starts only when there is nothing else to do."""
        return self.background and self.long


@dataclass
class _Lane:
    long: bool
    worker: WorkerProcess | None = None
    running: Job | None = None

    def stop(self) -> None:
        if self.worker:
            self.worker.stop()
        self.worker = None


class Jobs:
    def __init__(self, status: StatusBar) -> None:
        self._status = status
        self._waiting: list[Job] = []
        self._lanes = _Lane(long=False), _Lane(long=True)
        self._timer = qt.QTimer()
        self._timer.interval = 25
        self._timer.connect("timeout()", status.guarded(self._poll))

    @property
    def _jobs(self) -> list[Job]:
        return [*(lane.running for lane in self._lanes if lane.running), *self._waiting]

    @property
    def busy(self) -> bool:
        """Whether the reader is waiting for anything."""
        return not all(job.canWait for job in self._jobs)

    def add(self, job: Job) -> None:
        if not job.background and all(each.background for each in self._jobs):
            self._status.showProgress(0, "Starting")
        self._waiting.append(job)
        self._timer.start()

    def withdraw(self, job: Job) -> None:
        if job in self._waiting:
            self._waiting.remove(job)

    def giveWay(self) -> None:
        """Stop a job that can wait, which frees its worker and memory. It starts again later."""
        for lane in self._lanes:
            if lane.running and lane.running.canWait:
                lane.stop()
                self._waiting.append(lane.running)
                lane.running = None

    def cancelAll(self) -> None:
        """Stop the running jobs and drop the waiting ones. None of their results will arrive."""
        self._status.hideProgress()
        self.drop(self._jobs)

    def dropWhatCanWait(self) -> None:
        self.drop([job for job in self._jobs if job.canWait])

    def drop(self, jobs: list[Job]) -> None:
        self._waiting = [job for job in self._waiting if job not in jobs]
        for lane in self._lanes:
            if lane.running in jobs:
                lane.stop()
                lane.running = None
        for job in jobs:
            if job.cleanUp:
                job.cleanUp()

    def stopWorker(self) -> None:
        for lane in self._lanes:
            lane.stop()

    def _poll(self) -> None:
        for lane in self._lanes:
            if lane.running:
                self._listen(lane, lane.running)
            if lane.running is None:
                self._startNext(lane)
        if not self._jobs:
            self._timer.stop()

    def _listen(self, lane: _Lane, job: Job) -> None:
        assert lane.worker is not None
        for reply in lane.worker.replies():
            if not isinstance(reply, Progressed):
                self._finish(lane, job, reply)
                return
            isJoined = job.canWait and any(each.long and not each.background for each in self._waiting)
            if isJoined or not job.background:
                self._status.showProgress(reply.fraction, reply.message)

    def _startNext(self, lane: _Lane) -> None:
        ready = (each for each in self._waiting if each.long is lane.long and not (each.canWait and self.busy))
        # What the reader asked for comes before what the panel would like to show.
        if (job := min(ready, key=lambda each: each.background, default=None)) is None:
            return
        self._waiting.remove(job)
        lane.running = job
        try:
            if lane.worker is None or not lane.worker.alive or lane.worker.outdated:
                lane.stop()
                lane.worker = WorkerProcess(yielding=lane.long)
            lane.worker.submit(job.work)
        except Exception as error:
            self._finish(lane, job, Finished(error=error))

    def _finish(self, lane: _Lane, job: Job, reply: Finished) -> None:
        lane.running = None
        if all(each.background for each in self._jobs):
            self._status.hideProgress()
        if job.cleanUp:
            job.cleanUp()
        if reply.error:
            job.onError(reply.error)
        else:
            job.onDone(reply.result)
