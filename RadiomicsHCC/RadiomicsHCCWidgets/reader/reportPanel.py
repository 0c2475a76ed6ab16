"""The Report tab."""

from functools import partial

import qt

from RadiomicsHCCLib.workflows.report import reporting
from RadiomicsHCCLib.workflows.report.reporting import ReportFormat
from RadiomicsHCCWidgets.scene import desktop
from RadiomicsHCCWidgets.shared import dialogs
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session

_FORMS = {
    "Text": ReportFormat.TEXT,
    "Html": ReportFormat.HTML,
    "Json": ReportFormat.JSON,
    "Csv": ReportFormat.CSV,
    "Seg": ReportFormat.DICOM_SEG,
}


class ReportPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Report")
        self.onClick(self.ui.copyButton, self._onCopy, "Copy")
        self.onClick(self.ui.pageButton, self._onPage, "Report")
        for name, form in _FORMS.items():
            self.onClick(getattr(self.ui, f"save{name}Button"), partial(self._onSave, form))

    def refresh(self) -> None:
        text = reporting.report_text(self.session.opened, self.session.exam)
        if text != self.ui.reportText.plainText:
            self.ui.reportText.plainText = text

    def forget(self) -> None:
        self.ui.reportText.clear()

    def _onCopy(self) -> None:
        self.session.flush()
        self.refresh()
        qt.QApplication.clipboard().setText(self.ui.reportText.plainText)
        self.session.status.inform("The report is on the clipboard.")

    def _onPage(self) -> None:
        session = self.session
        session.flush()
        path = reporting.default_path(session.opened, session.exam, ReportFormat.HTML)
        work = partial(reporting.export, session.opened, session.exam, path)
        session.run(work, lambda written: desktop.openInBrowser(path))

    def _onSave(self, form: ReportFormat) -> None:
        session = self.session
        session.flush()
        opened, exam = session.opened, session.exam  # another case can open while the dialog is up
        suggested = reporting.default_path(opened, exam, form)
        chosen = dialogs.fileToSave(self.widget, "Save the report", suggested, f"*{form}")
        if not chosen:
            return
        path = chosen if chosen.name.lower().endswith(form) else chosen.with_name(chosen.name + form)
        save = partial(
            session.run,
            partial(reporting.export, opened, exam, path),
            lambda written: session.status.inform(f"Saved {', '.join(map(str, written))}."),
        )
        if path != chosen and path.exists():  # the dialog asked only about the name as it was typed
            session.status.ask(f"{path} exists. Replace it?", "Replace", save)
        else:
            save()
