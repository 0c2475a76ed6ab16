"""No patient is lost: not to a second import, and not to a copy that stopped halfway."""

import json
import shutil
from pathlib import Path

import pytest

from RadiomicsHCCLib.cases.open_case import load_case
from RadiomicsHCCLib.cases.study import Round, open_study
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.phantom.dicom import Identity
from RadiomicsHCCLib.studies.cohort import eligible_rows
from RadiomicsHCCLib.studies.request import TrainingRequest
from RadiomicsHCCLib.tables import read_table
from RadiomicsHCCLib.workflows.reader_study import building, calls, worklists
from RadiomicsHCCLib.workflows.reader_study.key import Key
from Testing.small_study import BLAND, TYPICAL, caliper, export, read

FORMAT_1 = Path(__file__).parents[1] / "cases" / "released" / "format1"


@pytest.fixture
def two_batches(tmp_path, command):
    for batch in ("first", "second"):
        export(tmp_path / batch / "a", Identity(f"ID-{batch}"))
    command("study", "new", tmp_path / "study", "--readers", "A")
    return open_study(tmp_path / "study")


@pytest.mark.parametrize("other_key", ["key", "another key"])
def test_an_import_that_waited_for_another_keeps_the_others_patients(two_batches, tmp_path, monkeypatch, other_key):
    study, make_private = two_batches, Key.make_private

    def let_the_other_run_first(key):  # this is the last step before the lock
        monkeypatch.setattr(Key, "make_private", make_private)
        building.import_exports(study, tmp_path / "first", tmp_path / "key")
        make_private(key)

    monkeypatch.setattr(Key, "make_private", let_the_other_run_first)
    expected = {"P001": {"ID-first", "a"}}
    if other_key == "key":
        building.import_exports(study, tmp_path / "second", tmp_path / other_key)
        expected["P002"] = {"ID-second", "a"}
    else:
        with pytest.raises(InputError, match="not the key"):
            building.import_exports(study, tmp_path / "second", tmp_path / other_key)
    study = open_study(study.folder)
    assert {name: each.identifiers for name, each in Key(tmp_path / "key", study).entries.items()} == expected
    assert study.protocol.patients == tuple(expected)


def test_every_step_names_the_patients_that_a_copy_lacks(build, tmp_path, refusal):
    study, _ = build(4)
    shutil.rmtree(study.case_folder("P004"))
    (study.case_folder("P002") / "images" / "exam1" / "image2.nrrd").unlink()
    key = "--key", tmp_path / "key"
    for step, *options in (
        ("status",),
        ("phases",),
        ("check", *key),
        ("next", "--reader", "A"),
        ("join", tmp_path / "pathology.csv", *key, "--columns", "AFP"),
        ("train", "--recipe", "general", "--label", "diagnosis", "--positive", "HCC"),
        ("compare", "--truth", "diagnosis", "--positive", "HCC"),
    ):
        assert "2 of the study's 4 patients are missing" in (said := refusal("study", step, study.folder, *options))
        assert "P002, P004." in said
    assert "P002, P004." in refusal("extract", study.folder / "cases", "--reader", "A", "-o", tmp_path / "out.csv")


def test_extract_measures_no_excluded_patient_or_lesion(build, tmp_path, command):
    study, cases = build(3)
    for case in cases:
        read(study, case, "A", None, (caliper(), TYPICAL), outline_mm=12)
    command("study", "exclude", study.folder, "P001", "withdrew consent")
    command("study", "exclude", study.folder, "P002", "treated", "--lesion", "1")
    options = "--reader", "A", "--aligned", "--phases", "portal", "--preset", "analysis-kit", "--jobs", "1"
    command("extract", study.folder / "cases", *options, "-o", tmp_path / "out.csv")
    table = read_table(tmp_path / "out.csv", ["case"])
    assert table.texts("case") == ["P001", "P002", "P003"]
    assert list(map(bool, table.texts("portal_original_firstorder_Mean"))) == [False, False, True]
    assert eligible_rows(table, TrainingRequest(table.path, "general", "case"))[1] == {"excluded from the study": 2}


def test_a_patient_who_was_taken_out_on_purpose_is_counted_and_not_imported_again(build, tmp_path, command):
    study, cases = build(3)
    for case, answers in zip(cases, (TYPICAL, BLAND), strict=False):
        for reader in "AB":
            read(study, case, reader, None, (caliper(), answers))
    shutil.rmtree(study.case_folder(cases[2]))
    command("study", "exclude", study.folder, cases[2], "consent withdrawn")
    command("study", "import", study.folder, tmp_path / "exports", "--key", tmp_path / "key")
    found = json.loads(command("study", "compare", study.folder, "--truth", "diagnosis", "--positive", "HCC", "--json"))
    assert found["excluded"] == {"consent withdrawn": 1} and not study.case_folder(cases[2]).exists()


def test_importing_again_brings_back_every_exam_of_a_lost_patient(tmp_path, command):
    for date in ("2024-01-10", "2024-06-12"):
        export(tmp_path / "exports" / date, Identity("ID-1"), date)
    command("study", "new", tmp_path / "study", "--readers", "A")
    for _ in range(2):
        shutil.rmtree(tmp_path / "study" / "cases" / "P001", ignore_errors=True)
        command("study", "import", tmp_path / "study", tmp_path / "exports", "--key", tmp_path / "key")
    first, second = load_case(tmp_path / "study" / "cases" / "P001").by_date
    assert (second.date - first.date).days == 154


@pytest.mark.parametrize("lost", ["P001", "P003"])
def test_a_study_of_the_first_format_knows_its_patients_too(tmp_path, refusal, lost):
    study = shutil.copytree(FORMAT_1 / "study", tmp_path / "study")
    shutil.rmtree(study / "cases" / lost)
    stored = json.loads((study / "study.json").read_bytes())
    (study / "study.json").write_text(json.dumps(stored | {"exclusions": []}), encoding="utf-8")
    assert f"in part: {lost}." in refusal("study", "status", study)
    # With nothing left of the last patient in the study, the key still knows them.
    (study / "clinical.json").unlink()
    key = shutil.copytree(FORMAT_1 / "key", tmp_path / "key")
    assert f"in part: {lost}." in refusal("study", "check", study, "--key", key)


def test_a_key_that_lacks_a_patient_names_them(build, tmp_path, refusal):
    study, _ = build(2)
    (tmp_path / "key" / "P002.json").unlink()
    assert "lacks P002" in refusal("study", "import", study.folder, tmp_path / "exports", "--key", tmp_path / "key")


def test_a_read_that_changes_while_it_is_being_finished_stays_open(build, command, monkeypatch):
    study, (case,) = build(1)
    read(study, case, "B", None, (caliper(), BLAND))
    mark_finished = calls.mark_finished

    def after_another_window(*turn):
        command("read", study.case_folder(case), "--reader", "B", "--new")
        mark_finished(*turn)

    monkeypatch.setattr(calls, "mark_finished", after_another_window)
    with pytest.raises(InputError, match="changed in another window"):
        worklists.finish(study, case, "B", Round.BOTH)
    assert not calls.is_finished(study, case, "B", Round.BOTH)
