"""A study that the first release stored, with what its `study status` printed. It is never regenerated.

It is as that release wrote it, except that the key's paths were shortened and the lock files left out.
"""

import json
import shutil
from pathlib import Path

import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.cases.matches import load_matches
from RadiomicsHCCLib.cases.open_case import load_case, open_case, save, stored_reads
from RadiomicsHCCLib.cases.study import Round, open_study
from RadiomicsHCCLib.criteria.answers import Aphe
from RadiomicsHCCLib.storage import to_json
from RadiomicsHCCLib.workflows.case import editing
from RadiomicsHCCLib.workflows.reader_study import worklists
from RadiomicsHCCLib.workflows.reader_study.clinical import load_clinical
from RadiomicsHCCLib.workflows.reader_study.key import Key
from RadiomicsHCCLib.workflows.reader_study.lesions import patients_of
from Testing.folders import contents
from Testing.small_study import TYPICAL, caliper, read

FORMAT_1 = Path(__file__).parents[1] / "cases" / "released" / "format1"
CONSENSUS = {
    ("P001", 1): "LR-4, EASL not met",
    ("P001", 2): "LR-3, EASL not met",
    ("P001", 4): None,
    ("P002", 1): "LR-5, EASL HCC",
}


@pytest.fixture
def study(tmp_path):
    shutil.copytree(FORMAT_1 / "key", tmp_path / "key")
    return open_study(shutil.copytree(FORMAT_1 / "study", tmp_path / "study"))


def consensus(study):
    lesions = (lesion for patient in patients_of(study) for lesion in patient.lesions if not lesion.is_pending)
    return {(each.case, each.number): (call := each.consensus(Round.BOTH)) and call.words for each in lesions}


def holds(now, stored):
    """Later formats have more fields."""
    if isinstance(stored, dict):
        return all(holds(now[name], value) for name, value in stored.items())
    if isinstance(stored, list):
        return len(now) == len(stored) and all(map(holds, now, stored))
    return now == stored


def test_every_stored_value_is_kept(study, tmp_path):
    records = {study.folder / "study.json": study.protocol, study.folder / "clinical.json": load_clinical(study)}
    records |= {tmp_path / "key" / f"{name}.json": each for name, each in Key(tmp_path / "key", study).entries.items()}
    for folder in map(study.case_folder, study.cases):
        records[folder / "case.json"] = load_case(folder)
        for opened in (open_case(folder, *turn) for turn in stored_reads(folder)):
            records |= {
                opened.read_folder / "read.json": opened.annotations,
                folder / "matches.json": load_matches(folder),
            }
    assert records.keys() == set(tmp_path.rglob("*.json"))
    for path, record in records.items():
        assert holds({"format_version": 1, **to_json(record)}, json.loads(path.read_bytes())), path
    assert study.protocol.patients == ("P001", "P002", "P003")
    opened = open_case(study.case_folder("P002"), "A")
    outline = opened.annotations.observation(1).on("exam1").outline
    assert opened.is_accepted(outline) and sitk.GetArrayFromImage(opened.mask(outline)).any()
    assert [opened.image(each.id).GetSize() for each in opened.case.exam().images] == [(16, 16, 8)] * 4


def test_status_and_consensus_are_the_same_and_nothing_is_rewritten(study, command):
    assert command("study", "status", study.folder) == (FORMAT_1 / "study-status.txt").read_text(encoding="utf-8")
    assert consensus(study) == CONSENSUS
    assert contents(study.folder, "[!.]*") == contents(FORMAT_1 / "study", "[!.]*")


def test_the_key_still_joins_a_table(study, tmp_path, command):
    (tmp_path / "more.csv").write_text("mrn,alt\nSYNTHETIC-3,41\n", encoding="utf-8")
    command("study", "join", study.folder, tmp_path / "more.csv", "--key", tmp_path / "key", "--columns", "alt")
    assert load_clinical(study).values("P002", 1) == {"diagnosis": "HCC", "afp": "7", "cirrhosis": "yes", "alt": "41"}


def test_an_adjudication_without_a_record_of_its_draft_goes_on(study):
    worklists.begin(worklists.worklist(study, "C"), "P001")
    assert consensus(study) == CONSENSUS
    for reader in "AB":
        read(study, "P001", reader, None, (caliper((48, 12, 36), 12), TYPICAL))
    worklists.begin(worklists.worklist(study, "C"), "P001")
    worklists.finish(study, "P001", "C", Round.BOTH)
    assert consensus(study) == CONSENSUS | {("P001", 5): "LR-5, EASL HCC"}


def test_without_that_record_a_difference_is_kept_and_shown(study):
    for reader in "AB":
        opened = open_case(study.case_folder("P001"), reader)
        save(opened, editing.answer(opened, 2, "exam1", **TYPICAL))
        read(study, "P001", reader, None, (caliper((48, 12, 36), 12), TYPICAL))
    folder, told = worklists.begin(worklists.worklist(study, "C"), "P001")
    assert open_case(folder, "C").annotations.observation(2).on("exam1").answers.aphe is Aphe.NONE
    assert any(line.startswith("Observation 2. The readers agree on LR-5") and "LR-3" in line for line in told)
    assert open_case(folder, "C").annotations.observation(5).on("exam1").answers.aphe is Aphe.NONRIM
