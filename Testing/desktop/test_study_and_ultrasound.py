"""docs/researcher/tutorial.md, and the simulated RF."""

import re

import numpy as np
import pandas as pd
import pytest

from Testing.desktop.tutorials import run_the_study


def test_the_sample_study(start):
    user = start("HCC Study", (1366, 768))
    run_the_study(user)
    assert "24 lesions in 24 patients" in user.reads("resultLabel")
    assert user.quit() == 0


def test_the_ultrasound_sample(start, tmp_path):
    user = start("HCC Ultrasound", (1366, 768))
    user.click("sampleButton", "pointsButton")
    for x, y in ((-8, 40), (0, 30), (8, 40), (0, 50)):
        user.click_at(user.point("B-mode", (x, y, 0)))
    user.choose("overlayCombo", "Attenuation")
    assert float(re.match(r"\d+", user.reads("regionLabel"))[0]) == pytest.approx(np.pi * 8 * 10, rel=0.05)
    user.drag("B-mode", (0, 50, 0), (0, 60, 0))
    user.choose_file("saveButton", tmp_path)
    user.accept_download()
    assert pd.read_csv(tmp_path / "features.csv")["area_mm2"][0] == pytest.approx(np.pi * 8 * 15, rel=0.05)
    assert user.quit() == 0
