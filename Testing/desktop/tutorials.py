"""The manual's tutorials, step by step. `shoot` is called wherever the manual has a picture."""


def run_the_study(user, shoot=lambda name: None):
    user.click("sampleButton")
    user.tab("Phases")
    assert user.reads("choiceLabel").startswith("0 in doubt")
    shoot("study-phases")

    user.tab("Reads")
    user.click("readButton")
    user.choose("whoCombo", "reader1")
    user.click("startButton", "newButton")
    user.draw_caliper("portal", (-111, -43, -11.5), (-81, -43, -11.5))
    user.click("acceptButton")
    user.tab("Read")
    user.click("usualButton", "aphe_nonrim", "washout_absent", "capsule_absent")
    assert user.reads("headlineLabel").startswith("LR-4")
    user.click("finishButton")

    user.choose("whoCombo", "adjudicator")
    user.click("startButton")
    assert "LR-5" in user.reads("disputeLabel")
    user.tab("Read")
    shoot("adjudication")
    user.click("washout_portal", "finishButton", "leaveButton")

    user.go_to("HCC Study")
    user.tab("Train")
    user.choose("recipeCombo", "HCC or not, against readers")
    user.choose("labelCombo", "diagnosis")
    user.choose("positiveCombo", "HCC")
    user.click("trainButton")
    user.accept_download()
    assert "Cross-validated AUC" in user.reads("aucLabel")
    shoot("study-train")

    user.tab("Compare")
    user.choose("truthCombo", "diagnosis")
    user.choose("positiveCombo", "HCC")
    user.click("compareButton")


def read_the_sample(user, patient, shoot=lambda name: None):
    """`patient` is the phantom that the sample shows."""
    user.click("sampleButton")
    shoot("images")
    user.click("confirmAgentButton")
    user.tab("Read")
    user.click("cirrhosis_yes", "newButton")
    user.draw_caliper("portal", *patient.current.lesions[0].caliper)
    user.click("usualButton", "aphe_nonrim", "washout_portal", "washout_delayed", "capsule_delayed", "segment_VII")
    assert user.reads("headlineLabel").startswith("LR-5 (definitely HCC)")

    user.find_on_prior()
    shoot("score")
    user.click("acceptMassButton")
    assert "threshold growth" in user.reads("priorLabel")

    user.reach("acceptButton")
    shoot("measure")
    user.click("acceptButton")
    user.tab("Research")
    user.click("runButton")
    user.accept_download()
    shoot("model")
    user.tab("Report")
