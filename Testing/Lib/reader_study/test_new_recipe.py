"""A recipe that is registered, and named nowhere else, reaches every command and HCC Study's list."""

import json
import subprocess
import sys

import pandas as pd

from RadiomicsHCCLib.studies.recipes import RECIPES
from RadiomicsHCCLib.workflows.reader_study import modelling
from Testing.folders import ROOT
from Testing.Lib.studies.cohort_tables import cohort
from Testing.Lib.studies.made_up_recipe import RECIPE
from Testing.small_study import TYPICAL, caliper, read


def test_a_registered_recipe_is_offered_measured_and_trained(monkeypatch, build, command, refusal, tmp_path):
    monkeypatch.setitem(RECIPES, RECIPE.name, RECIPE)
    monkeypatch.setenv("COLUMNS", "1000")
    for words in (["train"], ["extract"], ["study", "train"]):
        assert "portal-ridge: Ridge regression on the portal venous phase." in command(*words, "--help")
    assert RECIPE in modelling.recipes_for_cases()

    study, cases = build(2)
    for case in cases:
        for reader in "AB":
            read(study, case, reader, None, (caliper(), TYPICAL), outline_mm=12)
    options = ["--recipe", "portal-ridge", "--jobs", "1"]
    command("extract", study.folder / "cases", *options, "--reader", "A", "-o", tmp_path / "features.csv")
    features = pd.read_csv(tmp_path / "features.csv").filter(like="original_").columns
    assert len(features) and features.str.startswith("portal_").all()
    label = ["--label", "diagnosis", "--positive", "HCC"]
    assert "only 1 patient(s)" in refusal("study", "train", study.folder, *options, *label)

    cohort(signal=2).to_csv(table := tmp_path / "table.csv", index=False)
    options += ["--label", "outcome", "--patient", "patient", "--repeats", "1", "--json", "-o", tmp_path / "out"]
    metrics = json.loads(command("train", table, *options))
    assert (metrics["recipe"], metrics["model"]) == ("portal-ridge", "Ridge") and metrics["auc"] > 0.9


def test_recipes_and_maps_are_offered_without_the_packages_that_slicer_lacks():
    code = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'pandas', 'numba', 'statsmodels']));"
        "import RadiomicsHCCLib.workflows.heat_map.maps;"
        "from RadiomicsHCCLib.workflows.reader_study.modelling import recipes_for_cases;"
        "print(*(recipe.name for recipe in recipes_for_cases()))"
    )
    names = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert names[:5] == ["general", "diagnosis", "early-hcc", "mvi", "cirrhosis"] and "mvi-ultrasound" not in names
