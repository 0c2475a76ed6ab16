"""Looking at a registration, by fade or checkerboard, and nudging it."""

from functools import partial
from typing import Any

from RadiomicsHCCLib.terms import Point
from RadiomicsHCCLib.workflows.case import aligning, illustrating
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Panel

_AXIAL, _CORONAL = 2, 1
_DIRECTIONS: dict[str, Point] = {
    "Right": (-1, 0, 0),
    "Left": (1, 0, 0),
    "Anterior": (0, -1, 0),
    "Posterior": (0, 1, 0),
    "Superior": (0, 0, 1),
    "Inferior": (0, 0, -1),
}


class RegistrationCheckPanel:
    def __init__(self, panel: Panel) -> None:
        self._session, self._ui = panel.session, panel.ui
        ui = self._ui
        for name, direction in _DIRECTIONS.items():
            panel.onClick(getattr(ui, f"nudge{name}Button"), partial(self._nudge, aligning.move_prior, direction))
        panel.onClick(ui.nudgeResetButton, partial(self._nudge, aligning.set_nudge, (0.0, 0.0, 0.0)))
        panel.on(ui.fadeSlider, "valueChanged(int)", lambda value: self.refresh())
        for box in (ui.checkerboardCheck, ui.coronalCheck):
            panel.onClick(box, self.refresh)

    def refresh(self) -> None:
        session, ui = self._session, self._ui
        prior = session.prior
        ui.checkGroup.visible = prior is not None and aligning.is_registered(session.opened, session.exam, prior)
        if prior is None or ui.checkGroup.isHidden():
            return
        axis = _CORONAL if ui.coronalCheck.checked else _AXIAL
        work = partial(illustrating.registration_check, session.opened, session.exam, prior, session.number, axis)
        check = session.derived("check", (session.geometry, axis), work, session.prepared)
        # The picture keeps its place while the next is made, so that the nudge buttons stay under the pointer.
        ui.checkPicture.setFixedHeight(illustrating.CHECK_PIXELS)
        if check:
            ui.checkPicture.setPixmap(
                controls.pixmap(check.picture(ui.fadeSlider.value / 100, ui.checkerboardCheck.checked))
            )
        else:
            ui.checkPicture.clear()
        ui.fadeSlider.enabled = not ui.checkerboardCheck.checked
        nudgeMm = aligning.nudge_mm(session.opened, session.exam, prior)
        ui.nudgeLabel.text = f"Nudged {nudgeMm:.1f} mm" if nudgeMm else "Nudge the prior"
        ui.nudgeResetButton.enabled = nudgeMm > 0

    def _nudge(self, edit: Any, vector: Point) -> None:
        self._session.change(edit, self._session.exam, self._session.prior, vector)
