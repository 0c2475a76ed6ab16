"""The everyday path on a laptop's screen, with every click and key counted as it is sent."""

import pytest

from RadiomicsHCCLib.phantom.protocol import make_protocol_patient

MAJOR_AND_RESULT = ("sizeLabel", "aphe", "washout", "capsule", "headlineLabel")


@pytest.fixture
def user(start):
    return start(screen=(1366, 768))


def count_actions(user):
    """Turning the wheel to find the lesion is not counted."""
    actions, send = [], user.app.send

    def counting(*words):
        if "--repeat" not in words:
            actions.extend(word for word in words if word in ("click", "mousedown", "key", "type"))
        send(*words)

    user.app.send = counting
    return actions


def click_in_sight(user, *names):
    for name in names:
        assert user.has_in_sight(name), f"{name} needs scrolling or unfolding"
        user.click(name)


def category(user):
    return user.reads("headlineLabel").split()[0]


def test_an_lr5_in_seven_actions_and_its_prior_in_two(user):
    patient = make_protocol_patient()
    user.click("protocolButton")
    user.tab("Read")
    user.click("agent_gadoxetate", "cirrhosis_yes")

    actions = count_actions(user)
    user.press("n")
    user.draw_caliper("portal", *patient.current.lesions[0].caliper)
    click_in_sight(user, "usualButton", "aphe_nonrim", "washout_portal", "capsule_transitional")
    assert (category(user), len(actions)) == ("LR-5", 7)
    assert all(map(user.has_in_sight, MAJOR_AND_RESULT))
    assert user.ask("need('PanelDockWidget').width") <= 460

    not_installed = user.has_in_sight("registerButton")
    assert not_installed or user.has_in_sight("showProposalButton")
    user.find_on_prior()
    click_in_sight(user, "acceptMassButton")
    assert len(actions) == 9 + not_installed
    assert "threshold growth" in user.reads("priorLabel")
    size_mm = user.ask("session().observation.on(session().prior.id).size_mm")
    assert size_mm == pytest.approx(patient.prior.lesions[0].size_mm, abs=1.5)
    assert all(map(user.has_in_sight, (*MAJOR_AND_RESULT, "priorLabel")))

    user.click("aphe_none")
    assert category(user) == "LR-4"
    user.press("ctrl+z")
    assert category(user) == "LR-5"
    user.press("ctrl+shift+z")
    assert category(user) == "LR-4"
    user.click("undoButton", "segment_VII", "segment_VI")
    assert (category(user), user.ask("session().observation.liver_segment")) == ("LR-5", "VI/VII")

    own = user.ask("set(views())")
    user.reach("ancillary_malignant_restricted_diffusion")
    user.click("ancillary_malignant_restricted_diffusion_images")
    assert "ADC" in user.ask("set(views())")
    user.click("ancillary_malignant_restricted_diffusion_images")
    assert user.ask("set(views())") == own
