"""The worker process as the module holds it. No call of `WorkerProcess` waits for it to do its job."""

import os
import pickle
import queue
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.worker.packages import installed_folders
from RadiomicsHCCLib.worker.private_packages import PRIVATE_FOLDER
from RadiomicsHCCLib.worker.protocol import YIELDING, Finished, Progressed, Started, payloads, send
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared.resources import EXTENSION_ROOT

_ENDED = "The worker process ended unexpectedly, perhaps for lack of memory. Nothing was lost; try again."


def _start(module: str, *arguments: str, flags: int = 0, **streams: Any) -> subprocess.Popen[bytes]:
    """Start a module with Slicer's Python and environment, as slicer.util.executePythonModule does."""
    environment = dict(os.environ)
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, (str(EXTENSION_ROOT), os.environ.get("PYTHONPATH"))))
    environment[PRIVATE_FOLDER] = str(desktop.privatePackagesFolder())
    return subprocess.Popen(
        [desktop.pythonExecutable(), "-P", "-m", module, *arguments],
        env=environment,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0) | flags,
        **streams,
    )


def runCommand(arguments: list[str]) -> int:
    """For the batch script: a command in a process like the worker. Returns its status."""
    desktop.stopLoggingToFile()
    # By their numbers: Slicer's sys.stdout is no file, and Windows passes on only what is named.
    return _start("RadiomicsHCCLib.cli.under_slicer", *arguments, stdin=subprocess.DEVNULL, stdout=1, stderr=2).wait()


class WorkerProcess:
    """One that is `yielding` has a lower priority than Slicer and the other worker."""

    def __init__(self, yielding: bool = False) -> None:
        self._packages = installed_folders(desktop.privatePackagesFolder())
        self._process = _start(
            "RadiomicsHCCLib.worker",
            *([YIELDING] if yielding else []),
            flags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0) if yielding else 0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # libraries print file names, which may name the patient
        )
        self._pid: int | None = None
        self._jobs: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        for target in (self._write, self._read):
            threading.Thread(target=target, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    @property
    def outdated(self) -> bool:
        """Whether any module has installed packages since it started."""
        return self._packages != installed_folders(desktop.privatePackagesFolder())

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
        """End the worker by its own process ID. Ours is only its launcher, and a call in C sees no stdin close."""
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
