"""A reader study of synthetic patients, built by the usual steps, with one read left for the user."""

from dataclasses import fields
from pathlib import Path
from uuid import uuid4

import numpy as np

from RadiomicsHCCLib.cases.open_case import DEFAULT_READER, open_case, save
from RadiomicsHCCLib.cases.study import Protocol, ReaderStudy, Round, create_study, open_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.phantom.cohorts import CohortPatient, make_cohort_patient
from RadiomicsHCCLib.phantom.dicom import Identity, write_exam
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.tables import write_records
from RadiomicsHCCLib.workflows.case import editing
from RadiomicsHCCLib.workflows.reader_study import building, joining, phases, worklists
from RadiomicsHCCLib.workflows.reader_study.key import Key
from RadiomicsHCCLib.workflows.samples import phantom_cases

PATIENTS = 24
_ADJUDICATOR = "adjudicator"


def make_sample_study(folder: Path, patients: int = PATIENTS, progress: Progress = silent) -> ReaderStudy:
    """Make the study in `folder`, beside the exports, table and key that a real one would start from."""
    if any(folder.glob("*")):
        raise InputError(f"{folder} is not empty. The sample needs a folder of its own.")
    exports, table, key = folder / "exports", folder / "pathology.csv", folder / "key"
    cohort = {}
    for index in range(patients):
        progress(0.4 * index / patients, "Making the synthetic patients")
        patient = cohort[identifier := f"SYNTHETIC-{index + 1:03d}"] = make_cohort_patient("diagnosis", index)
        write_exam(patient.exams[0], Identity(identifier), exports / identifier)
    write_records(table, [{"patient": name, **each.values, "cirrhosis": "yes"} for name, each in cohort.items()])
    readers = DEFAULT_READER, phantom_cases.SECOND_READER
    study = create_study(folder / "study", Protocol(uuid4().hex, readers, _ADJUDICATOR, aligned=True))
    building.import_exports(study, exports, key, progress=part(progress, 0.4, 0.8))
    phases.confirm_agents(study)
    joining.join_table(study, table, key, [each.name for each in joining.preview(study, table, key)])
    cases = {entry.patients[0].id: case for case, entry in Key(key, study).entries.items()}
    for index, (identifier, patient) in enumerate(cohort.items()):
        progress(0.8 + 0.2 * index / patients, "Simulating the readers")
        for reader in readers if index else readers[1:]:
            _read(study, cases[identifier], reader, patient, np.random.default_rng([index, readers.index(reader)]))
    disputed = worklists.worklist(study, _ADJUDICATOR)
    for case in disputed.finished:
        _side_with_the_first_reader(disputed, case)
    return open_study(study.folder)


def _read(study: ReaderStudy, case: str, reader: str, patient: CohortPatient, rng: np.random.Generator) -> None:
    read = phantom_cases.simulate_read(open_case(study.case_folder(case), reader), patient, True, False, rng)
    save(read, editing.answer(read, 1, read.case.exam().id, invasion_signs={}))  # this study does not ask for them
    worklists.finish(study, case, reader, Round.BOTH)


def _side_with_the_first_reader(disputed: worklists.Worklist, case: str) -> None:
    folder, _ = worklists.begin(disputed, case)
    opened = open_case(folder, _ADJUDICATOR)
    exam = opened.case.exam().id
    theirs = open_case(folder).annotations.observation(1).on(exam).answers
    save(opened, editing.answer(opened, 1, exam, **{each.name: getattr(theirs, each.name) for each in fields(theirs)}))
    worklists.finish(disputed.study, case, _ADJUDICATOR, Round.BOTH)
