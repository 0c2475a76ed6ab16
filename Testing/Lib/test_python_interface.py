import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import SimpleITK as sitk

import RadiomicsHCCLib as hcc
from Testing.commands import run, run_json
from Testing.folders import ROOT, contents
from Testing.small_study import ball, on_grid


def test_the_import_loads_nothing_heavy():
    code = "import sys, RadiomicsHCCLib as hcc; hcc.InputError; print({'numpy', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).strip() == "set()"
    assert all(callable(getattr(hcc, name)) and getattr(hcc, name).__doc__ for name in hcc.__all__)


@pytest.mark.parametrize(
    ("commands", "unused"),
    [
        ([""], "scipy.signal scipy.stats highdicom numba pandas matplotlib sklearn h5py itk"),
        (["import", "read", "report", "feature-map", "score"], "scipy.spatial RadiomicsHCCLib.workflows.cohort"),
    ],
)
def test_commands_start_without_slow_libraries_that_they_may_never_use(commands, unused):
    code = f"from RadiomicsHCCLib.cli.main import *; [*map(build_parser, {commands})]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd=ROOT).split()
    assert "RadiomicsHCCLib.cli.read_command" in loaded
    assert not set(loaded) & set(unused.split())


def test_the_manuals_page_runs_and_writes_only_the_file_that_it_names(tmp_path, monkeypatch):
    rng, rows = np.random.default_rng(0), []
    for index in range(16):  # The lesions of the even patients are mottled.
        (folder := tmp_path / "cohort" / f"P{index:02d}").mkdir(parents=True)
        voxels = np.where(ball(), 200, 400) + rng.normal(0, 1, ball().shape) * np.where(ball(), 40 - index % 2 * 28, 12)
        sitk.WriteImage(on_grid(voxels.astype(np.int16)), folder / "portal.nrrd")
        sitk.WriteImage(on_grid(ball().astype(np.uint8)), folder / "lesion.nrrd")
        rows.append({"id": folder.name, "diagnosis": "CCA" if index % 2 else "HCC"})
    pd.DataFrame(rows).to_csv(tmp_path / "cohort" / "patients.csv", index=False)
    before, page = contents(tmp_path), {}
    monkeypatch.chdir(tmp_path)

    text = (ROOT / "docs" / "researcher" / "python.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), page)

    assert [str(path) for path in contents(tmp_path).keys() - before.keys()] == ["model.json"]
    assert page["result"].auc > 0.9 and page["comparison"].metrics["tests"]["score"]["auc"] > 0.9
    assert page["roc"].axes[0].lines and page["roc"]._repr_png_().startswith(b"\x89PNG")
    assert list(page["scores"]["call"]) == [row["diagnosis"] for row in rows]
    assert sitk.GetArrayFromImage(page["mask"]).sum() == pytest.approx(ball().sum(), rel=0.25)
    assert page["category"] == "LR-5"
    from_files = hcc.extract("cohort/P00/portal.nrrd", "cohort/P00/lesion.nrrd", "lifex-45", modality="mr")
    assert from_files == page["features"].loc[0, list(from_files)].to_dict()


@pytest.fixture
def table():
    rng = np.random.default_rng(1)
    truth = np.resize(["HCC", "ICC", "pending"], 60)
    numbers = {name: rng.normal(truth == "HCC", 1.5) for name in "abc"}
    return pd.DataFrame({"id": [f"{index:03d}" for index in range(60)], "truth": truth, **numbers})


def test_a_frame_trains_as_its_file_does_by_the_command(table, tmp_path):
    table.to_csv(tmp_path / "table.csv", index=False)
    options = ("--label", "truth", "--positive", "HCC", "--negative", "ICC", "--patient", "id", "--repeats", 1)
    run("train", tmp_path / "table.csv", "--recipe", "general", *options, "--ignore", "c", "-o", tmp_path / "command")
    result = hcc.train(table, "truth", positive="HCC", negative=["ICC"], patient="id", repeats=1, ignore="c")
    result.save(tmp_path / "python")
    assert contents(tmp_path / "python", "*.csv") == contents(tmp_path / "command", "*.csv")
    assert result.auc == json.loads((tmp_path / "command" / "metrics.json").read_bytes())["auc"]
    assert list(result.predictions["id"][:2]) == ["000", "001"]


def test_an_error_names_the_parameter_and_not_the_commands_option(table):
    with pytest.raises(hcc.InputError, match=r"`table`: truth has .* with `negative`") as error:
        hcc.compare(table, "truth", "a", positive="HCC")
    assert "--" not in str(error.value)
    with pytest.raises(hcc.InputError, match="`modality` is 'pet'"):
        hcc.outline_liver(on_grid(ball().astype(np.int16)), "pet")


def test_agreement_gives_the_kappa_of_a_table_worked_by_hand():
    # They agree on 35 of 50, and would on 25 by chance.
    pairs = [("yes", "yes")] * 20 + [("yes", "no")] * 5 + [("no", "yes")] * 10 + [("no", "no")] * 15
    assert hcc.agreement(pd.DataFrame(pairs, columns=["a", "b"]), ["a", "b"]).metrics["kappa"] == pytest.approx(0.4)


def test_a_case_gives_what_was_read_in_it(phantom, phantom_export, tmp_path):
    case, lesion = hcc.import_case(phantom_export, tmp_path / "case"), phantom.current.lesions[0]
    assert [str(exam.date) for exam in case.exams] == ["2024-02-14", "2024-06-12"]
    run_json("read", case.folder, "--diameter=" + ",".join(map(str, np.ravel(lesion.caliper))))
    case = hcc.open_case(case.folder)
    assert case.report()["observations"][0]["size_mm"] == pytest.approx(lesion.size_mm, abs=0.1)
    middle = np.mean(lesion.caliper, axis=0).tolist()
    assert case.outline(1)[case.image("portal").TransformPhysicalPointToIndex(middle)] == 1


def test_scores_pair_with_the_rows_of_a_sorted_frame(table):
    table = table.sort_values("a").assign(note="two\nlines")
    result = hcc.train(table, "truth", positive="HCC", negative="ICC", patient="id", repeats=1, recipe="diagnosis")
    assert len(result.predictions) == 40
    assert result.predictions["id"].to_dict() == table.loc[table["truth"] != "pending", "id"].to_dict()
    pd.testing.assert_frame_equal(result.model.predict(table)[table.columns], table)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_score_keeps_a_frames_index_and_types_and_takes_a_list_of_answers():
    index = pd.Index(["b", None, "a", "a"], name="lesion")
    lesions = pd.DataFrame({0: [24, None, 8, 24], "code": ["1.10", None, "1e5", "7"]}, index)
    values = {"risk": "cirrhosis", "exam": "ct", "aphe": True, "washout": ["portal", "delayed"], "capsule": []}
    scored = hcc.score(lesions, columns={"size_mm": 0}, values=values, usual=True)
    pd.testing.assert_frame_equal(scored[[0, "code"]], lesions.dropna())
    assert list(scored["lirads_category"]) == ["LR-5", "LR-4", "LR-5"]
    scored[0] = 8
    again = hcc.score(scored, columns={"size_mm": 0}, values=values, usual=True)
    assert list(again["lirads_category"]) == ["LR-4"] * 3


@pytest.mark.parametrize("wrong", [{"sed": 1}, {"repeats": 0}, {"seed": None}, {"phases": "late"}, {"external": 3}])
def test_a_wrong_argument_of_train_is_named(table, wrong):
    with pytest.raises(hcc.InputError, match=f"`{next(iter(wrong))}`"):
        hcc.train(table, "truth", **wrong)


def test_a_mask_with_two_labels_needs_a_choice_as_its_file_does():
    labels = np.where(ball(), 2, 1).astype(np.uint8)
    image, mask = on_grid(labels * 10), on_grid(labels)
    with pytest.raises(hcc.InputError, match="`label`"):
        hcc.extract(image, mask, "lifex-45")


def test_a_timestamp_is_stored_as_a_date(tmp_path):
    sitk.WriteImage(on_grid(np.random.default_rng(0).normal(300, 50, ball().shape)), tmp_path / "portal.nrrd")
    case = hcc.import_case(tmp_path / "portal.nrrd", tmp_path / "case", date=pd.Timestamp("2024-06-12 09:30"))
    assert str(case.exams[0].date) == "2024-06-12"
    with pytest.raises(hcc.InputError, match="`date`"):
        hcc.import_case(tmp_path / "portal.nrrd", tmp_path / "other", date="12/06/2024")


def test_a_model_for_each_phase_is_not_saved_as_one_of_them(tmp_path):
    with pytest.raises(hcc.InputError, match="hcc-vs-other-portal"):
        hcc.load_model("hcc-vs-other").save(tmp_path / "model.json")


def test_a_class_that_is_named_as_its_column_stays_and_a_repeated_header_goes(table):
    table = table[["truth", "id", "a", "b"]].rename(columns={"truth": "HCC"})
    table = pd.concat([table, pd.DataFrame([table.columns], [60], table.columns)])
    options = {"positive": "HCC", "negative": "ICC", "patient": "id"}
    assert "HCC (20)" in str(hcc.compare(table, "HCC", "a", **options))
    assert len(hcc.train(table, "HCC", **options, recipe="diagnosis", repeats=1).predictions) == 40
