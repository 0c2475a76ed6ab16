"""The synthetic patient as a case, and a whole read of it."""

import tempfile
from itertools import count
from pathlib import Path

import numpy as np

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.open_case import OpenCase, open_case, save
from RadiomicsHCCLib.criteria.answers import Answer, Aphe, BenignCall, Cirrhosis, Seen
from RadiomicsHCCLib.criteria.features import Targetoid
from RadiomicsHCCLib.models.catalogue import embedded_models
from RadiomicsHCCLib.phantom.dicom import write_dicom, write_protocol
from RadiomicsHCCLib.phantom.patient import LesionKind, LesionTruth, PhantomPatient, make_patient
from RadiomicsHCCLib.phantom.protocol import make_protocol_patient
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import aligning, editing, follow_up, outlining, predicting
from RadiomicsHCCLib.workflows.case.importing import Imported, import_images
from RadiomicsHCCLib.workflows.report import reporting

_LATE = Seen(frozenset({Phase.PORTAL, Phase.DELAYED}))
# What the phantom was built to show.
_ANSWERS: dict[LesionKind, dict[str, object]] = {
    LesionKind.HCC: {"is_mass": Answer.YES, "aphe": Aphe.NONRIM, "washout": _LATE, "capsule": _LATE},
    LesionKind.CHOLANGIOCARCINOMA: {
        "is_mass": Answer.YES,
        "aphe": Aphe.RIM,
        "washout": Seen(),
        "capsule": Seen(),
        "targetoid": frozenset({Targetoid.DELAYED_CENTRAL_ENHANCEMENT}),
    },
    LesionKind.CYST: {"benign_call": BenignCall.DEFINITE, "comment": "Simple cyst."},
}


def make_sample_case(folder: Path, progress: Progress = silent) -> Imported:
    """The phantom, written as DICOM and imported like any other patient."""
    progress(0, "Making the synthetic patient")
    return _import_phantom(make_patient(), folder, part(progress, 0.5, 1))


def make_protocol_case(folder: Path, progress: Progress = silent, small: bool = False) -> Imported:
    """The phantom with a full gadoxetate protocol on two dates, as a case. A `small` one has coarse voxels."""
    progress(0, "Making the synthetic patient")
    patient = make_protocol_patient(small)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as export:
        progress(0.5, "Writing its DICOM files")
        write_protocol(patient, Path(export))
        return import_images([Path(export)], folder, progress=part(progress, 0.65, 1))


def _import_phantom(patient: PhantomPatient, folder: Path, progress: Progress) -> Imported:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as export:
        write_dicom(patient, Path(export))
        return import_images([Path(export)], folder, progress=progress)


def unused_folder(wanted: Path) -> Path:
    """Return `wanted`, or else the first free name with a number, so that an earlier run's folder is kept."""
    return next(
        path for run in count(1) if not (path := wanted.with_name(f"{wanted.name}-{run}".removesuffix("-1"))).exists()
    )


def run_demo(output: Path, progress: Progress = silent) -> Path:
    progress(0, "Making the synthetic patient")
    patient = make_patient()
    folder = unused_folder(output / "case")
    _import_phantom(patient, folder, part(progress, 0.1, 0.15))
    before = opened = open_case(folder)
    prior, exam = opened.case.by_date
    for each in (prior, exam):
        opened = editing.correct_exam(opened, each.id, agent=patient.current.agent)
        opened = editing.answer_patient(opened, each.id, cirrhosis=Cirrhosis.YES)
    aligning.align_phases(opened, exam, part(progress, 0.15, 0.8), prior)
    for truths in zip(patient.current.lesions, patient.prior.lesions, strict=True):
        progress(0.8, "Reading the lesions")
        opened, number = editing.add_observation(opened, exam.id)
        opened = _read_lesion(opened, number, *truths)
    opened = save(before, opened)
    exam = opened.case.exam()
    for observation in opened.annotations.observations:
        if not predicting.why_refused(opened, observation.number, exam, embedded_models()):
            predicting.run_model(
                opened, observation.number, exam, embedded_models(), progress=part(progress, 0.85, 0.95)
            )
    reporting.export(opened, exam, output / "report.txt")
    return reporting.export(opened, exam, output / "report.html", part(progress, 0.95, 1))[0]


def _read_lesion(opened: OpenCase, number: int, now: LesionTruth, before: LesionTruth) -> OpenCase:
    prior, exam = opened.case.by_date
    caliper = Caliper(exam.reference_image.id, *now.caliper)
    opened = editing.measure(opened, number, caliper)
    opened = editing.change_observation(opened, number, liver_segment=now.liver_segment)
    opened = outlining.attach(opened, number, outlining.draw_outline(opened, number, caliper))
    opened = outlining.accept_outline(opened, number, exam.id)
    # Like a reader, measure on the prior only if registration leads to the lesion there.
    old = Caliper(prior.reference_image.id, *before.caliper)
    there = follow_up.locate(opened, opened.annotations.observation(number), exam, prior).there
    found = there is not None and np.linalg.norm(np.subtract(there, old.centre)) < old.length_mm / 2
    if found:
        opened = editing.measure(opened, number, old)
    for each in (prior, exam) if found else (exam,):
        opened = editing.answer(editing.answer_as_usual(opened, number, each.id), number, each.id, **_ANSWERS[now.kind])
    return opened
