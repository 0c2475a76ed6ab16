"""Writes the manual's pictures into Resources/Screenshots, from synthetic patients in the test host."""

import os
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from RadiomicsHCCLib.phantom import speckle
from RadiomicsHCCLib.phantom.cohorts import make_cohort_patient
from RadiomicsHCCLib.phantom.patient import make_patient
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.phantom_cases import write_case
from Testing.benchmarks.measuring import run_parts
from Testing.host.user import STUDY, ULTRASOUND, User
from Testing.Slicer.test_study import run_study

FOLDER = Path(__file__).parents[1] / "Resources" / "Screenshots"


def shrink(path):
    Image.open(path).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        path, optimize=True
    )


def photograph(page, scratch):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        raise SystemExit("The report's picture needs chromium on the PATH.")
    options = ["--headless", "--disable-gpu", "--disable-background-networking", "--no-first-run", "--hide-scrollbars"]
    options += ["--no-sandbox"] * (os.geteuid() == 0)
    options += [f"--user-data-dir={scratch}", "--window-size=980,1560", f"--screenshot={FOLDER / 'report.png'}"]
    subprocess.run([browser, *options, page.as_uri()], check=True, capture_output=True)
    shrink(FOLDER / "report.png")


def shoot_as(user, name, widget=None):
    user.app.screenshot(FOLDER / f"{name}.png", widget)
    shrink(FOLDER / f"{name}.png")


def heat_map(scratch):
    user, patient = User(scratch / "cases"), make_cohort_patient("mvi", 0)
    exam = replace(patient.exams[0], lesion=None, images={Phase.PORTAL: patient.exams[0].images[Phase.PORTAL]})
    user.open(write_case(replace(patient, exams=(exam,)), scratch / "mapped", np.random.default_rng(0)).folder)
    user.tab("Map")
    user.click("mapButton")
    user.clickRow(user.named("spotTable"), 0)
    shoot_as(user, "map")
    user.leave()


def ultrasound(scratch):
    user = User(scratch / "cases", ULTRASOUND)
    user.click("sampleButton", "pointsButton")
    for x, y in speckle.liver_with_lesion(True, np.random.default_rng(0))[1]:
        user.clickView("B-mode", (x, y, 0))
    user.wait()
    user.choose("overlayCombo", "Attenuation")
    shoot_as(user, "ultrasound")
    user.leave()


def study(scratch):
    user = User(scratch / "cases", STUDY)

    def shoot(name):
        if name in ("study-phases", "study-train", "adjudication"):
            shoot_as(user, name, user.holder if name.startswith("study") else None)

    run_study(user, scratch, shoot)
    user.leave()


def reader(scratch):
    user, patient = User(scratch / "cases"), make_patient()
    shoot = partial(shoot_as, user)
    user.click("sampleButton")
    shoot("images")
    user.click("confirmAgentButton", "alignButton")
    user.tab("Compare")
    user.click("registerButton")
    for now, before in zip(patient.current.lesions, patient.prior.lesions, strict=True):
        user.click("newButton")
        user.drawCaliper("portal", *now.caliper)
        user.type("segmentEdit", now.liver_segment)
        user.tab("Compare")
        user.click("jumpButton", "measureButton")
        user.drawCaliper("prior portal", *before.caliper)
    user.tab("Score")
    user.click("cirrhosis_yes", "usualButton", "benign_call_definite")
    user.select(2)
    user.click("usualButton", "aphe_rim", "washout_absent", "capsule_absent", "targetoid_delayed_central_enhancement")
    user.select(1)
    user.click("usualButton", "is_mass_yes", "aphe_nonrim", "washout_portal", "washout_delayed", "capsule_delayed")
    user.reach("targetoid_peripheral_washout")
    shoot("score")
    user.tab("Measure")
    shoot("measure")
    user.click("acceptButton")
    user.tab("Compare")
    user.click("checkerboardCheck")
    user.reach("nudgeLeftButton")
    shoot("compare")
    user.tab("Model")
    user.click("runButton")
    shoot("model")
    user.tab("Report")
    user.answerDialog(scratch / "report.html")
    user.click("saveHtmlButton")
    user.leave()
    photograph(scratch / "report.html", scratch / "browser")


if __name__ == "__main__":
    run_parts(reader, heat_map, ultrasound, study)
