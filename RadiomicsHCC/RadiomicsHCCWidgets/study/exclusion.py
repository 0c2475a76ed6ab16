"""The reason box and the two buttons by which a tab excludes what is selected, or takes it back."""

from collections.abc import Callable

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.reader_study import building
from RadiomicsHCCWidgets.study.studySession import StudyTab


def connectExclusion(tab: StudyTab, selected: Callable[[], tuple[str, int | None]]) -> None:
    """Connect the tab's buttons. `selected` returns the case, and the lesion's number or None for the whole patient."""

    def store(reason: str) -> None:
        case, lesion = selected()
        building.exclude(tab.session.study, case, reason, lesion)
        tab.session.reload()

    def onExclude() -> None:
        if not tab.ui.reasonEdit.text.strip():
            raise InputError("Give the reason, for the flow chart.")
        store(tab.ui.reasonEdit.text)

    tab.onClick(tab.ui.excludeButton, onExclude, "Delete")
    tab.onClick(tab.ui.includeButton, lambda: store(""))
