"""A user of the modules: real mouse and key events, on controls that are visible and enabled."""

import sys
import time
from pathlib import Path

from Testing.host.application import application  # isort: skip  (it chooses Qt's and VTK's platform)

import slicer
from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtTest import QTest

from Testing.host import widgets

MODULE = Path(__file__).parents[2] / "RadiomicsHCC" / "RadiomicsHCC.py"
ULTRASOUND, STUDY = (MODULE.with_stem(f"RadiomicsHCC{name}") for name in ("Ultrasound", "Study"))
_GIVE_UP_S = 600  # only so that a hang ends
LEFT = QtCore.Qt.LeftButton


def _standInForPrivatePackages():
    """Empty folders: the worker then finds the packages of the tests' own environment."""
    from RadiomicsHCCLib.worker import packages
    from RadiomicsHCCWidgets.scene import desktop

    for stage in packages.STAGES:
        packages.stage_folder(stage, desktop.privatePackagesFolder()).mkdir(parents=True, exist_ok=True)


class User:
    def __init__(self, casesFolder, module=MODULE, installed=True, prepares=False):
        self.app = application()
        self.uncaught = []
        self._hook, sys.excepthook = sys.excepthook, lambda kind, error, trace: self.uncaught.append(error)
        QtCore.QSettings().clear()
        QtCore.QSettings().setValue("RadiomicsHCC/CasesFolder", str(casesFolder))
        # Or every test would spend its time on registrations that it never looks at.
        QtCore.QSettings().setValue("RadiomicsHCC/Prepare", "yes" if prepares else "no")
        self.app.modules.load(module.parent)
        if installed:
            _standInForPrivatePackages()
        self.switchTo(module)

    @property
    def module(self):
        return self.app.modules.widgets[self.app.modules.current]

    @property
    def holder(self):
        return self.app.modules.holders[self.app.modules.current]

    @property
    def session(self):
        return self.module.panel.session

    def reloadModule(self):
        self.app.modules.reload()
        self.app.qt.processEvents()

    def switchTo(self, module):
        self.app.modules.select(module.stem)
        self.app.qt.processEvents()

    def leave(self):
        self.app.modules.quit()
        slicer.mrmlScene.Clear(0)
        sys.excepthook = self._hook
        self._raiseUncaught()

    def _raiseUncaught(self):
        if self.uncaught:
            raise self.uncaught.pop()

    def wait(self, until=None):
        """Until the module is idle. It fails on any error that the module did not expect."""
        until, started = until or self._idle, time.monotonic()
        while True:
            loop = QtCore.QEventLoop()
            QtCore.QTimer.singleShot(10, loop.quit)
            loop.exec()
            self._raiseUncaught()
            assert "Something went wrong" not in self.message, self.message
            assert time.monotonic() - started < _GIVE_UP_S
            if until():
                return

    def _idle(self):
        viewer = getattr(self.module.panel, "viewer", None)
        return not (
            self.session.jobs.busy
            or (viewer and (viewer.hanging.loading or any(each.edited for each in viewer.outlines._shown.values())))
        )

    @property
    def _tab(self):
        tabs = self.holder.findChild(QtWidgets.QTabWidget)
        return tabs.currentWidget() if tabs else self.holder

    def named(self, name):
        """The control of this name, on the open tab if there is one there."""
        found = self._tab.findChild(QtWidgets.QWidget, name) or self.holder.findChild(QtWidgets.QWidget, name)
        found = found or self.app.layouts.central.findChild(QtWidgets.QWidget, name)
        assert found is not None, f"no control is named {name}"
        return found

    def unfolded(self, name, wait=True):
        """The control, after a click on each folded section that hides it."""
        widget, folded = self.named(name), []
        parent = widget
        while parent := parent.parentWidget():
            if isinstance(parent, widgets.ctkCollapsibleButton) and parent.collapsed:
                folded.insert(0, parent)
        for section in folded:
            if section.isVisible():
                QTest.mouseClick(section, LEFT, pos=QtCore.QPoint(8, 12))
                self.wait(None if wait else lambda: True)
        return widget

    def sees(self, name):
        return self.unfolded(name).isVisible()

    def hasInSight(self, name):
        """Whether the whole control shows, without scrolling or unfolding."""
        self.app.qt.processEvents()
        widget = self.named(name)
        return widget.isVisible() and widget.visibleRegion().boundingRect() == widget.rect()

    def reads(self, name):
        """The text as it appears, without markup; nothing if the control is hidden."""
        widget = self.unfolded(name)
        if not widget.isVisible():
            return ""
        if isinstance(widget, QtWidgets.QPlainTextEdit):
            return widget.toPlainText()
        if isinstance(widget, QtWidgets.QLabel) and widget.textFormat() != QtCore.Qt.PlainText:
            return QtGui.QTextDocumentFragment.fromHtml(widget.text()).toPlainText()
        return widget.text()

    @property
    def message(self):
        return self.reads("messageLabel")

    @property
    def observations(self):
        table = self.named("listHolder").findChild(QtWidgets.QTableWidget)
        return [[table.item(row, column).text() for column in range(5)] for row in range(table.rowCount())]

    def reach(self, name, wait=True):
        self.app.qt.processEvents()
        widget = self.unfolded(name, wait)
        assert widget.isVisible(), f"{name} is hidden"
        assert widget.isEnabled(), f"{name} is disabled"
        area = self._tab.findChild(QtWidgets.QScrollArea)
        if area and area.isAncestorOf(widget):
            area.ensureWidgetVisible(widget)
        self.app.window.activateWindow()
        self.app.qt.processEvents()
        widget.setFocus()
        return widget

    def click(self, *names, wait=True):
        for name in names:
            widget = self.reach(name, wait)
            QTest.mouseClick(widget, LEFT, pos=QtCore.QPoint(8, min(widget.height() // 2, 12)))
            if wait:
                self.wait()

    def type(self, name, text):
        edit = self.reach(name)
        edit.selectAll()
        QTest.keyClick(edit, QtCore.Qt.Key_Delete)
        QTest.keyClicks(edit, text)
        QTest.keyClick(edit, QtCore.Qt.Key_Return)
        self.wait()

    def press(self, *keys, modifier=QtCore.Qt.NoModifier):
        for key in keys:
            QTest.keyClick(self.app.window.focusWidget(), getattr(QtCore.Qt, f"Key_{key}"), modifier)
            self.wait()

    def choose(self, name, text):
        combo = self.reach(name)
        index = combo.findText(text) if combo.findText(text) >= 0 else combo.findText(text, QtCore.Qt.MatchContains)
        assert index >= 0, f"{name} does not offer {text}"
        combo.showPopup()
        combo.view().setCurrentIndex(combo.model().index(index, 0))
        QTest.keyClick(combo.view(), QtCore.Qt.Key_Return)
        self.wait()

    def tab(self, title):
        tabs = self.holder.findChild(QtWidgets.QTabWidget)
        index = [tabs.tabText(each) for each in range(tabs.count())].index(title)
        QTest.mouseClick(tabs.tabBar(), LEFT, pos=tabs.tabBar().tabRect(index).center())
        assert tabs.currentIndex() == index
        self.wait()

    def clickRow(self, view, row, wait=True):
        position = view.visualRect(view.model().index(row, 0)).center()
        QTest.mouseClick(view.viewport(), LEFT, pos=position)
        if wait:
            self.wait()

    def select(self, number):
        row = [each[0] for each in self.observations].index(str(number))
        self.clickRow(self.named("listHolder").findChild(QtWidgets.QTableWidget), row)

    def answerDialog(self, choice):
        widgets.QFileDialog.choices.append(choice)

    def open(self, source, add=False):
        self.tab("Case")
        if add:
            self.click("addCheck")
        self.answerDialog(source if source.is_dir() else [source])
        self.click("folderButton" if source.is_dir() else "filesButton")

    def view(self, label):
        (found,) = [view for view in self.app.layouts.shown if view.node.GetLayoutLabel() == label]
        return found

    def world(self, label, lps):
        """Where a point of the view's image is shown."""
        world = [0.0] * 3
        self.view(label).logic.GetBackgroundLayer().GetVolumeNode().TransformPointToWorld(
            (-lps[0], -lps[1], lps[2]), world
        )
        return world

    def scrollTo(self, label, lps):
        self.view(label).node.JumpSliceByCentering(*self.world(label, lps))

    def clickView(self, label, lps, button=LEFT):
        view = self.view(label)
        view.draw()
        QTest.mouseClick(view, button, pos=view.pixelOf(self.world(label, lps)))

    def drawCaliper(self, label, start, end, wait=True):
        self.scrollTo(label, [(a + b) / 2 for a, b in zip(start, end, strict=True)])
        for point in (start, end):
            self.clickView(label, point)
        self.wait(None if wait else lambda: not self.module.panel.viewer.tool.placing)

    def drag(self, label, start, end):
        view = self.view(label)
        view.draw()
        first, last = (view.pixelOf(self.world(label, point)) for point in (start, end))
        QTest.mousePress(view, LEFT, pos=first)
        QTest.mouseMove(view, last)
        QTest.mouseRelease(view, LEFT, pos=last)
        self.wait()
