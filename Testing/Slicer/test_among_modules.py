"""What the rest of Slicer does around the modules, and they to it."""

import xml.etree.ElementTree as ElementTree

import slicer

from Testing.host.user import MODULE, STUDY, ULTRASOUND

RED_ONLY = 6


def layers(user):
    composites = [view.logic.GetSliceCompositeNode() for view in user.app.layouts.shown]
    return [
        tuple(
            node and slicer.mrmlScene.GetNodeByID(node).GetName()
            for node in (each.GetBackgroundVolumeID(), each.GetForegroundVolumeID())
        )
        for each in composites
    ]


def test_the_users_layout_returns_on_leaving_and_ours_on_coming_back(user, small):
    user.app.layouts.setLayout(RED_ONLY)
    small()
    hung = layers(user)
    user.switchTo(ULTRASOUND)
    assert user.app.layouts.layout == RED_ONLY
    user.click("sampleButton")
    user.switchTo(STUDY)
    assert user.app.layouts.layout == RED_ONLY
    user.switchTo(MODULE)
    assert layers(user) == hung
    user.switchTo(ULTRASOUND)
    assert layers(user) == [("B-mode", None)]
    slicer.mrmlScene.Clear(0)
    assert not user.app.layouts.shown


def test_a_job_that_ends_in_a_module_that_was_left_takes_no_views(user):
    for module, first in ((MODULE, "pre"), (ULTRASOUND, "B-mode")):
        user.switchTo(module)
        user.click("sampleButton", wait=False)
        jobs = user.session.jobs
        user.switchTo(STUDY)
        user.wait(lambda jobs=jobs: not jobs.busy)
        assert not user.app.layouts.shown
        user.switchTo(module)
        user.wait()
        assert layers(user)[0][0].startswith(first)


def test_no_other_volume_takes_the_place_of_an_overlay(user, small):
    small()
    user.switchTo(ULTRASOUND)
    user.click("sampleButton")
    user.choose("overlayCombo", "DEA")
    user.choose("overlayCombo", "None")
    assert layers(user) == [("B-mode", None)]


def test_a_deleted_phase_comes_back_into_its_own_view(user, small):
    small()
    hung = layers(user)
    slicer.mrmlScene.RemoveNode(user.view("arterial").logic.GetBackgroundLayer().GetVolumeNode())
    user.click("newWithoutSizeButton")
    assert layers(user) == hung


def test_a_saved_scene_names_neither_our_layout_nor_our_views(user, small, tmp_path):
    def saved():
        slicer.mrmlScene.Commit(str(tmp_path / "scene.mrml"))
        return ElementTree.parse(tmp_path / "scene.mrml").getroot()

    small()
    assert saved().find("Layout") is None
    assert not [each for each in saved() if each.get("singletonTag", "").startswith("HCC")]
    user.switchTo(STUDY)
    assert int(saved().find("Layout").get("currentViewArrangement")) < 100


def test_placing_leaves_slicers_place_mode_as_it_was(user):
    user.switchTo(ULTRASOUND)
    user.click("sampleButton", "pointsButton")
    user.switchTo(STUDY)
    interaction = slicer.app.applicationLogic().GetInteractionNode()
    assert interaction.GetCurrentInteractionMode() == interaction.ViewTransform
    assert not interaction.GetPlaceModePersistence()
