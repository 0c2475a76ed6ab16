"""Messages, questions and progress, shown in the panel. No dialog blocks the reader."""

import logging
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCWidgets.shared import controls

_ANSWER_BUTTONS = ("yesButton", "otherButton")


def whereItHappened(error: Exception) -> str:
    """Return an error's traceback, with the worker's part, which comes as a note on the error."""
    return "".join((*traceback.format_tb(error.__traceback__), *getattr(error, "__notes__", ())))


class StatusBar:
    def __init__(self) -> None:
        self.widget, self.ui = controls.loadUi("Status")
        self._answers: dict[str, Callable[[], object]] = {}  # by button
        self.outlastsClick = False
        self.error: Exception | None = None  # the one on show
        for name in _ANSWER_BUTTONS:
            getattr(self.ui, name).connect("clicked()", self.guarded(partial(self._onAnswer, name)))
        self.ui.noButton.connect("clicked()", self.clear)
        self.clear()
        self.hideProgress()

    def guarded(self, handler: Callable[..., object]) -> Callable[..., None]:
        """Wrap the handler of a signal or observer so that its errors are shown. Slicer would only log them."""

        def run(*arguments: Any) -> None:
            try:
                handler(*arguments)
            except Exception as error:
                self.showError(error)

        return run

    def showError(self, error: Exception) -> None:
        text = str(error)
        if not isinstance(error, InputError):
            # Only where it happened is logged: the message may hold a path, and a path may name the patient.
            logging.error("RadiomicsHCC: unexpected %s\n%s", type(error).__name__, whereItHappened(error))
            text = f"Something went wrong, and that step was not done. {error!r}"
        self._show(text, controls.ERROR)
        self.error = error

    def inform(self, text: str) -> None:
        self._show(text, controls.GOOD)

    def warn(self, text: str) -> None:
        self._show(text, controls.ATTENTION)

    def ask(
        self, question: str, yes: str, onYes: Callable[[], object], *other: tuple[str, Callable[[], object]]
    ) -> None:
        self._show(question, controls.ATTENTION)
        for name, (text, onChosen) in zip(_ANSWER_BUTTONS, ((yes, onYes), *other), strict=False):
            button, self._answers[name] = getattr(self.ui, name), onChosen
            button.text, button.visible = text, True
        self.ui.noButton.text = "Cancel"

    def withdraw(self, text: str) -> None:
        if self.ui.messageLabel.text == text:
            self.clear()

    def makeWay(self) -> None:
        """Clear the message as the reader moves on, unless that very move has just caused it."""
        if self.outlastsClick:
            self.outlastsClick = False
        else:
            self.clear()

    def clear(self) -> None:
        self._show("", "")

    def showProgress(self, fraction: float, message: str) -> None:
        self.ui.progressBar.value = round(100 * fraction)
        self.ui.progressLabel.text = message
        self.ui.progressRow.visible = True

    def hideProgress(self) -> None:
        self.ui.progressRow.visible = False

    def _show(self, text: str, style: str) -> None:
        self._answers, self.outlastsClick, self.error = {}, False, None
        self.ui.messageLabel.text = text.encode(errors="replace").decode()  # PythonQt refuses a file name's stray bytes
        if text:
            self.ui.messageFrame.styleSheet = f"#messageFrame, #messageLabel {{ {style} }}"
        self.ui.messageFrame.visible = bool(text)
        self.ui.yesButton.visible = self.ui.otherButton.visible = False
        self.ui.noButton.text = "Close"

    def _onAnswer(self, name: str) -> None:
        onChosen = self._answers.get(name)
        self.clear()
        if onChosen:
            onChosen()
