from dataclasses import replace

import pytest

from RadiomicsHCCLib.cases.read import Caliper
from RadiomicsHCCLib.cases.reading import open_reading
from RadiomicsHCCLib.criteria.answers import Aphe, BenignCall, Cirrhosis, Seen, Status
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.features import Benign
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.catalogue import embedded_models
from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.model import load_model
from RadiomicsHCCLib.terms import Agent, Modality, OutlineMethod, Phase
from RadiomicsHCCLib.workflows import editing, outlining, predicting
from RadiomicsHCCLib.workflows.case_regions import image_for
from RadiomicsHCCLib.workflows.hanging import images_to_hang
from RadiomicsHCCLib.workflows.importing import import_images
from Testing.Lib.cases.test_released_formats import FORMAT_1
from Testing.small_case import BALL, make_small_case

MODELS = embedded_models()


def outlined(reading, caliper):
    exam_id = reading.case.exam_of(caliper.image).id
    reading, number = editing.add_observation(reading, exam_id)
    reading = outlining.attach(
        editing.measure(reading, number, caliper), number, outlining.draw_outline(reading, number, caliper)
    )
    reading = editing.answer_patient(reading, exam_id, age_years=60, cirrhosis=Cirrhosis.YES)
    return editing.answer_as_usual(outlining.accept_outline(reading, number, exam_id), number, exam_id)


@pytest.fixture
def reading(tmp_path):
    return outlined(make_small_case(tmp_path / "case"), Caliper("image3", *BALL))


def run(reading, number=1, models=MODELS):
    return predicting.run_model(reading, number, reading.case.exam(), models)


def state(reading):
    return predicting.model_state(reading, 1, reading.case.exam(), MODELS)


LR2_BY_ANCILLARY = {
    "aphe": Aphe.NONE,
    "washout": Seen(),
    "capsule": Seen(),
    "ancillary_benign": frozenset({Benign.SIZE_STABLE}),
}


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ({"status": Status.TREATED}, "no treated lesion"),
        ({"status": Status.PROVEN_BENIGN}, "no benign lesion"),
        ({"benign_call": BenignCall.PROBABLE}, "no benign lesion"),
        (LR2_BY_ANCILLARY, "no benign lesion"),
        ({"override": Category.LR1}, "no benign lesion"),
        ({"status": None}, "First say"),
        ({"benign_call": None}, "First say"),
    ],
)
def test_a_lesion_that_the_model_was_not_made_for_is_refused_and_an_old_result_hidden(reading, answers, cause):
    assert run(reading) == state(reading).prediction
    reading = editing.answer(reading, 1, "exam1", **answers)
    with pytest.raises(InputError, match=cause):
        run(reading)
    assert state(reading).prediction is None


def test_ct_and_an_unaccepted_outline_are_refused(reading):
    with pytest.raises(InputError, match="this exam is CT"):
        run(editing.correct_exam(reading, "exam1", modality=Modality.CT))
    with pytest.raises(InputError, match="accepted"):
        run(outlining.attach(reading, 1, outlining.draw_outline(reading, 1, Caliper("image3", *BALL))))


def test_a_model_of_synthetic_data_or_of_another_agent_is_refused(reading):
    with pytest.raises(InputError, match="synthetic"):
        run(reading, models=[replace(MODELS[0], synthetic=True)])
    with pytest.raises(InputError, match="gadoxetate"):
        run(reading, models=[replace(MODELS[0], agents=frozenset({Agent.GADOXETATE}))])


def test_correcting_a_phase_outdates_the_result_and_changes_the_model(reading):
    assert run(reading).model == "hcc-vs-other-portal"
    reading = editing.assign_phase(reading, "image3", Phase.DELAYED)
    assert (state(reading).prediction, state(reading).out_of_date) == (None, True)
    assert run(reading).model == "hcc-vs-other-delayed"


def test_a_gadoxetate_series_named_delayed_gets_no_delayed_model(tmp_path):
    reading = outlined(make_small_case(tmp_path / "case", phases=("delayed",)), Caliper("image1", *BALL))
    with pytest.raises(InputError, match="needs a portal venous or delayed phase"):
        run(editing.correct_exam(reading, "exam1", agent=Agent.GADOXETATE))


def test_an_arterial_outline_is_carried_in_its_own_shape_to_the_portal_phase(phantom, phantom_export, tmp_path):
    import_images([phantom_export], tmp_path / "case")
    reading = open_reading(tmp_path / "case")
    (arterial,) = reading.case.exam().images_of(Phase.ARTERIAL)
    ends = (phantom.current.to_phase(end, Phase.ARTERIAL) for end in phantom.current.lesions[0].caliper)
    reading = outlined(reading, Caliper(arterial.id, *ends))
    on_arterial = replace(MODELS[0], channels=(Channel("", Phase.ARTERIAL),))
    carried, in_place = run(reading), run(reading, models=[on_arterial])
    assert carried.model == "hcc-vs-other-portal"
    assert any("drawn on the arterial image" in note for note in carried.notes)
    volume = "original_shape_MeshVolume"
    assert carried.features[volume] == pytest.approx(in_place.features[volume], rel=0.05)


def test_shape_inputs_are_not_applied_to_an_outline_made_in_another_way(reading):
    with_shape = load_model(FORMAT_1 / "model.json")
    assert "does not record how" in " ".join(run(reading, models=[with_shape]).details())
    with pytest.raises(InputError, match="made from one caliper line"):
        run(reading, models=[replace(with_shape, outlines={OutlineMethod.DRAWN: 140})])
    assert run(reading, models=[replace(with_shape, outlines={OutlineMethod.LINE: 140})]).score.probability


@pytest.mark.parametrize("phase", [Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED])
def test_of_several_images_of_a_phase_the_one_that_is_hung_is_measured(reading, phase):
    for image_id in ("image2", "image3"):
        reading = editing.assign_phase(reading, image_id, phase)
    reading = editing.assign_phase(reading, "image4", Phase.TRANSITIONAL)
    exam = reading.case.exam()
    hung, _ = images_to_hang(reading, exam, None, None, None)
    assert hung[1] == image_for(exam, Channel("", phase), exam.reference_image.id).id == "image3"
    assert image_for(exam, Channel("", phase), outlined="image2").id == "image2"


def test_of_several_t2_images_the_one_that_is_measured_is_hung_first(reading):
    for image_id in ("image1", "image2"):
        reading = editing.assign_phase(reading, image_id, Phase.T2)
    exam = reading.case.exam()
    hung, _ = images_to_hang(reading, exam, None, None, None)
    assert hung[2] == image_for(exam, Channel("", Phase.T2)).id == "image2"


def test_a_caliper_on_another_lesion_takes_back_the_outlines_acceptance(reading):
    run(reading)
    reading = editing.measure(reading, 1, Caliper("image3", (10.0, 15.0, 12.0), (22.0, 15.0, 12.0)))
    assert state(reading).prediction is None
    with pytest.raises(InputError, match="does not lie at its caliper"):
        outlining.accept_outline(reading, 1, "exam1")
