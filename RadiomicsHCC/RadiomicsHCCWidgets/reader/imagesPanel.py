"""The Case tab: which exam is read, and which image is which phase."""

from functools import partial
from typing import Any

import qt

from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.imaging.found import Confidence
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import aligning, confirming, editing, illustrating, subtracting
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session
from RadiomicsHCCWidgets.shared.typed import typedDate

_ROW_PIXELS = 50
_SKIPPED_SHOWN = 200


def _timing(image: CaseImage) -> str:
    lines = [f"{image.acquired:%H:%M:%S}" if image.acquired else "no time"]
    if image.seconds_after_injection is not None:
        lines.append(f"{image.seconds_after_injection:+.0f} s")
    if image.b_value is not None:
        lines[1:] = [f"b = {image.b_value:g}"]
    return "\n".join(lines)


def _certainty(image: CaseImage) -> str:
    if image.phase_confirmed:
        return "confirmed"
    proposal = image.proposal
    if proposal.confidence is Confidence.LOW:
        return "phase unknown" if proposal.phase is Phase.UNASSIGNED else f"doubtful: {proposal.phase.label}?"
    return f"{proposal.confidence} confidence"


class ImagesPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Images")
        self._tableShows: object = None
        ui = self.ui
        self.on(ui.examCombo, "activated(int)", lambda index: session.chooseExams(self._exams[index].id, None))
        self.on(
            ui.priorCombo, "activated(int)", lambda index: session.chooseExams(session.exam.id, self._priors[index].id)
        )
        self.on(
            ui.modalityCombo, "activated(int)", lambda index: self._correct(modality=controls.MODALITY_CHOICES[index])
        )
        self.on(ui.table, "cellClicked(int,int)", self._onImageClicked)
        self.onTyped(ui.dateEdit, lambda text: self._correct(date=typedDate(text)))
        self.onClick(ui.confirmAgentButton, self._onConfirm, "Accept")
        self.onClick(ui.alignButton, self._onAlign, "Compare")

    @property
    def _exams(self) -> list[Exam]:
        return self.session.opened.case.by_date[::-1]

    @property
    def _priors(self) -> list[Exam]:
        return self.session.opened.case.exams_before(self.session.exam)[::-1]

    def refresh(self) -> None:
        session, ui = self.session, self.ui
        exam, prior = session.exam, session.prior
        controls.fillCombo(ui.examCombo, [each.label for each in self._exams], self._exams.index(exam))
        priors = [each.label for each in self._priors] or ["no earlier exam"]
        controls.fillCombo(ui.priorCombo, priors, self._priors.index(prior) if prior else 0)
        ui.priorCombo.enabled = prior is not None
        controls.setTypedText(ui.dateEdit, str(exam.date or ""))
        ui.dateEdit.enabled = session.blindRound is None  # a study's dates are shifted
        ui.modalityCombo.currentIndex = controls.MODALITY_CHOICES.index(exam.modality)
        ui.modalityCombo.enabled = not exam.is_dicom
        ui.agentLabel.text = confirming.summary(exam, prior)
        ui.confirmAgentButton.visible = bool(confirming.exams_to_confirm(exam, prior))
        self._showImages(exam)
        doubts = editing.exam_warnings(session.opened.folder, session.opened.case, exam)
        ui.doubtLabel.text = "".join(controls.paragraph(text, controls.ATTENTION) for text in doubts)
        self._showAlignment(exam)
        skipped = session.opened.case.skipped
        ui.skippedGroup.visible, ui.skippedGroup.text = bool(skipped), f"Left out of this case ({len(skipped)})"
        ui.skippedLabel.text = "\n".join(f"{each.source}: {each.reason}" for each in skipped[:_SKIPPED_SHOWN])

    def forget(self) -> None:
        ui, self._tableShows = self.ui, None
        ui.table.rowCount, ui.dateEdit.text = 0, ""
        for widget in (ui.examCombo, ui.priorCombo, ui.agentLabel, ui.doubtLabel, ui.alignLabel, ui.skippedLabel):
            widget.clear()

    def _showAlignment(self, exam: Exam) -> None:
        opened, ui = self.session.opened, self.ui
        aligned, others = aligning.aligned_phases(opened, exam)
        missing = subtracting.missing(opened, exam)
        ui.alignButton.enabled = aligned < others or bool(missing)
        ui.alignButton.text = "Align phases and subtract" if missing else "Align phases"
        reference = exam.reference_image.phase.label
        lines = [f"{aligned} of {others} phases are aligned to the {reference} image."] if aligned else []
        lines += [f"Not aligned, {each}" for each in aligning.failures(opened, exam)]
        controls.showText(ui.alignLabel, "\n".join([*lines, *subtracting.summary(opened, exam)]))

    def _showImages(self, exam: Exam) -> None:
        table, phases = self.ui.table, editing.possible_phases(exam.modality)
        inputs = [image.id for image in exam.images], exam.modality
        thumbnails = self.session.derived(
            "thumbnails", inputs, partial(illustrating.thumbnails, self.session.opened, exam)
        )
        if inputs != self._tableShows:
            self._tableShows = inputs
            table.rowCount = 0
            table.rowCount = len(exam.images)
            for row, image in enumerate(exam.images):
                combo = qt.QComboBox()
                combo.objectName = f"phase_{image.id}"
                self.on(combo, "activated(int)", partial(self._onPhaseChosen, image.id, phases))
                table.setCellWidget(row, 1, combo)
                table.setRowHeight(row, _ROW_PIXELS)
            for column, width in enumerate((_ROW_PIXELS + 6, 130, 72)):
                table.setColumnWidth(column, width)
            table.setFixedHeight(_ROW_PIXELS * len(exam.images) + table.horizontalHeader().sizeHint.height() + 4)
        for row, image in enumerate(exam.images):
            combo = table.cellWidget(row, 1)
            controls.fillCombo(
                combo, [phase.label for phase in phases], phases.index(image.phase) if image.phase in phases else -1
            )
            series = image.description if image.series_number is None else f"{image.series_number}: {image.description}"
            controls.fillRow(table, row, ("", "", _timing(image), f"{_certainty(image)}\n{series}"))
            combo.toolTip = controls.paragraph(image.proposal.reason)
            table.item(row, 3).setToolTip(controls.paragraph(image.proposal.reason, lead=series))
            if thumbnails and image.id in thumbnails:
                table.item(row, 0).setIcon(qt.QIcon(controls.pixmap(thumbnails[image.id])))

    def _onPhaseChosen(self, imageId: str, phases: tuple[Phase, ...], index: int) -> None:
        self.session.change(editing.assign_phase, imageId, phases[index])

    def _onImageClicked(self, row: int, column: int) -> None:
        self.session.extraImage = self.session.exam.images[row].id
        self.session.notify()

    def _correct(self, **changes: Any) -> None:
        self.session.change(editing.correct_exam, self.session.exam.id, **changes)

    def _onConfirm(self) -> None:
        session = self.session
        session.change(confirming.confirm_proposals, *confirming.exams_to_confirm(session.exam, session.prior))

    def _onAlign(self) -> None:
        opened, exam = self.session.opened, self.session.exam

        def onAligned(result: object) -> None:
            if failed := " ".join(aligning.failures(opened, exam)):
                self.session.status.warn(f"These phases could not be aligned, and stay as acquired. {failed}")

        work = subtracting.compute_subtractions if subtracting.missing(opened, exam) else aligning.align_phases
        self.session.register(partial(work, opened, exam), onAligned)
