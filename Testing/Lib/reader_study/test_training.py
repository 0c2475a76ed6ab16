"""Which of a study's lesions reach the table that a model is trained on."""

import json

import pandas as pd
import pytest

from RadiomicsHCCLib.studies.cohort import eligible_rows
from RadiomicsHCCLib.studies.request import TrainingRequest
from RadiomicsHCCLib.tables import read_table, write_records
from RadiomicsHCCLib.workflows.cohort import extracting
from RadiomicsHCCLib.workflows.reader_study import modelling
from Testing.small_study import BLAND, TYPICAL, caliper, read


@pytest.mark.parametrize(
    ("recipe", "label", "reason"),
    [("diagnosis", "diagnosis", "n/a"), ("diagnosis", "diagnosis", "-"), ("early-hcc", "became_hcc", "motion")],
)
def test_an_excluded_lesion_is_not_trained_on(build, command, refusal, monkeypatch, recipe, label, reason):
    study, (excluded, kept) = build(2)
    for case in (excluded, kept):
        for reader in "AB":
            read(study, case, reader, None, (caliper(), TYPICAL), outline_mm=12)
    command("study", "exclude", study.folder, excluded, reason, "--lesion", "1")

    def measured(items, order, progress):
        row = {"observation": 1, "became_hcc": "yes", "original_glcm_Contrast": 0.5}
        write_records(order.output, [item.carried | row for item in items])
        return extracting.Extracted(len(items), 0, [], [])

    monkeypatch.setattr(extracting, "extract_items", measured)
    sides = ["--positive", "HCC"] if label == "diagnosis" else []
    refusal("study", "train", study.folder, "--recipe", recipe, "--label", label, *sides)  # too few patients
    (path,) = study.folder.glob("models/*/cohort.csv")
    table, _ = eligible_rows(read_table(path, ["case"]), TrainingRequest(path, recipe, label, exclude="excluded"))
    assert len(pd.read_csv(path)) == 2 and table.texts("case") == [kept]


def test_a_model_of_the_whole_liver_takes_no_lesion_out_of_the_comparison(build, command, monkeypatch, tmp_path):
    study, cases = build(2)
    for case in cases:
        for reader in "AB":
            read(study, case, reader, None, (caliper(), TYPICAL))
    for name in ("predictions.csv", modelling.TABLE):
        write_records(tmp_path / name, [{"case": case, "score": 0.5, "call": "HCC", "excluded": ""} for case in cases])
    model = modelling.StudyModel(
        tmp_path, modelling.Training("cirrhosis", "Diagnosis"), "Logistic", ("CCA", "HCC"), "", tmp_path
    )
    monkeypatch.setattr(modelling, "models_of", lambda study: [model])
    assert "2 lesions in 2" in command("study", "compare", study.folder, "--truth", "diagnosis", "--positive", "HCC")


def test_a_lesion_whose_pathology_is_pending_is_no_negative(build, join, command, refusal, monkeypatch):
    study, cases = build(4)
    for case, signs in zip(cases, (TYPICAL, BLAND, TYPICAL, TYPICAL), strict=True):
        for reader in "AB":
            read(study, case, reader, None, (caliper(), signs))
    join("MRN,Pathology\n73100,HCC\n73101,CCA\n73102,HCC G2\n73103,pending\n")
    monkeypatch.setattr(extracting, "extract_items", lambda *given: pytest.fail("it must ask before the long work"))
    for step in (["compare", "--truth"], ["train", "--recipe", "diagnosis", "--label"]):
        assert "--negative" in refusal("study", step[0], study.folder, *step[1:], "pathology", "--positive", "HCC")
    sides = ["--positive", "HCC,HCC G2", "--negative", "CCA"]
    found = json.loads(command("study", "compare", study.folder, "--truth", "pathology", *sides, "--json"))
    assert [found["tests"]["EASL 2018, consensus"][count] for count in ("tp", "fn", "fp", "tn")] == [2, 0, 0, 1]
    assert found["excluded"] == {"Pathology is pending": 1} and found["label_counts"]["left_out"] == {"pending": 1}

    def measured(items, order, progress):
        write_records(
            order.output, [item.carried | {"observation": 1, "original_glcm_Contrast": 0.5} for item in items]
        )
        return extracting.Extracted(len(items), 0, [], [])

    monkeypatch.setattr(extracting, "extract_items", measured)
    message = refusal("study", "train", study.folder, "--recipe", "diagnosis", "--label", "pathology", *sides)
    assert "only 1 patient(s) have Pathology CCA" in message


def test_a_model_that_release_0_2_trained_is_still_listed(build):
    study, _ = build(1)
    (folder := study.folder / "models" / "diagnosis-diagnosis-hcc").mkdir(parents=True)
    order = {"recipe": "diagnosis", "label": "Diagnosis", "positive": "HCC", "phases": [], "limits_as_values": False}
    (folder / "training.json").write_text(json.dumps({"format_version": 1, **order, "repeats": 5, "seed": 0}))
    metrics = {"model": "Signature", "auc": 0.8, "auc_ci": [0.7, 0.9], "synthetic": True, "patients": 40}
    (folder / "metrics.json").write_text(json.dumps(metrics | {"classes": ["other", "HCC"], "files": ["roc.svg"]}))
    (model,) = modelling.models_of(study)
    assert model.settings == modelling.Training("diagnosis", "Diagnosis", "HCC")
