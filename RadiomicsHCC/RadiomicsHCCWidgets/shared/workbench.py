"""What each module works with: its status bar, its worker, and the panels that listen."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from RadiomicsHCCLib.worker.needs import needs_of
from RadiomicsHCCLib.worker.packages import installing
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import dialogs
from RadiomicsHCCWidgets.shared.jobs import Job, Jobs
from RadiomicsHCCWidgets.shared.statusBar import StatusBar


@dataclass
class _Derived:
    inputs: object
    job: Job
    value: Any = None


class Workbench:
    def __init__(self, status: StatusBar) -> None:
        self.status = status
        self.jobs = Jobs(status)
        self.listeners: list[Callable[[], object]] = []
        self.beforeLeaving: list[Callable[[], object]] = []  # each saves what it still holds
        self._derived: dict[str, _Derived] = {}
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
        job, private = Job(work, onDone, onError or self.status.showError), desktop.privatePackagesFolder()
        lacking = installing.missing(needs_of(work), private)
        if not lacking:
            self.jobs.add(job)
            return

        def install(source: Path | None = None) -> None:
            work, tidy = partial(installing.install, lacking, private, source), partial(installing.tidy, private)
            self.jobs.add(Job(work, lambda _: self.jobs.add(job), self.status.showError, tidy))

        def installFromFolder() -> None:
            if source := dialogs.folder(self.status.widget, "The folder that download-packages prepared"):
                install(source)

        self.status.ask(installing.explanation(lacking), "Download", install, ("From a folder…", installFromFolder))

    def cancel(self) -> None:
        self.jobs.cancelAll()
        self._derived.clear()
        self.notify()

    def shutDown(self) -> None:
        self.jobs.cancelAll()
        self.jobs.stopWorker()

    def derived(self, name: str, inputs: object, work: Callable[..., Any]) -> Any:
        """The result of `work` for these inputs, or None while the worker makes it. Never one for other inputs."""
        entry = self._derived.get(name)
        if entry and entry.inputs == inputs:
            return entry.value
        if entry:
            self.jobs.withdraw(entry.job)

        def onDone(value: Any) -> None:
            made.value = value
            self.notify()

        made = self._derived[name] = _Derived(inputs, Job(work, onDone, self.status.showError, background=True))
        self.jobs.add(made.job)
        return None
