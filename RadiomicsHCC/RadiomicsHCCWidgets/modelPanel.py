"""The Model tab: the embedded radiomics model on the selected observation."""

from functools import partial
from html import escape

from RadiomicsHCCLib.models.catalogue import embedded_models
from RadiomicsHCCLib.models.prediction import Prediction
from RadiomicsHCCLib.workflows import predicting
from RadiomicsHCCLib.workflows.packages import Need
from RadiomicsHCCLib.workflows.predicting import ModelState
from RadiomicsHCCWidgets import controls
from RadiomicsHCCWidgets.controls import paragraph
from RadiomicsHCCWidgets.panel import Panel
from RadiomicsHCCWidgets.session import Session


def _result(prediction: Prediction) -> str:
    text = paragraph("", "font-size: large", prediction.headline) + paragraph(f"{prediction.title}.")
    text += "".join(map(paragraph, prediction.details()))
    rows = "".join(
        f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in prediction.driver_rows()
    )
    header = "".join(f'<th align="left">{name}</th>' for name in ("Strongest features", "Here", "Typical", "Log odds"))
    return text + (f'<table width="100%" cellpadding="2"><tr>{header}</tr>{rows}</table>' if rows else "")


class ModelPanel(Panel):
    def __init__(self, session: Session) -> None:
        super().__init__(session, "Model")
        self.onClick(self.ui.runButton, self._onRun, "Model")

    def refresh(self) -> None:
        session, ui, models = self.session, self.ui, embedded_models()
        self.forget()
        state = ModelState(refusal="Add or select an observation first.")
        if session.number:
            state = predicting.model_state(session.reading, session.number, session.exam, models)
        ui.runButton.enabled = state.refusal is None and state.prediction is None
        outOfDate = "The earlier result is out of date: what it came from has changed." * state.out_of_date
        controls.showText(
            ui.stateLabel, paragraph(outOfDate, controls.ATTENTION) + paragraph(state.refusal or "", controls.ATTENTION)
        )
        controls.showText(ui.resultLabel, _result(state.prediction) if state.prediction else "")
        ui.cardLabel.text = "\n\n".join(state.prediction.card if state.prediction else models[0].card())

    def forget(self) -> None:
        for label in (self.ui.stateLabel, self.ui.resultLabel):
            label.clear()

    def _onRun(self) -> None:
        session = self.session
        session.flush()
        arguments = session.reading, session.observation.number, session.exam, embedded_models()
        needs = [Need.FEATURES, *([Need.REGISTRATION] if predicting.needs_registration(*arguments) else [])]
        session.run(partial(predicting.run_model, *arguments), lambda result: session.notify(), needs)
