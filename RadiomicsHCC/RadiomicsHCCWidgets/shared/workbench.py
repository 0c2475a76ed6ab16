"""What each module works with: its status bar, its worker, and the panels that listen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.worker.needs import is_long, needs_of
from RadiomicsHCCLib.worker.packages import installing
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import controls, dialogs
from RadiomicsHCCWidgets.shared.jobs import Job, Jobs
from RadiomicsHCCWidgets.shared.statusBar import StatusBar

_RETRY_MS = 200


@dataclass
class _Derived:
    inputs: object
    edition: int
    job: Job
    value: Any
    renewed: Any  # It differs from the value while it is held back.


class Workbench:
    def __init__(self, status: StatusBar) -> None:
        self.status = status
        self.jobs = Jobs(status)
        self.listeners: list[Callable[[], object]] = []
        self.beforeLeaving: list[Callable[[], object]] = []  # each saves what it still holds
        self._derived: dict[str, _Derived] = {}
        self._retry = controls.singleShotTimer(status.guarded(self._release))
        status.ui.cancelButton.connect("clicked()", status.guarded(self.cancel))

    def flush(self) -> None:
        for saveHeldWork in self.beforeLeaving:
            saveHeldWork()

    def notify(self) -> None:
        for listener in self.listeners:
            listener()

    def run(
        self,
        work: Callable[..., Any],
        onDone: Callable[[Any], object],
        onError: Callable[[Exception], object] | None = None,
    ) -> None:
        """Run `work` in the worker, after asking to install what it needs."""
        job = Job(work, onDone, onError or self.status.showError, long=is_long(work))
        private = desktop.privatePackagesFolder()
        lacking = installing.missing(needs_of(work), private)
        if not lacking:
            self.add(job)
            return

        def install(source: Path | None = None) -> None:
            work, tidy = partial(installing.install, lacking, private, source), partial(installing.tidy, private)
            self.add(Job(work, lambda _: self.add(job), self.status.showError, tidy, long=True))

        def installFromFolder() -> None:
            if source := dialogs.folder(self.status.widget, "The folder that download-packages prepared"):
                install(source)

        self.status.ask(installing.explanation(lacking), "Download", install, ("From a folder…", installFromFolder))

    def add(self, job: Job) -> None:
        self.jobs.add(job)

    def cancel(self) -> None:
        self.jobs.cancelAll()
        self._derived.clear()
        self.notify()

    def shutDown(self) -> None:
        self._retry.stop()
        self.jobs.cancelAll()
        self.jobs.stopWorker()

    def derived(self, name: str, inputs: object, work: Callable[..., Any], edition: int = 0) -> Any:
        """The result of `work` for these inputs, or None while the worker makes it. Never one for other inputs.

        For a new `edition` it is made again. The earlier one stands until then, and until the pointer leaves the views.
        """
        entry = self._derived.get(name)
        if entry and (entry.inputs, entry.edition) == (inputs, edition):
            return entry.value
        earlier = entry.value if entry and entry.inputs == inputs else None
        if entry:
            self.jobs.withdraw(entry.job)

        def onDone(value: Any) -> None:
            made.renewed = value
            if earlier is None or not desktop.isPointerOnViews():
                made.value = value
            self._retry.start(_RETRY_MS)
            self.notify()

        job = Job(work, onDone, self.status.showError, background=True)
        made = self._derived[name] = _Derived(inputs, edition, job, earlier, earlier)
        self.jobs.add(job)
        return earlier

    @property
    def isHoldingBack(self) -> bool:
        return any(each.value is not each.renewed for each in self._derived.values())

    def _release(self) -> None:
        if self.isHoldingBack and desktop.isPointerOnViews():
            self._retry.start(_RETRY_MS)
        elif self.isHoldingBack:
            for each in self._derived.values():
                each.value = each.renewed
            self.notify()
