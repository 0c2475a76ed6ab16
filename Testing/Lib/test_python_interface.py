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
