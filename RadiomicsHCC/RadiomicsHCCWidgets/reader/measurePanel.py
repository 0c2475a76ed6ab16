"""The Measure tab: an observation's place, size, outline and enhancement."""

from functools import partial

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.criteria.size import rounded_size
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.reports import charts
from RadiomicsHCCLib.reports.observation import sizes_words
from RadiomicsHCCLib.workflows.case import editing, enhancing, illustrating, outlining
from RadiomicsHCCWidgets.scene.liverSample import LiverSample
from RadiomicsHCCWidgets.scene.outlineEditor import OutlineEditor
from RadiomicsHCCWidgets.scene.outlines import ShownOutline
from RadiomicsHCCWidgets.scene.viewer import Viewer
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session


class MeasurePanel(Panel):
    def __init__(self, session: Session, viewer: Viewer) -> None:
        super().__init__(session, "Measure")
        self._viewer = viewer
        ui = self.ui
        self.editor = OutlineEditor(ui.editorHolder)
        self._liverSample = LiverSample(session, viewer)
        self._curves: enhancing.Enhancement | None = None
        self.on(
            ui.segmentEdit,
            "textEdited(QString)",
            lambda text: session.change(editing.change_observation, session.number, liver_segment=text),
        )
        self.on(ui.autoOutlineCheck, "clicked(bool)", lambda checked: setattr(viewer, "outlinesAutomatically", checked))
        self.onClick(ui.measureButton, lambda: viewer.measureOn(session.exam), "Measure")
        self.onClick(ui.goneButton, lambda: session.change(editing.state_size, session.number, session.exam.id, 0.0))
        self.onClick(ui.acceptButton, self._onAccept, "Accept")
        self.onClick(ui.editButton, self._onEdit, "Edit")
        self.onClick(ui.redrawButton, self._onRedraw)
        self.onClick(ui.useDiameterButton, self._onUseDiameter)
        self.onClick(ui.showLiverButton, self._onShowLiver)
        self.onClick(ui.placeLiverButton, self._liverSample.place)

    def refresh(self) -> None:
        session, ui = self.session, self.ui
        ui.observationPart.visible, ui.hintLabel.visible = session.number is not None, session.number is None
        if self.editor.outline is not self._shownOutline():
            self.editor.stop()
        if session.number is None:
            self._liverSample.hide()
            return
        sighting, opened = session.sighting, session.opened
        controls.setEditText(ui.segmentEdit, session.observation.liver_segment)
        place = f"\n{illustrating.measured_on(opened, sighting.caliper)}" if sighting.caliper else ""
        ui.sizeLabel.text = sizes_words(sighting) + place
        ui.goneButton.visible = sighting.size_mm is None and bool(
            session.observation.sightings.keys() - {session.exam.id}
        )
        self._showOutline()
        self._showEnhancement()

    def _showEnhancement(self) -> None:
        session, ui = self.session, self.ui
        work = partial(enhancing.enhancement, session.opened, session.observation.number, session.exam)
        inputs = session.geometry, self._outlineDigest(), session.sighting.liver_sample
        curves = session.derived("enhancement", inputs, work)
        if curves is not self._curves:
            self._curves, chart = curves, curves and curves.chart()
            ui.enhancementGroup.visible = chart is not None
            controls.showPicture(ui.enhancementPicture, chart.png if chart else None, charts.OVERSAMPLING)
            ui.enhancementLabel.text = chart.caption if chart else ""
        centre = curves.liver_sample if curves and len(curves.phases) > 1 else None
        ui.showLiverButton.enabled = centre is not None
        inTheWay = self._viewer.tool.placing or self.editor.outline  # The ball would take their clicks.
        self._liverSample.show(None if inTheWay else centre or session.sighting.liver_sample)

    def _onShowLiver(self) -> None:
        if self._curves and self._curves.liver_sample:
            centre = self._viewer.scene.shown(self.session.exam.reference_image.id, self._curves.liver_sample)
            self._viewer.hanging.goTo(centre, None)

    def leave(self) -> None:
        self.editor.stop()
        self._liverSample.hide()

    def forget(self) -> None:
        self.leave()
        self._curves, self.ui.enhancementGroup.visible = None, False
        for widget in (self.ui.segmentEdit, self.ui.sizeLabel, self.ui.enhancementPicture, self.ui.outlineLabel):
            widget.clear()
        self.ui.useDiameterButton.text = ""

    def _showOutline(self) -> None:
        sighting, ui = self.session.sighting, self.ui
        outline, accepted = sighting.outline, self.session.opened.is_accepted(sighting.outline)
        if outline is None:
            ui.outlineLabel.text = "None."
        elif accepted:
            ui.outlineLabel.text = "Accepted."
        else:
            phase = self.session.opened.case.image(outline.image).phase.label
            ui.outlineLabel.text = (
                f"{'Edited' if outline.edited else 'Drawn from the caliper'}. Check each {phase} slice, then accept it."
            )
        ui.acceptButton.enabled = outline is not None and not accepted
        ui.editButton.enabled, ui.editButton.checked = outline is not None, self.editor.outline is not None
        ui.redrawButton.enabled, ui.redrawButton.text = (
            sighting.caliper is not None,
            "Draw again" if outline else "Draw",
        )
        diameter = self._diameter()
        ui.useDiameterButton.visible = diameter is not None and diameter != sighting.caliper
        if diameter:
            ui.useDiameterButton.text = f"Use its longest in-plane diameter, {rounded_size(diameter.length_mm):.1f} mm"

    def _outlineDigest(self) -> str | None:
        outline = self.session.sighting.outline
        return self.session.opened.outline_digest(outline) if outline else None

    def _diameter(self) -> Caliper | None:
        session, digest = self.session, self._outlineDigest()
        work = partial(outlining.outline_caliper, session.opened, session.observation.number, session.exam.id)
        return session.derived("diameter", (session.number, session.exam.id, digest), work) if digest else None

    def _shownOutline(self) -> ShownOutline | None:
        outline = self.session.sighting.outline if self.session.number else None
        return self._viewer.outlines.get(self.session.observation.number, outline) if outline else None

    def _onAccept(self) -> None:
        self.editor.stop()
        self.session.change(outlining.accept_outline, self.session.number, self.session.exam.id)

    def _onEdit(self) -> None:
        shown = self._shownOutline()
        if self.editor.outline or shown is None:
            self.editor.stop()
        else:
            self.editor.start(shown, self._viewer.scene.volume(shown.image))
        self.session.flush()
        self.refresh()

    def _onRedraw(self) -> None:
        self.session.flush()
        sighting = self.session.sighting
        assert sighting.caliper is not None
        draw = partial(self._viewer.drawOutline, self.session.observation.number, sighting.caliper)
        if outlining.is_readers_own(sighting.outline):
            self.session.status.ask("Replace the outline that you edited or accepted?", "Replace", draw)
        else:
            draw()

    def _onUseDiameter(self) -> None:
        self.session.flush()
        diameter = self._diameter()
        if diameter is None:
            raise InputError("The outline has just changed. Wait for its new diameter.")
        self.session.change(editing.measure, self.session.number, diameter)
