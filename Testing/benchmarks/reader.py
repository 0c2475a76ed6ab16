"""How long the reader waits, in the test host: for the form, for the first images, and on a small and a large CT."""

import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.criteria.answers import Cirrhosis
from RadiomicsHCCLib.phantom.patient import make_patient
from RadiomicsHCCLib.workflows.case import aligning, editing, outlining
from RadiomicsHCCLib.workflows.samples.demo import make_sample_case
from Testing.benchmarks.large_ct import write_large_ct
from Testing.benchmarks.steps import real_ct
from Testing.benchmarks.two_date_mri import write_two_date_mri
from Testing.folders import DATA
from Testing.host.user import LEFT, User

BUDGET_MS = 50
OBSERVATIONS = 6
CLICKS = 200


def make_case(folder):
    make_sample_case(folder)
    before = opened = open_case(folder)
    patient = make_patient()
    for index in range(OBSERVATIONS):
        opened, number = editing.add_observation(opened, "exam2")
        for exam, truth in zip(opened.case.by_date, (patient.prior, patient.current), strict=True):
            caliper = Caliper(exam.reference_image.id, *truth.lesions[index % 3].caliper)
            opened = editing.answer_as_usual(editing.measure(opened, number, caliper), number, exam.id)
        opened = outlining.attach(opened, number, outlining.draw_outline(opened, number, caliper))
    save(before, editing.answer_patient(opened, "exam2", cirrhosis=Cirrhosis.YES))


def time_the_form():
    with tempfile.TemporaryDirectory() as scratch:
        make_case(Path(scratch) / "case")
        user = User(Path(scratch) / "cases")
        user.open(Path(scratch) / "case")
        user.tab("Read")
        user.click("is_mass_yes", "washout_portal", "capsule_absent")
        times_ms = []
        for name, category in [("aphe_nonrim", "LR-5"), ("aphe_none", "LR-4")] * (CLICKS // 2):
            button = user.reach(name)
            started = time.perf_counter()
            QTest.mouseClick(button, LEFT, pos=QPoint(8, 8))
            user.app.qt.processEvents()
            times_ms.append(1000 * (time.perf_counter() - started))
            assert user.reads("headlineLabel").startswith(category)
        user.leave()
    for name, value in zip(
        ("median", "95th percentile", "slowest"), np.percentile(times_ms, (50, 95, 100)), strict=True
    ):
        print(f"{name} of {CLICKS} clicks: {value:.0f} ms, {value / BUDGET_MS:.2f} of the {BUDGET_MS} ms budget")


def seconds(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def first_look(user, source):
    user.answerDialog(source if source.is_dir() else [source])
    user.click("folderButton" if source.is_dir() else "filesButton", wait=False)
    user.wait(lambda: user.named("firstLookPicture").isVisible())


def time_the_steps(user, export):
    """Each step lasts until the panel is idle, so it includes the plot of enhancement."""
    found = {"first images": seconds(first_look, user, export), "rest of the import, and hanging": seconds(user.wait)}
    folder = user.session.opened.folder
    user.session.close()
    user.wait()
    found["opening again"] = seconds(user.open, folder)
    x, y, z = user.module.panel.viewer.hanging.link.centre
    for left in (x - 90, x - 50):
        user.click("newButton")
        found["caliper and outline"] = seconds(user.drawCaliper, "portal", (left, y, z), (left + 25, y, z))
    found["answer"] = seconds(user.click, "cirrhosis_yes")
    user.session.register(partial(aligning.align_phases, user.session.opened, user.session.exam))
    user.wait()
    found["answer after a registration"] = seconds(user.click, "usualButton")
    found["other observation"] = seconds(user.select, 1)
    found["slowest tab"] = max(seconds(user.tab, title) for title in ("Course", "Report", "Research", "Case", "Read"))
    user.session.close()
    user.wait()
    return found


def time_real_scans():
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        scratch = Path(name)
        user = User(scratch / "cases")
        stack.callback(user.leave)
        two_dates = {
            "CT": DATA / "liver_ct_tace" / "two_dates.zip",
            "MRI": write_two_date_mri(DATA / "liver_mr_hcc" / "dicom", scratch / "mri"),
        }
        for modality, export in two_dates.items():
            user.wait()
            waited_s = seconds(first_look, user, export)
            print(f"first images of a two-date {modality}: {waited_s:.2f} s, {waited_s / 2:.2f} of the 2 s budget")
            user.wait()
            user.session.close()
        user.wait()
        real = real_ct(scratch)
        small, large = (time_the_steps(user, write_large_ct(real, scratch / str(count), count)) for count in (100, 700))
    print(f"{'step':32} {'100 slices':>11} {'700 slices':>11} {'ratio':>6}")
    for step in small:
        print(f"{step:32} {small[step]:9.2f} s {large[step]:9.2f} s {large[step] / small[step]:6.1f}")


def main():
    time_the_form()
    if DATA.is_dir():
        time_real_scans()


if __name__ == "__main__":
    main()
