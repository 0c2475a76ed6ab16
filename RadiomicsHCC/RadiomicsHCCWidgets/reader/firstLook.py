"""Pictures of an export in place of the views, while it is imported. Nothing can be measured on them."""

import qt

from RadiomicsHCCLib.workflows.case.first_look import FirstLook
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import controls

_HEADING_PIXELS = 50


class FirstLookView:
    def __init__(self) -> None:
        self.widget, self.ui = controls.loadUi("FirstLook")
        self.widget.visible = False
        # The pictures must not push the window off the screen, or take width from the panel.
        self.widget.setSizePolicy(qt.QSizePolicy.Ignored, qt.QSizePolicy.Ignored)
        desktop.putAboveViews(self.widget)

    @property
    def area(self) -> tuple[int, int]:
        width, height = desktop.viewArea()
        return width, height - _HEADING_PIXELS

    def show(self, look: FirstLook) -> None:
        words = "A first look, while the images are imported. Phases and measuring follow."
        self.ui.firstLookLabel.text = controls.paragraph(words, lead=f"{look.patient}.")
        controls.showPicture(self.ui.firstLookPicture, look.png)
        desktop.showViews(False)
        self.widget.visible = True

    def hide(self) -> None:
        if not self.widget.isHidden():
            self.widget.visible = False
            self.ui.firstLookLabel.clear()
            self.ui.firstLookPicture.clear()
            desktop.showViews(True)
