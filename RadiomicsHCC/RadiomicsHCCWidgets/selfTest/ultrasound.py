"""HCC Ultrasound's self-test."""

from functools import partial

from RadiomicsHCCLib.worker.packages import Need
from RadiomicsHCCLib.workflows.ultrasound import scans
from RadiomicsHCCWidgets.selfTest.driver import Driver
from RadiomicsHCCWidgets.ultrasound.ultrasoundScene import VIEW

_POINTS = ((0.0, 40.0, 0.0), (0.0, 60.0, 0.0), (-10.0, 50.0, 0.0), (10.0, 50.0, 0.0))


def mapTheSample(driver: Driver) -> None:
    panel = driver.panel
    with driver.step("Open the simulated RF"):
        panel.open(driver.work(partial(scans.write_sample, driver.folder)))
        driver.wait()
        driver.expect("scanLabel", "simulated")
    with driver.step("Lay each map over the picture"):
        overlays = driver.control("overlayCombo")
        for index in range(1, overlays.count):
            overlays.currentIndex = index
            panel.session.notify()
            driver.wait()
            driver.expect("unitLabel", overlays.currentText)
    with driver.step("Mark a region with the mouse"):
        driver.click("pointsButton")
        driver.clickInView(VIEW, *_POINTS)
        assert len(panel.scene.points) == len(_POINTS), f"{len(panel.scene.points)} points were placed."
        driver.expect("regionLabel", "DEA")
    if driver.has(step := "Save the region's features", Need.ANALYSIS):
        with driver.step(step):
            driver.work(partial(scans.write_results, panel.job, driver.folder / "results"))
            assert (driver.folder / "results" / "features.csv").is_file()
