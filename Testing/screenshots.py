"""Writes the manual's pictures into Resources/Screenshots, by reading the synthetic patient in the test host."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

from RadiomicsHCCLib.phantom.patient import make_patient
from Testing.host.user import User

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


def main(scratch):
    user, patient = User(scratch / "cases"), make_patient()

    def shoot(name):
        user.app.screenshot(FOLDER / f"{name}.png")
        shrink(FOLDER / f"{name}.png")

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
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
