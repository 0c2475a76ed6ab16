"""A private copy of a desktop Slicer, on a virtual screen, with a home folder of its own."""

import os
import pickle
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from PIL import ImageGrab

GIVE_UP_S = 900  # only so that a hang ends
_INSIDE = Path(__file__).with_name("inside.py")
_TOOLS = ("Xvfb", "xdotool", "openbox")


def until(condition, what):
    started = time.monotonic()
    while not (result := condition()):
        assert time.monotonic() - started < GIVE_UP_S, f"No end came of waiting for {what}."
        time.sleep(0.05)
    return result


def _link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)


class Application:
    """Slicer keeps its extensions in its own folder, so the copy leaves the user's installation as it is."""

    def __init__(self, launcher, folder, screen=(1920, 1080)):
        if lacking := [tool for tool in _TOOLS if not shutil.which(tool)]:
            raise SystemExit(f"Install {', '.join(lacking)} first.")
        self.folder, self.home, self.mailbox = folder, folder / "home", folder / "mailbox"
        self.launcher, self.process, self._helpers = folder / "Slicer" / launcher.name, None, []
        if not self.launcher.exists():
            settings = shutil.ignore_patterns("slicer.org")
            shutil.copytree(launcher.resolve().parent, self.launcher.parent, True, settings, _link_or_copy)
            for name in ("home/Documents", "home/.config/slicer.org", "mailbox", "run"):
                (folder / name).mkdir(0o700, parents=True)
            # An official download would ask its makers for a newer version at each start.
            (self.home / ".config/slicer.org/Slicer.ini").write_text("[ApplicationUpdate]\nAutoUpdateCheck=false\n")
            for name in (".config/pip", ".pip", ".netrc"):  # The packages come from the user's own index.
                (self.home / name).symlink_to(Path.home() / name)
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "PYTHON", "QT_"))
        }
        self.environment = inherited | {"HOME": str(self.home), "DESKTOP_TEST_MAILBOX": str(self.mailbox)}
        self.environment |= {"RADIOMICS_HCC_CACHE": str(self.home / "cache"), "LANG": "C.UTF-8"}
        self.environment["XDG_RUNTIME_DIR"] = str(folder / "run")  # Qt's complaint would light Slicer's error icon.
        # The Extensions Manager is to ask no server, since the archive comes from a file.
        for name in ("SERVER", "FRONTEND_SERVER"):
            self.environment[f"SLICER_EXTENSIONS_MANAGER_{name}_URL"] = (folder / "no-server").as_uri()
        self.use_screen(screen)

    def use_screen(self, size):
        self.close()
        server = subprocess.Popen(
            ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", f"{size[0]}x{size[1]}x24"],
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.environment["DISPLAY"] = f":{int(server.stdout.readline())}"
        manager = subprocess.Popen(
            ["openbox"], env=self.environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        self._helpers = [manager, server]

    def start(self, **variables):
        with (self.folder / "slicer.log").open("ab") as log:
            command = [self.launcher, "--no-splash", "--python-script", _INSIDE]
            self.process = subprocess.Popen(
                command, env=self.environment | variables, stdout=log, stderr=log, cwd=self.home, start_new_session=True
            )
        self.ask("slicer.util.mainWindow().showMaximized()")

    def ask(self, code):
        """Run the code in Slicer, beside what inside.py defines, and return the value of its last line."""
        reply = self.mailbox / "reply"
        reply.unlink(missing_ok=True)
        (self.mailbox / "question").write_text(code, encoding="utf-8")
        (self.mailbox / "question").rename(self.mailbox / "request")
        until(lambda: reply.exists() or (self.process and self.process.poll() is not None), code)
        assert reply.exists(), f"Slicer ended with status {self.process.returncode}; see {self.folder / 'slicer.log'}"
        value, failure = pickle.loads(reply.read_bytes())
        assert failure is None, failure
        return value

    def send(self, *events):
        """Mouse and keyboard events, which reach Slicer from the X server as a user's do."""
        subprocess.run(["xdotool", *map(str, events)], env=self.environment, check=True)

    def headless(self, script, *arguments):
        """The line that docs/reader/installing.md gives."""
        command = [self.launcher, "--no-main-window", "--disable-message-handlers", "--python-script", script, "--"]
        return subprocess.run(
            [*command, *map(str, arguments)],
            env=self.environment,
            cwd=self.home,
            capture_output=True,
            text=True,
            timeout=GIVE_UP_S,
        )

    def screenshot(self):
        return ImageGrab.grab(xdisplay=self.environment["DISPLAY"])

    def close(self):
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, 9)
            self.process.wait()
        for helper in self._helpers:
            helper.terminate()
            helper.communicate()
        self.process, self._helpers = None, []
