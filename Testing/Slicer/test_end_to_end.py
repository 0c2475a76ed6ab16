"""The six steps with real clicks, on three patients, against the same steps on the command line."""

import csv
import io
import json
import math
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
import slicer
from PySide6.QtWidgets import QApplication

from RadiomicsHCCLib.imaging.intake import read_image
from Testing.commands import diameter, run, run_json
from Testing.host.widgets import QDesktopServices
from Testing.Lib.imaging.exports import series, write
from Testing.Lib.registration.made_up_motion import make_prior

# Model-labelled calipers across the real tumours.
MR_TUMOR = ((-101.0, 26.0, -32.3), (-62.2, 26.0, -32.3))
CT_TUMOR = ((-140.0, 36.0, -190.0), (-84.0, 36.0, -190.0))
LR5 = ("aphe=nonrim", "washout=portal", "capsule=portal")


def middle(caliper):
    return tuple(np.mean(caliper, axis=0).tolist())


def clicked(user, exam):
    """The caliper as it was stored, to the pixel, for giving the command line the same input."""
    caliper = user.session.observation.on(exam.id).caliper
    return diameter(caliper.start, caliper.end)


def under_cursor(user, label):
    """The point of the view's image that the cursor marks, on the slice that is shown."""
    view, local = user.view(label), [0.0] * 3
    pixel = view.pixelOf(slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLCrosshairNode").GetCrosshairRAS())
    world = view.node.GetXYToRAS().MultiplyPoint([pixel.x(), view.height() - 1 - pixel.y(), 0, 1])[:3]
    view.logic.GetBackgroundLayer().GetVolumeNode().TransformPointFromWorld(world, local)
    return -local[0], -local[1], local[2]


def assert_same_as_command_line(user, case, tmp_path):
    """Report text, every number of the JSON, each outline's voxels and each transform. Returns the JSON."""
    user.tab("Report")
    user.answerDialog(tmp_path / "panel.json")
    user.click("saveJsonButton", "copyButton", "pageButton")
    run("report", case, "-o", tmp_path / "command.json")
    panel = json.loads((tmp_path / "panel.json").read_text())
    assert panel == json.loads((tmp_path / "command.json").read_text())
    *text, page = run("report", case).stdout.splitlines()
    assert QApplication.clipboard().text().strip() == "\n".join(text).strip()
    assert Path(QDesktopServices.opened.pop()).read_text() == Path(page).read_text()
    assert Path(page).read_text().count("data:image/jpeg;base64,") >= 3

    folder = user.session.opened.folder
    (ours,), (theirs,) = (list(each.rglob("*.seg.nrrd")) for each in (folder, case))
    assert np.array_equal(*(sitk.GetArrayFromImage(sitk.ReadImage(path)) for path in (ours, theirs)))
    (ours,), (theirs,) = (list(each.rglob("transform.h5")) for each in (folder, case))
    point = user.session.sighting.caliper.centre
    assert sitk.ReadTransform(ours).TransformPoint(point) == sitk.ReadTransform(theirs).TransformPoint(point)
    return panel


def test_phantom_takes_all_six_steps(user, phantom, phantom_export, tmp_path):
    now, before = phantom.current.lesions[0], phantom.prior.lesions[0]
    user.open(phantom_export)
    assert [user.named(f"phase_{image.id}").currentText() for image in user.session.exam.images] == [
        *("precontrast", "arterial", "portal venous", "delayed")
    ]
    user.click("confirmAgentButton", "newButton")
    user.drawCaliper("portal", *now.caliper)
    assert user.session.sighting.size_mm == pytest.approx(now.size_mm, abs=1.2)
    user.click("acceptButton")

    user.tab("Read")
    user.click("registerButton", "jumpButton")
    assert math.dist(under_cursor(user, "prior portal"), phantom.to_prior(middle(now.caliper))) < 3
    user.click("measurePriorButton")
    user.drawCaliper("prior portal", *before.caliper)
    assert user.session.observation.on(user.session.prior.id).size_mm == pytest.approx(before.size_mm, abs=1)

    user.tab("Read")
    user.click("cirrhosis_yes", "usualButton", "is_mass_yes", "aphe_nonrim", "washout_portal")
    assert "Still to answer: enhancing capsule" in user.reads("headlineLabel")
    assert "EASL 2018: HCC" in user.reads("headlineLabel")
    user.click("capsule_portal")
    assert user.reads("headlineLabel").startswith("LR-5")
    assert user.observations[0][3].endswith("threshold")

    user.tab("Research")
    user.click("runButton")
    shown = user.reads("resultLabel")

    case, exam, prior = tmp_path / "case", user.session.exam, user.session.prior
    run("import", phantom_export, "--case", case)
    answers = ("--patient", "cirrhosis=yes", "--usual", "--answer", "is_mass=yes", *LR5)
    run("read", case, "--agent", "extracellular", clicked(user, exam), "--accept-outline", *answers, "--register")
    run("read", case, "--exam", prior.date, "--observation", 1, clicked(user, prior), "--no-outline")
    (row,) = csv.DictReader(io.StringIO(run("predict", "hcc-vs-other", case).stdout))
    assert f"{float(row['score']):.0%}" in shown
    assert "AUC is 0.70 (95% CI 0.59 to 0.80)" in shown
    assert "sphericity" not in shown
    (observation,) = assert_same_as_command_line(user, case, tmp_path)["observations"]
    assert (observation["lirads_category"], observation["threshold_growth"]) == ("LR-5", "yes")
    assert observation["model_results"][0]["model"] == "hcc-vs-other-portal"


@pytest.mark.slow
def test_real_mr_with_a_made_up_prior(user, shared_data, tmp_path):
    source = shared_data / "liver_mr_hcc" / "dicom"
    image, to_prior = make_prior(read_image(source)[0])
    slices = series(
        sitk.GetArrayFromImage(image).round().clip(0).astype(np.int16),
        name="Ax Vibe Post_5 MIN DELAYED",
        PatientID="TCGA-DD-A4NJ",
        PatientName="TCGA-DD-A4NJ",
        StudyDate="20031130",
        PixelSpacing=list(image.GetSpacing()[:2]),
    )
    for index, dataset in enumerate(slices):
        dataset.ImagePositionPatient = [round(value, 4) for value in image.TransformIndexToPhysicalPoint((0, 0, index))]
    write(tmp_path / "prior", slices)

    user.open(source)
    user.open(tmp_path / "prior", add=True)
    assert user.reads("agentLabel").endswith("Proposed: 1 phase and gadobenate. For the prior: 1 phase.")
    user.click("confirmAgentButton", "newButton")
    user.drawCaliper("delayed", *MR_TUMOR)
    user.click("acceptButton")
    user.tab("Read")
    user.click("registerButton")
    assert math.dist(under_cursor(user, "prior delayed"), to_prior(middle(MR_TUMOR))) < 2.5
    user.click("measurePriorButton")
    user.drawCaliper("prior delayed", *map(to_prior, MR_TUMOR))
    assert "no threshold growth" in user.reads("priorLabel")
    user.tab("Read")
    assert "one contrast phase (delayed). LI-RADS needs a multiphase" in user.reads("headlineLabel")
    assert not user.sees("aphe_nonrim")
    user.click("status_untreated", "benign_call_none")
    user.tab("Research")
    user.click("runButton")
    assert "Probability of HCC" in user.reads("resultLabel")

    case, exam, prior = tmp_path / "case", user.session.exam, user.session.prior
    run("import", source, "--case", case)
    run("import", tmp_path / "prior", "--case", case)
    answers = ("--answer", "status=untreated", "benign_call=none")
    run("read", case, "--agent", "gadobenate", clicked(user, exam), "--accept-outline", *answers, "--register")
    run("read", case, "--exam", prior.date, "--observation", 1, clicked(user, prior), "--no-outline")
    run("predict", "hcc-vs-other", case)
    (observation,) = assert_same_as_command_line(user, case, tmp_path)["observations"]
    assert observation["lirads_category"] == "not_applicable"
    assert observation["size_mm"] == pytest.approx(38.8, abs=1.2)
    assert observation["model_results"][0]["model"] == "hcc-vs-other-delayed"


def test_real_ct_zip(user, shared_data, tmp_path):
    source = shared_data / "liver_ct_hcc" / "arterial_and_portal.zip"
    user.open(source)
    assert [view.node.GetLayoutLabel() for view in user.app.layouts.shown] == ["arterial", "portal"]
    user.click("alignButton")
    assert user.reads("alignLabel").startswith("1 of 1 phases are aligned")
    user.click("newButton")
    user.drawCaliper("arterial", *CT_TUMOR)
    user.click("acceptButton")
    user.tab("Read")
    user.type("ageEdit", "60")
    user.click("cirrhosis_yes", "usualButton", "aphe_nonrim", "washout_portal", "capsule_absent")
    assert user.reads("headlineLabel").startswith("LR-5")
    assert not user.sees("washout_delayed")
    user.tab("Research")
    assert not user.named("runButton").isEnabled()
    assert "trained on MRI, and this exam is CT" in user.reads("stateLabel")

    case = tmp_path / "case"
    (exam,) = run_json("import", source, "--case", case)["exams"]
    assert [image["phase"] for image in exam["images"]] == ["arterial", "portal"]
    answers = ("--patient", "cirrhosis=yes", "age_years=60", "--usual", "--answer", *LR5[:2], "capsule=none")
    run(
        "read",
        case,
        clicked(user, user.session.exam),
        "--on",
        "arterial",
        "--accept-outline",
        *answers,
        "--align-phases",
    )
    assert "this exam is CT" in run("predict", "hcc-vs-other", case, status=2).stderr
    report = assert_same_as_command_line(user, case, tmp_path)
    assert (report["observations"][0]["optn_class"], report["milan"]["within"]) == ("5X", False)
