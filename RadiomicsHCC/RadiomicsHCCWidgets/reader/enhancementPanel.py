"""The Read tab's plot of how the selected observation and the liver enhance."""

from functools import partial

from RadiomicsHCCLib.reports import charts
from RadiomicsHCCLib.workflows.case import enhancing
from RadiomicsHCCWidgets.scene.liverSample import LiverSample
from RadiomicsHCCWidgets.scene.outlineEditor import OutlineEditor
from RadiomicsHCCWidgets.scene.viewer import Viewer
from RadiomicsHCCWidgets.shared import controls
from RadiomicsHCCWidgets.shared.panel import Panel
from RadiomicsHCCWidgets.shared.session import Session


def enhancementIn(session: Session) -> enhancing.Enhancement | None:
    """The selected observation's curves, once the worker has made them."""
    work = partial(enhancing.enhancement, session.opened, session.observation.number, session.exam)
    outline = session.sighting.outline
    inputs = session.geometry, outline and session.opened.outline_digest(outline), session.sighting.liver_sample
    return session.derived("enhancement", (*inputs, session.sighting.viable_caliper), work, session.prepared)


class EnhancementPanel(Panel):
    def __init__(self, session: Session, viewer: Viewer, editor: OutlineEditor) -> None:
        super().__init__(session, "Enhancement")
        self._viewer, self._editor = viewer, editor
        self._liverSample = LiverSample(session, viewer)
        self._curves: enhancing.Enhancement | None = None
        self.onClick(self.ui.showLiverButton, self._onShowLiver)
        self.onClick(self.ui.placeLiverButton, self._liverSample.place)
        self.onClick(self.ui.enhancementGroup, self.refresh)
        self.forget()

    def refresh(self) -> None:
        if self.session.number is None:
            self.forget()
        else:
            self._showEnhancement()

    def _showEnhancement(self) -> None:
        session, ui = self.session, self.ui
        curves = enhancementIn(session)
        if curves is not self._curves:
            self._curves, chart = curves, curves and curves.chart()
            ui.enhancementGroup.visible = chart is not None
            controls.showPicture(ui.enhancementPicture, chart.png if chart else None, charts.OVERSAMPLING)
            ui.enhancementLabel.text = chart.caption if chart else ""
        centre = curves.liver_sample if curves and len(curves.phases) > 1 else None
        ui.showLiverButton.enabled = centre is not None
        # The ball would take the clicks of a caliper or a brush, and means nothing without the plot.
        inTheWay = self._viewer.tool.placing or self._editor.outline or ui.enhancementGroup.collapsed
        self._liverSample.show(None if inTheWay else centre or session.sighting.liver_sample)

    def _onShowLiver(self) -> None:
        if self._curves and self._curves.liver_sample:
            centre = self._viewer.scene.shown(self.session.exam.reference_image.id, self._curves.liver_sample)
            self._viewer.hanging.goTo(centre, None)

    def hide(self) -> None:
        self._liverSample.hide()

    def forget(self) -> None:
        self.hide()
        self._curves, self.ui.enhancementGroup.visible = None, False
        self.ui.enhancementPicture.clear()
