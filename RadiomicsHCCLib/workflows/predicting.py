"""Models on the observations of a case, within the limits of what they were made for."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import SimpleITK as sitk

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.cases.case import CaseImage, Exam
from RadiomicsHCCLib.cases.read import Outline
from RadiomicsHCCLib.cases.reading import Reading
from RadiomicsHCCLib.criteria.answers import BenignCall, Status
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.lirads import categorize
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models import prediction as prediction_format
from RadiomicsHCCLib.models.model import Model
from RadiomicsHCCLib.models.prediction import Prediction, predict
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.registration.match import carry_outline
from RadiomicsHCCLib.storage import read_record, to_json, write_record
from RadiomicsHCCLib.workflows import aligning

_BENIGN = {Category.LR1, Category.LR2}


@dataclass(frozen=True)
class ModelState:
    """At most one of `prediction` and `refusal` is set. A result that is out of date is never handed out."""

    prediction: Prediction | None = None
    refusal: str | None = None
    out_of_date: bool = False


def model_state(reading: Reading, number: int, exam: Exam, models: Sequence[Model]) -> ModelState:
    path = reading.result_path(number, exam.id, _family_digest(models))
    if refusal := why_refused(reading, number, exam, models):
        return ModelState(refusal=refusal, out_of_date=path.exists())
    if not path.exists():
        return ModelState()
    stored = read_record(path, Prediction, prediction_format.FORMAT_VERSION)
    current = stored.made_from == _inputs_digest(reading, number, exam, models)
    return ModelState(stored) if current else ModelState(out_of_date=True)


def why_refused(reading: Reading, number: int, exam: Exam, models: Sequence[Model]) -> str | None:
    if refusal := _why_not_this_exam(exam, models) or _why_not_this_lesion(reading, number, exam):
        return refusal
    if not reading.is_accepted(reading.read.observation(number).on(exam.id).outline):
        return "The outline moves the answer, so the model runs only on an outline that you have checked and accepted."
    return None


def _why_not_this_exam(exam: Exam, models: Sequence[Model]) -> str | None:
    model = models[0]
    if exam.modality is not model.modality:
        found = f"is {exam.modality.label}" if exam.modality else "has no modality stated"
        return f"The model was trained on {model.modality.label}, and this exam {found}."
    if model.synthetic and not exam.synthetic:
        return "The model was trained on synthetic data, and does not run on real patients."
    if model.agents and exam.agent not in model.agents:
        return f"The model needs {' or '.join(sorted(agent.label for agent in model.agents))} as the contrast agent."
    if not any(exam.images_of(each.phase) for each in models):
        return f"The model needs a {' or '.join(each.phase.label for each in models)} phase image."
    return None


def _why_not_this_lesion(reading: Reading, number: int, exam: Exam) -> str | None:
    findings = history.findings(reading, reading.read.observation(number), exam)
    answers, lirads = findings.answers, categorize(findings)
    if answers.status is Status.TREATED or findings.treated_on:
        return "The model has seen no treated lesion."
    unsettled_nodule = answers.benign_call is BenignCall.DISTINCTIVE_NODULE and lirads.category is None
    proven_benign = answers.status in (Status.PROVEN_BENIGN, Status.PROVEN_NODULE)
    if proven_benign or answers.judged_benign or unsettled_nodule or {lirads.category, answers.override} & _BENIGN:
        return "The model tells one cancer from another and has seen no benign lesion, such as LR-1 or LR-2."
    if answers.status is None or (answers.benign_call is None and answers.status is Status.UNTREATED):
        return "First say on the form that the observation is untreated and does not look benign."
    return None


def needs_registration(reading: Reading, number: int, exam: Exam, models: Sequence[Model]) -> bool:
    outline = reading.read.observation(number).on(exam.id).outline
    return outline is not None and _candidates(exam, outline, models)[0][1].id != outline.image


def run_model(
    reading: Reading, number: int, exam: Exam, models: Sequence[Model], progress: Progress = silent
) -> Prediction:
    """Run the first of `models` whose phase the exam has and the outline can be carried to, and store the result."""
    if refusal := why_refused(reading, number, exam, models):
        raise InputError(refusal)
    outline = reading.read.observation(number).on(exam.id).outline
    assert outline is not None
    made_from = _inputs_digest(reading, number, exam, models)
    notes = ["This patient is synthetic, so the figure means nothing."] if exam.synthetic else []
    for model, image in _candidates(exam, outline, models):
        try:
            mask = _mask_on(reading, outline, image, part(progress, 0, 0.6))
        except InputError as error:
            notes.append(f"The {model.phase.label} phase was not used. {error}")
            continue
        if image.id != outline.image:
            drawn_on = exam.phase_of(reading.case.image(outline.image)).label
            notes.append(f"The outline was drawn on the {drawn_on} image and moved, in its own shape, by registration.")
        result = predict(model, reading.image(image.id), mask, part(progress, 0.6, 1))
        result = replace(result, notes=(*result.notes, *notes), made_from=made_from)
        write_record(
            reading.result_path(number, exam.id, _family_digest(models)), result, prediction_format.FORMAT_VERSION
        )
        return result
    raise InputError(f"{notes[-1]} Outline the observation on that phase instead.")


def predict_exam(
    reading: Reading, exam: Exam, models: Sequence[Model], only: int | None = None, progress: Progress = silent
) -> list[dict[str, object]]:
    """A row for each observation. One that the model refuses has no score, and the reason."""
    if refusal := _why_not_this_exam(exam, models):
        raise InputError(f"{reading.folder}: {refusal}")
    numbers = [only] if only else [each.number for each in history.observations_on(reading, exam)]
    rows = []
    for index, number in enumerate(numbers):
        try:
            result = run_model(
                reading, number, exam, models, part(progress, index / len(numbers), (index + 1) / len(numbers))
            )
        except InputError as error:
            rows.append(_row(number, None, str(error)))
        else:
            rows.append(_row(number, result, " ".join((f"{result.headline}.", *result.details()))))
    if not any(row["model"] for row in rows):
        reasons = " ".join(f"Observation {row['observation']}: {row['score_note']}" for row in rows)
        raise InputError(f"{reading.folder}: {reasons or f'the {exam.label} has no observation in this read.'}")
    return rows


def _row(number: int, result: Prediction | None, note: str) -> dict[str, object]:
    low, high = (result and result.outline_range) or (None, None)
    return {
        "observation": number,
        "model": result and result.model,
        "score": result and result.score.probability,
        "score_outline_low": low,
        "score_outline_high": high,
        "drivers": result and "; ".join(f"{row[0]} {row[3]}" for row in result.driver_rows()),
        "score_note": note,
    }


def _candidates(exam: Exam, outline: Outline, models: Sequence[Model]) -> list[tuple[Model, CaseImage]]:
    """Each model with an image of its phase: the one that was outlined, if that is one."""
    return [
        (model, min(images, key=lambda image: image.id != outline.image))
        for model in models
        if (images := exam.images_of(model.phase))
    ]


def _mask_on(reading: Reading, outline: Outline, image: CaseImage, progress: Progress) -> sitk.Image:
    mask = reading.mask(outline)
    if image.id == outline.image:
        return mask
    registration = aligning.register_images(reading, outline.image, image.id, progress)
    return carry_outline(registration, mask, reading.image(image.id), keep_shape=True)


def _inputs_digest(reading: Reading, number: int, exam: Exam, models: Sequence[Model]) -> str:
    outline = reading.read.observation(number).on(exam.id).outline
    assert outline is not None
    used = [[image.id, model.intercept, to_json(model.inputs)] for model, image in _candidates(exam, outline, models)]
    return _digest([outline.accepted_digest, used])


def _family_digest(models: Sequence[Model]) -> str:
    """Part of a file name. A model's own name is its author's text, so it stays out of paths."""
    return "model-" + _digest([model.name for model in models])[:8]


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()
