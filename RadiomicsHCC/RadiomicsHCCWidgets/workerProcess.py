"""The worker process as the module holds it. No call of `WorkerProcess` waits for it to do its job."""

import os
import pickle
import queue
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress

from RadiomicsHCCLib.cli.protocol import Finished, Progressed, Started, payloads, send
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCWidgets import desktop
from RadiomicsHCCWidgets.resources import EXTENSION_ROOT

_ENDED = "The worker process ended unexpectedly, perhaps for lack of memory. Nothing was lost; try again."


def _environment() -> dict[str, str]:
    # With ITK_AUTOLOAD_PATH, pip's ITK would load Slicer's plug-ins and crash.
    environment = {name: value for name, value in os.environ.items() if name != "ITK_AUTOLOAD_PATH"}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, (str(EXTENSION_ROOT), os.environ.get("PYTHONPATH"))))
    return environment


def runCommand(arguments: list[str]) -> int:
    """For the batch script: a command in a process like the worker, with Slicer's own stdout. Returns its status."""
    start = [desktop.pythonExecutable(), "-P", "-m", "RadiomicsHCCLib.cli.under_slicer"]
    return subprocess.call([*start, str(desktop.privatePackagesFolder()), *arguments], env=_environment())


class WorkerProcess:
    def __init__(self, python: str, privateFolders: list[str]) -> None:
        self._process = subprocess.Popen(
            [python, "-P", "-m", "RadiomicsHCCLib.cli.worker", *privateFolders],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # libraries print file names, which may name the patient
            env=_environment(),
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._pid: int | None = None
        self._jobs: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        for target in (self._write, self._read):
            threading.Thread(target=target, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def submit(self, job: object) -> None:
        self._jobs.put(job)

    def replies(self) -> Iterator[Progressed | Finished]:
        # The short wait lets the two threads run: Slicer holds Python's lock even while it is idle.
        with suppress(queue.Empty):
            while payload := self._replies.get(timeout=0.002):
                message = pickle.loads(payload)
                if isinstance(message, Started):
                    self._pid = message.pid
                else:
                    yield message
            self._pid = None
            self.stop()
            yield Finished(error=InputError(_ENDED))

    def stop(self) -> None:
        """The process held here is only Slicer's launcher, and a worker deep in elastix would not see stdin close."""
        self._jobs.put(None)
        if self._pid and self.alive:
            with suppress(OSError):
                os.kill(self._pid, signal.SIGTERM)
        try:
            self._process.wait(timeout=1)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _write(self) -> None:
        assert self._process.stdin is not None
        with suppress(OSError), self._process.stdin as requests:
            while (job := self._jobs.get()) is not None:
                send(requests, job)

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as replies:
            for payload in payloads(replies):
                self._replies.put(payload)
        self._replies.put(None)
