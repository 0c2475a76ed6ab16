"""Slicer's life cycle of scripted modules: all load at the start, and a widget stays alive once it is opened."""

import importlib
import sys
import unittest

import slicer
from PySide6 import QtWidgets

from Testing.host.pythonqt import Wrapper

PANEL_WIDTH = 540


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent
        slicer.selfTests[type(self).__name__] = self.runTest

    def runTest(self, msec=100):
        getattr(importlib.import_module(self.__module__), f"{type(self).__name__}Test")().runTest()


class ScriptedLoadableModuleWidget:
    def __init__(self, parent):
        self.parent, self.layout = parent, parent.layout()

    def setup(self):
        pass


class ScriptedLoadableModuleTest(unittest.TestCase):
    def runTest(self):
        (name,) = [each for each in dir(self) if "test" in each and callable(getattr(self, each))]
        getattr(self, name)()


BASES = {
    kind.__name__: kind for kind in (ScriptedLoadableModule, ScriptedLoadableModuleWidget, ScriptedLoadableModuleTest)
}


class ModuleDescription:
    """The properties of qSlicerScriptedLoadableModule that a module may set."""

    __slots__ = ("acknowledgementText", "categories", "contributors", "dependencies", "helpText", "icon", "title")


class Modules:
    def __init__(self, window):
        self._window = window
        self.widgets, self.holders, self.current = {}, {}, None
        slicer.selfTests = {}
        slicer.util.selectModule, slicer.util.getModuleWidget = self.select, self.widgets.__getitem__

    def load(self, folder):
        """Only that folder goes on the path, and each .py file directly in it is a module."""
        if str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        for path in folder.glob("*.py"):
            getattr(importlib.import_module(path.stem), path.stem)(ModuleDescription())

    def select(self, name):
        if name == self.current:
            return
        if self.current:
            self.holders[self.current].hide()
            self._call("exit")
        self.current = name
        if name:
            if name not in self.widgets:
                self._create(name)
            self.holders[name].show()
            self._window.layout().activate()
            self._call("enter")

    def reload(self):
        """As slicer.util.reloadScriptedModule: the old widget is not left, and the new one not entered."""
        self._dispose(self.current)
        self._create(self.current)
        self.holders[self.current].show()

    def quit(self):
        self.select(None)
        for name in list(self.widgets):
            self._dispose(name)

    def _call(self, method):
        try:
            getattr(self.widgets[self.current], method)()
        except Exception:  # Slicer reports it and goes on
            sys.excepthook(*sys.exc_info())

    def _create(self, name):
        holder = self.holders[name] = QtWidgets.QWidget()
        holder.setFixedWidth(PANEL_WIDTH)
        QtWidgets.QVBoxLayout(holder)
        self._window.layout().insertWidget(0, holder)
        self.widgets[name] = getattr(sys.modules[name], f"{name}Widget")(Wrapper(holder))
        self._call("setup")

    def _dispose(self, name):
        self.widgets.pop(name).cleanup()
        self.holders.pop(name).setParent(None)
