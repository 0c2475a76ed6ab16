"""What Slicer holds for each module: it passes the module's life cycle on to a panel."""

from typing import Any

from slicer.ScriptedLoadableModule import ScriptedLoadableModuleWidget

from RadiomicsHCCWidgets.scene import desktop


class PanelWidget(ScriptedLoadableModuleWidget):
    # Slicer only logs an error in setup(), and goes on to call the rest.
    panel: Any = None
    failure: Exception | None = None
    _probeWasFolded, _stepsAside = True, False

    def makePanel(self) -> Any:
        """Import the panel in here, so that Slicer starts no slower for those who never open the module."""
        raise NotImplementedError

    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        try:
            self.panel = self.makePanel()
        except Exception as error:
            self.failure = error
            raise
        self.layout.addWidget(self.panel.widget)
        self._stopWatching = desktop.watchSaveDialog(self._onSaveDialog)

    def enter(self) -> None:
        self._probeWasFolded = desktop.foldDataProbe(True)  # On a laptop it takes a third of the panel's height.
        if self.panel:
            self.panel.enter()

    def exit(self) -> None:
        if self.panel:
            self.panel.leave()
        if not self._probeWasFolded:
            desktop.foldDataProbe(False)

    def cleanup(self) -> None:
        if self.panel:
            self._stopWatching()
            self.panel.cleanup()

    def _onSaveDialog(self, isOpen: bool) -> None:
        """A scene is saved as in another module: without our outlines' names, and with the user's marks shown."""
        if self.parent.visible and isOpen != self._stepsAside:
            self._stepsAside = isOpen
            (self.panel.leave if isOpen else self.panel.enter)()
