"""One question of the form as widgets. The library says what is asked, what is possible and what a click means."""

from functools import partial
from typing import Any

import qt

from RadiomicsHCCLib.workflows.case.form.fields import Field, Option, SizeField
from RadiomicsHCCLib.workflows.case.form.situation import Situation, situation_of
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.typed import typedNumber


class FormField:
    def __init__(self, panel: Panel, field: Field) -> None:
        self._session, self._field = panel.session, field
        self._offered: list[str] = []
        self.waiting = False  # a guideline needs its answer
        self.widget = qt.QWidget()
        self.widget.objectName = field.name
        self._label = qt.QLabel()
        self._label.toolTip = controls.paragraph(field.help)
        self._grid = qt.QGridLayout(self.widget)
        self._grid.setContentsMargins(0, 2, 0, 2)
        self._grid.setVerticalSpacing(1)
        self._grid.addWidget(self._label, 0, 0, 1, field.columns)
        for column in range(field.columns):
            self._grid.setColumnStretch(column, 1)
        self._buttons = {option.key: self._button(panel, option) for option in field.options}
        self._edit: Any = None
        if not field.options:
            self._edit = qt.QLineEdit()
            self._edit.objectName, self._edit.toolTip = f"{field.name}_text", self._label.toolTip
            self._grid.addWidget(self._edit, 1, 0, 1, field.columns)
        if isinstance(field, SizeField):
            panel.onTyped(
                self._edit, lambda text: self._save({field.name: typedNumber(text) if text.strip() else None})
            )
        elif not field.options:
            panel.on(self._edit, "textEdited(QString)", lambda text: self._save({field.name: text}))

    def refresh(self, situation: Situation) -> bool:
        """Update the widgets from the answers, and return whether the question is shown."""
        field = self._field
        shown = self.widget.visible = field.is_shown(situation)
        self.waiting = shown and field.name in situation.assessment.open_questions
        if not shown:
            return False
        self._label.text = f'<b style="{controls.ATTENTION if self.waiting else ""}">{field.label}</b>'
        if isinstance(field, SizeField):
            controls.setTypedText(self._edit, "" if field.value(situation) is None else f"{field.value(situation):.1f}")
        elif self._edit is not None:
            controls.setEditText(self._edit, field.value(situation))
        self._arrange([option.key for option in field.options if field.is_offered(situation, option)])
        for option in field.options:
            self._check(self._buttons[option.key], field.is_chosen(situation, option))
        return True

    def focus(self) -> None:
        (self._buttons[self._offered[0]] if self._offered else self._edit).setFocus()

    def forget(self) -> None:
        if self._edit is not None:
            self._edit.text = ""
        for button in self._buttons.values():
            self._check(button, False)

    def _button(self, panel: Panel, option: Option) -> Any:
        button = (qt.QCheckBox if self._field.takes_several else qt.QRadioButton)(self.widget)
        button.objectName, button.text, button.visible = f"{self._field.name}_{option.key}", str(option.label), False
        button.toolTip = controls.paragraph(option.help) or self._label.toolTip
        panel.onClick(button, partial(self._onChosen, option))
        return button

    def _arrange(self, offered: list[str]) -> None:
        """Lay out the offered options' buttons in the grid, without gaps."""
        if offered == self._offered:
            return
        self._offered = offered
        for key, button in self._buttons.items():
            self._grid.removeWidget(button)
            button.visible = key in offered
        for index, key in enumerate(offered):
            row, column = divmod(index, self._field.columns)
            self._grid.addWidget(self._buttons[key], row + 1, column)

    def _check(self, button: Any, checked: bool) -> None:
        if button.checked != checked:
            # Qt will not clear the last radio button of a group, but a question can be unanswered.
            button.autoExclusive, button.checked = False, checked
            button.autoExclusive = not self._field.takes_several

    def _onChosen(self, option: Option) -> None:
        session = self._session
        self._save(self._field.changes(situation_of(session.opened, session.exam, session.number), option))

    def _save(self, changes: Any) -> None:
        self._session.change(self._field.apply, self._session.exam.id, self._session.number, changes)
