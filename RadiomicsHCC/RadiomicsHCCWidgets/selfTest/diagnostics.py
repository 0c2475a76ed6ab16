"""The file that a self-test leaves, for a user to send."""

import platform
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.storage import write_text
from RadiomicsHCCLib.worker.packages.inventory import inventory
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import preferences
from RadiomicsHCCWidgets.shared.statusBar import whereItHappened


class Diagnostics:
    def __init__(self, moduleName: str) -> None:
        self.path = desktop.defaultCasesFolder().with_name(f"{moduleName} self-test.txt")
        self.onlySampleIsOpen = False
        self.uncaught: list[BaseException] = []  # these may come from any module, about any patient in the scene
        self._lines: list[str] = []
        self.note(f"{moduleName} {__version__}, on {desktop.applicationName()}, {platform.platform()}")
        self.note(f"Slicer's process: {inventory()}")

    def note(self, line: str) -> None:
        """Add a line and write the file at once, so that after a crash its last line says where it happened."""
        home = r"[\\/]+".join(map(re.escape, re.split(r"[\\/]+", str(Path.home()))))  # Windows's is spelt in three ways
        self._lines.append(re.sub(home, "~", line, flags=re.IGNORECASE))
        write_text(self.path, "\n".join(self._lines) + "\n")

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        self.note(f"begun   {name}")
        line, started = len(self._lines) - 1, time.monotonic()
        try:
            yield
        except Exception as error:
            del self._lines[line]
            self.note(f"FAILED  {name}\n{self._describe(error)}")
            raise AssertionError(f"The self-test failed at: {name}. Please send {self.path}") from None
        del self._lines[line]
        self.note(f"passed  {name} ({time.monotonic() - started:.1f} s)")

    def _describe(self, error: Exception) -> str:
        # Once the sample is open, only the lists of recent cases and of models still reach the user's files.
        namesTheirFolder = preferences.casesFolder().name in str(error)
        mayNameAPatient = not self.onlySampleIsOpen or namesTheirFolder or error in self.uncaught
        return f"{whereItHappened(error)}{type(error).__name__}: {'(withheld)' if mayNameAPatient else error}"
