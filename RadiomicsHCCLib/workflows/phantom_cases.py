"""A synthetic cohort as cases, with the reads of two simulated readers."""

import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.cases.read import Caliper
from RadiomicsHCCLib.cases.reading import DEFAULT_READER, Reading, open_reading, save
from RadiomicsHCCLib.criteria.answers import Answer, Aphe, Cirrhosis, Seen
from RadiomicsHCCLib.criteria.features import InvasionSign
from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.models.outline_changes import small_changes
from RadiomicsHCCLib.phantom.cohorts import CohortPatient
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter
from RadiomicsHCCLib.terms import Modality, Phase
from RadiomicsHCCLib.workflows import case_regions, editing, outlining
from RadiomicsHCCLib.workflows.extracting.looking_back import anchor
from RadiomicsHCCLib.workflows.importing import Stated, import_images

SECOND_READER = "reader2"


def write_case(patient: CohortPatient, folder: Path, rng: np.random.Generator, read_twice: bool = False) -> Reading:
    person = Patient(f"SYNTHETIC-{folder.name}", "SYNTHETIC^PHANTOM", sex="FM"[int(rng.random() < 0.7)])
    for exam in patient.exams:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as export:
            for index, (phase, image) in enumerate(exam.images.items()):
                sitk.WriteImage(image, Path(export) / f"{index} {phase}.nrrd")
            import_images([Path(export)], folder, Stated(exam.date, Modality.MR, person))
    opened = reading = open_reading(folder)
    age_years = int(rng.integers(40, 80))
    for exam, stored in zip(patient.exams, reading.case.by_date, strict=True):
        reading = editing.correct_exam(reading, stored.id, agent=exam.agent, synthetic=True, age_years=age_years)
        for each in stored.images:
            reading = editing.assign_phase(reading, each.id, list(exam.images)[int(each.description.split()[0])])
    save(opened, reading)
    is_healthy = len(patient.exams) == 1 and patient.exams[0].lesion is None and not patient.values
    has_cirrhosis = not is_healthy and (patient.exams[0].lesion is None or rng.random() < 0.65)
    readers = (SECOND_READER, DEFAULT_READER) if read_twice else (DEFAULT_READER,)
    return [
        simulate_read(open_reading(folder, reader), patient, has_cirrhosis, not is_healthy, rng) for reader in readers
    ][-1]


def simulate_read(
    opened: Reading, patient: CohortPatient, has_cirrhosis: bool, has_hbv: bool, rng: np.random.Generator
) -> Reading:
    reading, is_second = opened, opened.read.reader == SECOND_READER
    for exam, stored in zip(patient.exams, reading.case.by_date, strict=True):
        cirrhosis = Cirrhosis.YES if has_cirrhosis else Cirrhosis.NO
        reading = editing.answer_patient(reading, stored.id, cirrhosis=cirrhosis, chronic_hbv=has_hbv)
        image_id, drawn = anchor(stored), exam.liver if exam.lesion is None else exam.lesion
        mask = list(small_changes(drawn))[-1] if is_second else drawn
        if exam.lesion is None:
            case_regions.store_liver(reading, image_id, mask)
            continue
        reading, number = editing.add_observation(reading, stored.id)
        reading = editing.measure(reading, number, Caliper(image_id, *longest_in_plane_diameter(mask)))
        reading = outlining.attach(reading, number, outlining.store_outline(reading, number, image_id, mask))
        reading = editing.answer_as_usual(outlining.accept_outline(reading, number, stored.id), number, stored.id)
        answers = simulated_answers(patient.is_positive, rng)
        if len(patient.exams) > 1:  # Only a lesion with wash-in and washout counts as an HCC that appeared later.
            answers |= {"aphe": Aphe.NONRIM, "washout": Seen(frozenset({Phase.PORTAL}))}
        reading = editing.answer(reading, number, stored.id, **answers)
    return save(opened, reading)


def simulated_answers(is_positive: bool, rng: np.random.Generator) -> dict[str, object]:
    """Drawn at random, and more often typical for a positive patient. They are not read from the images."""

    def seen(if_positive: float, otherwise: float) -> bool:
        return bool(rng.random() < (if_positive if is_positive else otherwise))

    portal = Seen(frozenset({Phase.PORTAL}))
    return {
        "is_mass": Answer.YES,
        "aphe": Aphe.NONRIM if seen(0.95, 0.6) else Aphe.NONE,
        "washout": portal if seen(0.85, 0.3) else Seen(),
        "capsule": portal if seen(0.5, 0.1) else Seen(),
        "invasion_signs": {
            sign: seen(0.7, 0.15) if sign is InvasionSign.PERITUMORAL_HYPOINTENSITY else seen(0.4, 0.4)
            for sign in InvasionSign
        },
    }
