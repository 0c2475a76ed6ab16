"""The HCC Ultrasound module, on simulated RF."""

import json
import re

import numpy as np
import pandas as pd
import pytest
import slicer
from PySide6 import QtCore
from PySide6.QtTest import QTest

from RadiomicsHCCLib.models.catalogue import embedded_models
from RadiomicsHCCLib.models.model import save_model
from RadiomicsHCCLib.workflows.samples.study_demo import write_cohort
from Testing.commands import run
from Testing.host.user import LEFT, ULTRASOUND
from Testing.Lib.ultrasound.rf_files import echoes, write

OPENS = ULTRASOUND
FOUR = ((-8, 40), (0, 30), (8, 40), (0, 50))


def place(user, button, points):
    user.click(button)
    for x, y in points:
        user.clickView("B-mode", (x, y, 0))
    user.wait()


def area_mm2(user):
    return float(re.match(r"\d+", user.reads("regionLabel"))[0])


def test_it_asks_for_what_the_file_lacks_and_carries_a_region_to_the_lines(user, tmp_path):
    user.answerDialog(write("a.npy", echoes(0.6, lines=96)[None], tmp_path))
    user.click("openButton")
    assert "sampling rate" in user.message and "--" not in user.message and not user.sees("viewGroup")
    for name, text in (("sampling_mhz", "20"), ("line_spacing_mm", "0,3"), ("probe_radius_mm", "40")):
        user.type(name, text)
    assert "depend on the scanner" in user.reads("scanLabel")
    user.choose("overlayCombo", "DEA")
    composite = user.view("B-mode").logic.GetSliceCompositeNode()
    assert slicer.mrmlScene.GetNodeByID(composite.GetForegroundVolumeID()).GetName() == "DEA"
    assert user.reads("unitLabel") == "DEA in arbitrary units" and user.sees("legendPicture")
    user.choose("overlayCombo", "Attenuation")
    assert user.reads("unitLabel") == "Attenuation in dB/cm/MHz"

    place(user, "pointsButton", FOUR)
    assert area_mm2(user) == pytest.approx(np.pi * 8 * 10, rel=0.03)
    mean, error = map(float, re.search(r"Attenuation (\S+) .* error of (\S+)\.", user.reads("regionLabel")).groups())
    assert abs(mean - 0.6) < 2 * error < 0.3
    user.drag("B-mode", (0, 50, 0), (0, 60, 0))
    assert area_mm2(user) == pytest.approx(np.pi * 8 * 15, rel=0.03)
    user.click("windowsFold")
    user.type("gateEdit", "3mm")
    assert area_mm2(user) == pytest.approx(np.pi * 8 * 15, rel=0.03)
    place(user, "drawButton", [(5 + 7 * np.cos(turn), 40 + 7 * np.sin(turn)) for turn in np.arange(8) * np.pi / 4])
    user.clickView("B-mode", (5, 40, 0), QtCore.Qt.RightButton)
    user.wait()
    assert area_mm2(user) == pytest.approx(np.pi * 49, rel=0.04)
    user.answerDialog(tmp_path / "out")
    user.click("saveButton")
    assert pd.read_csv(tmp_path / "out" / "features.csv")["area_mm2"][0] == pytest.approx(np.pi * 49, rel=0.04)
    user.type("probe_radius_mm", "0")  # another picture, so the region no longer holds
    assert user.sees("viewGroup") and not user.sees("regionLabel")
    user.type("frameEdit", "2")
    assert "no frame 2" in user.message and not user.sees("viewGroup")


def test_a_dragged_region_is_measured_only_where_it_comes_to_rest(user):
    user.click("sampleButton")
    place(user, "pointsButton", FOUR)
    view = user.view("B-mode")
    first, *later = (view.pixelOf(user.world("B-mode", (0, y, 0))) for y in (50, 53, 56, 60))
    view.draw()
    QTest.mousePress(view, LEFT, pos=first)
    for pixel in later:
        QTest.mouseMove(view, pixel)
        assert not user.session.jobs.busy
    QTest.mouseRelease(view, LEFT, pos=later[-1])
    user.wait()
    assert area_mm2(user) == pytest.approx(np.pi * 8 * 15, rel=0.03)


def test_a_model_gives_the_command_lines_result_until_the_region_moves(user, tmp_path):
    write_cohort(tmp_path, "mvi-ultrasound", 16)
    run("extract", tmp_path / "labels.csv", "--recipe", "mvi-ultrasound", "--jobs", "1", "-o", tmp_path / "rf.csv")
    options = ["--recipe", "general", "--label", "mvi", "--patient", "patient", "--repeats", "1", "--jobs", "1"]
    run("train", tmp_path / "rf.csv", *options, "-o", tmp_path / "demo")
    user.click("sampleButton")
    assert "simulated" in user.reads("scanLabel")
    save_model(embedded_models()[0], tmp_path / "mri.json")
    user.answerDialog(tmp_path / "mri.json")
    user.click("addModelButton")
    assert "RF features" in user.message
    user.answerDialog(tmp_path / "demo" / "model.json")
    user.click("addModelButton")
    assert not user.named("runButton").isEnabled()
    place(user, "pointsButton", ((-12, 46), (2, 34), (16, 46), (2, 58)))
    user.click("runButton")
    points = " ".join(map(json.dumps, np.ravel(user.module.panel.scene.points).tolist()))
    options = [f"--points={points}", "--model", tmp_path / "demo" / "model.json", "-o", tmp_path / "rf"]
    headline = run("rf", tmp_path / "cases" / "simulated-liver.npz", *options).stdout.splitlines()[0]
    assert headline.removesuffix(".") in user.reads("resultLabel")
    user.drag("B-mode", (2, 58, 0), (2, 62, 0))
    assert not user.sees("resultLabel") and user.named("runButton").isEnabled()
