"""The HCC Reader's self-test."""

from functools import partial

import slicer

from RadiomicsHCCLib.cases.open_case import DEFAULT_READER, DEFAULT_ROUND
from RadiomicsHCCLib.phantom.patient import make_patient
from RadiomicsHCCLib.worker.packages import Need
from RadiomicsHCCLib.workflows.report import reporting
from RadiomicsHCCLib.workflows.samples.demo import make_sample_case
from RadiomicsHCCWidgets.selfTest.driver import Driver

_PORTAL_VIEW = "HCCExam2"
_TWO_PIXELS_MM = 5  # of a small view that shows the whole liver


def readTheSample(driver: Driver) -> None:
    session, hanging = driver.panel.session, driver.panel.viewer.hanging
    with driver.step("Import the sample and hang its phases"):
        session.open(driver.work(partial(make_sample_case, driver.folder)).folder, DEFAULT_READER, DEFAULT_ROUND)
        driver.wait(lambda: not hanging.loading)
        assert all(hanging.viewsShowing(image.id) for image in session.exam.images), "A phase is in no view."
    with driver.step("Show every tab"):
        for title in driver.panel.tabs:
            driver.showTab(title)
    with driver.step("Measure with the mouse"):
        driver.showTab("Read")
        driver.click("newButton")
        lesion = make_patient().current.lesions[0]
        driver.clickInView(_PORTAL_VIEW, *lesion.caliper)
        assert abs(session.sighting.size_mm - lesion.size_mm) < _TWO_PIXELS_MM, (
            f"The caliper measures {session.sighting.size_mm} mm."
        )
    with driver.step("Open the outline in the Segment Editor, and accept it"):
        if session.sighting.outline is None:  # the user has turned automatic outlines off
            driver.click("redrawButton")
        driver.click("editButton")
        assert slicer.util.findChildren(driver.control("editorHolder"), "Paint"), "The editor has no Paint button."
        driver.click("acceptButton")
    with driver.step("Score, and report"):
        driver.click("cirrhosis_yes", "agent_extracellular", "usualButton")
        driver.click("aphe_nonrim", "washout_portal", "capsule_absent")
        driver.expect("headlineLabel", "LR-5")
        driver.showTab("Report")
        assert "LR-5" in driver.control("reportText").plainText
    _withPackages(driver)


def _withPackages(driver: Driver) -> None:
    session = driver.panel.session
    if driver.has(step := "Register the prior, and accept the caliper that is proposed on it", Need.REGISTRATION):
        with driver.step(step):
            driver.showTab("Read")
            if not (session.alignment and session.alignment.quality):  # It may have been done in the background.
                driver.click("registerButton")
            driver.click("acceptMassButton")
            driver.expect("priorLabel", "threshold growth")
    if driver.has(step := "Run the embedded model", Need.ANALYSIS):
        with driver.step(step):
            driver.showTab("Research")
            driver.panel.model.chooser.choose(0)
            session.notify()
            driver.click("runButton")
            driver.expect("resultLabel", "HCC")
    if driver.has(step := "Write the HTML report", Need.ANALYSIS):
        with driver.step(step):
            (page,) = driver.work(partial(reporting.export, session.opened, session.exam, driver.folder / "page.html"))
            assert "LR-5" in page.read_text(encoding="utf-8")
