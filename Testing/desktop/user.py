"""A user of desktop Slicer, with a real mouse and keyboard."""

import time

import psutil

from scripts.package import write_archive
from Testing.desktop.application import until


class User:
    def __init__(self, app):
        self.app, self.ask = app, app.ask

    def wait(self):
        """Until the module is idle. It fails on any error that the module did not expect."""
        calm = 0
        while calm < 3:  # A timer may still have to start the next job.
            time.sleep(0.05)
            calm = calm + 1 if self.ask("idle()") else 0
            assert not (errors := self.ask("[errors.pop() for _ in errors[:]]")), "\n".join(errors)

    def unfold(self, name):
        """Click each folded section that hides the control."""
        while place := self.ask(f"where_fold({name!r})"):
            self.click_at(place)

    def has_in_sight(self, name):
        """Whether the whole control shows, without scrolling or unfolding."""
        return self.ask(f"in_sight({name!r})")

    def reads(self, name):
        self.unfold(name)
        return self.ask(f"text_of({name!r})")

    def sees(self, name):
        return self.ask(f"find({name!r}) is not None")

    @property
    def message(self):
        return self.reads("messageLabel")

    def click_at(self, place, button=1, wait=True):
        self.app.send("mousemove", *place[:2], "sleep", 0.1, "click", button)
        if wait:
            self.wait()

    def click(self, *names, wait=True):
        for name in names:
            self.unfold(name)
            self.click_at(self.ask(f"where({name!r})"), wait=wait)

    def reach(self, name):
        """Scroll the control into sight."""
        self.unfold(name)
        self.ask(f"where({name!r})")

    def click_cell(self, name, row, column=0, tick=False):
        self.click_at(self.ask(f"where_cell({name!r}, {row}, {column}, {tick})"))

    def tab(self, title):
        self.click_at(self.ask(f"where_tab({title!r})"))

    def choose(self, name, text):
        self.click(name)
        time.sleep(0.5)  # Qt ignores a click on the list that comes within a double click of its opening.
        self.click_at(self.ask(f"where_choice({name!r}, {text!r})"))

    def press(self, *keys):
        self.app.send("key", *keys)
        self.wait()

    def write(self, text):
        self.app.send("key", "ctrl+a")
        self.app.send("type", "--", text)
        self.app.send("key", "Return")

    def type(self, name, text):
        self.click(name)
        self.write(str(text))
        self.wait()

    def choose_file(self, button, path, wait=True):
        """Press the button, and type the path into the dialog that it opens."""
        self.click(button, wait=False)
        until(lambda: self.sees("fileNameEdit"), "the file dialog")
        self.click("fileNameEdit", wait=False)
        self.write(str(path))
        until(lambda: not self.sees("fileNameEdit"), "the file dialog to close")
        if wait:
            self.wait()

    def go_to(self, title):
        """By the module finder."""
        self.app.send("key", "ctrl+f")
        until(lambda: self.sees("FilterTitleSearchBox"), "the module finder")
        self.app.send("key", "ctrl+a", "type", title)
        until(lambda: self.ask("need('FilterTitleSearchBox').text") == title, title)
        self.click_at(self.ask(f"where_module({title!r})"), wait=False)
        self.app.send("key", "Return")
        until(lambda: self.ask("slicer.util.getModule(slicer.util.selectedModule()).title") == title, title)
        self.wait()

    def confirm(self):
        until(lambda: self.ask("is_asking()"), "Slicer's question")
        self.click("OK", wait=False)

    def install(self):
        """Start Slicer, give the archive to its Extensions Manager, press Restart, and close the new Slicer."""
        self.app.start()
        self.app.send("key", "ctrl+4")
        until(lambda: self.sees("InstallFromFileButton"), "the Extensions Manager")
        self.choose_file("InstallFromFileButton", write_archive(self.app.folder), wait=False)
        until(lambda: self.ask("need('Restart').enabled"), "the installation")
        self.click("Restart", wait=False)
        self.confirm()
        assert self.app.process.wait(60) == 0
        self.app.process = None
        restarted = psutil.Process(self.ask("os.getpid()"))
        try:
            assert "RadiomicsHCC" in self.ask("slicer.util.moduleNames()")
        finally:
            self.ask("qt.QTimer.singleShot(100, slicer.util.exit)")
            until(lambda: not restarted.is_running() or restarted.status() == psutil.STATUS_ZOMBIE, "Slicer to end")

    def open(self, source, add=False):
        self.tab("Case")
        if add:
            self.click("addCheck")
        self.choose_file("folderButton" if source.is_dir() else "filesButton", source)

    def accept_download(self):
        """If the step asks for one."""
        if "download of" in self.message:
            self.click("yesButton")

    def find_on_prior(self):
        """Once its packages are installed, the prior is registered unasked, and may only need showing."""
        if self.sees("registerButton"):
            self.click("registerButton")
            self.accept_download()
        elif self.sees("showProposalButton"):
            self.click("showProposalButton")

    def point(self, label, lps):
        return self.ask(f"where_point({label!r}, {tuple(map(float, lps))})")

    def scroll_to(self, label, lps):
        """With the wheel."""
        x, y, slices = self.point(label, lps)
        if round(slices):
            self.app.send(
                "mousemove", x, y, "click", "--repeat", abs(round(slices)), "--delay", 30, 4 if slices > 0 else 5
            )
            self.wait()
        assert abs(self.point(label, lps)[2]) <= 0.51

    def draw_caliper(self, label, start, end):
        self.scroll_to(label, start)
        for point in (start, end):
            self.click_at(self.point(label, point))

    def drag(self, label, start, end):
        (x, y, _), (to_x, to_y, _) = self.point(label, start), self.point(label, end)
        self.app.send("mousemove", x, y, "sleep", 0.3, "mousedown", 1)
        for step in range(1, 6):
            self.app.send("sleep", 0.1, "mousemove", x + (to_x - x) * step // 5, y + (to_y - y) * step // 5)
        self.app.send("sleep", 0.1, "mouseup", 1)
        self.wait()

    def quit(self):
        """Close the window, and return Slicer's exit status. It asks to be sure, but not to save anything."""
        self.app.send("key", "alt+F4")
        self.confirm()
        return self.app.process.wait(60)
