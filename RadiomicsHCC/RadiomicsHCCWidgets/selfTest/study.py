"""HCC Study's self-test."""

from functools import partial

from RadiomicsHCCLib.worker.packages import Need
from RadiomicsHCCLib.workflows.samples.reader_study import make_sample_study
from RadiomicsHCCWidgets.selfTest.driver import Driver

_PATIENTS = 5


def runTheSample(driver: Driver) -> None:
    with driver.step("Build the sample study"):
        driver.panel.session.open(driver.work(partial(make_sample_study, driver.folder, _PATIENTS)).folder)
    with driver.step("Show every tab"):
        for title in driver.panel.tabs:
            driver.showTab(title)
    with driver.step("List the patients and their reads"):
        driver.showTab("Cohort")
        assert driver.control("patientTable").rowCount == _PATIENTS
        driver.showTab("Reads")
        driver.expect("progressText", f"{_PATIENTS - 1} of {_PATIENTS} finished")
    if driver.has(step := "Compare the readers with the truth", Need.ANALYSIS):
        with driver.step(step):
            driver.showTab("Compare")
            driver.click("compareButton")
            driver.expect("resultLabel", f"{_PATIENTS - 1} lesions")
