"""Two real patients from start to finish. The calipers are model-labelled."""

import json

import numpy as np
import pytest

from RadiomicsHCCLib.cases.open_case import open_case
from Testing.desktop.application import until

CT_TUMOR = ((-165.0, 15.0, -150.0), (-75.0, 15.0, -150.0))
CT_TUMOR_BEFORE = ((-170.0, -15.0, -135.0), (-75.0, -15.0, -135.0))
MR_TUMOR = ((-101.0, 26.0, -32.3), (-62.2, 26.0, -32.3))


def stored_outline(user):
    opened = open_case(user.ask("session().opened.folder"))
    outline = opened.annotations.observation(1).on(opened.case.exam().id).outline
    return opened.mask(outline)


def holds(outline, point):
    index = outline.TransformPhysicalPointToIndex(point)
    return all(0 <= at < size for at, size in zip(index, outline.GetSize(), strict=True)) and bool(outline[index])


def saved_report(user, folder):
    user.tab("Report")
    for button, name in (("saveHtmlButton", "report.html"), ("saveJsonButton", "report.json")):
        user.choose_file(button, folder / name)
        user.accept_download()
    assert (folder / "report.html").read_text(encoding="utf-8").count("data:image/jpeg;base64,") >= 2
    return json.loads((folder / "report.json").read_bytes())


def test_a_ct_before_and_after_chemoembolization(user, shared_data, tmp_path):
    user.open(shared_data / "liver_ct_tace" / "two_dates.zip")
    phases = ["pre", "arterial", "portal"]
    assert user.ask("set(views())") == {*phases, *(f"prior {phase}" for phase in phases)}

    user.click("newButton")
    user.draw_caliper("portal", *CT_TUMOR)
    user.click("acceptButton")

    user.tab("Read")
    user.find_on_prior()
    user.click("measurePriorButton")
    user.draw_caliper("prior portal", *CT_TUMOR_BEFORE)

    user.tab("Read")
    user.click("cirrhosis_yes", "status_treated", "treatment_nonradiation", "masslike_present")
    user.type("viable_size_mm_text", 30)
    user.tab("Research")
    assert "trained on MRI, and this exam is CT" in user.reads("stateLabel")

    (observation,) = saved_report(user, tmp_path)["observations"]
    assert observation["size_mm"] == pytest.approx(90, abs=2)
    assert user.quit() == 0


def test_an_mri_with_the_brush_a_model_and_a_map(user, shared_data, tmp_path):
    user.open(shared_data / "liver_mr_hcc" / "dicom")
    user.click("confirmAgentButton", "newButton")
    user.draw_caliper("delayed", *MR_TUMOR)

    middle, beside, beyond = tuple(np.mean(MR_TUMOR, axis=0)), (-81.0, 60.0, -32.3), (-40.0, 60.0, -32.3)
    assert [holds(stored_outline(user), point) for point in (middle, beside, beyond)] == [True, False, False]
    user.click("editButton")
    until(lambda: user.ask("in_sight('Paint')"), "the brush to scroll into sight")
    user.click("Paint")
    user.drag("delayed", middle, beside)
    user.drag("delayed", beside, beyond)
    assert all(holds(stored_outline(user), point) for point in (middle, beside, beyond))
    user.click("UndoButton", "UndoButton")
    assert [holds(stored_outline(user), point) for point in (middle, beside, beyond)] == [True, False, False]
    user.click("acceptButton")

    user.tab("Read")
    user.click("status_untreated", "benign_call_none")
    user.tab("Research")
    user.click("runButton")
    user.accept_download()
    assert "Probability of HCC" in user.reads("resultLabel")

    user.tab("Research")
    user.click("mapButton")
    user.accept_download()
    user.click_cell("spotTable", 0)

    (observation,) = saved_report(user, tmp_path)["observations"]
    assert observation["size_mm"] == pytest.approx(38.8, abs=1)
    assert observation["model_results"][0]["model"] == "hcc-vs-other-delayed"
    assert user.quit() == 0
