"""The reporting rules of the LI-RADS v2018 Core, p. 14 to 18."""

import pytest

from RadiomicsHCCLib.criteria.answers import Answer, Aphe, BenignCall, Cirrhosis, Masslike, Seen, Status, Treatment
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows import editing, reporting
from Testing.small_case import make_small_case

LR3 = {"aphe": Aphe.NONE, "washout": Seen(), "capsule": Seen()}
LR4 = LR3 | {"aphe": Aphe.NONRIM}
LR5 = LR4 | {"washout": Seen(frozenset({Phase.PORTAL}))}
LR1 = {"benign_call": BenignCall.DEFINITE}
LR2 = {"benign_call": BenignCall.PROBABLE}


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    reading = make_small_case(tmp_path_factory.mktemp("case"), ("2023-01-01", "2024-01-01"), ("arterial", "portal"))
    for exam in reading.case.exams:
        reading = editing.answer_patient(reading, exam.id, age_years=60, cirrhosis=Cirrhosis.YES)
    return reading


def read(reading, *observations):
    """Each is the answers on this exam, or a pair: on the prior, and on this exam."""
    for each in observations:
        reading, number = editing.add_observation(reading, "exam2")
        for exam_id, answers in zip(
            ("exam2", "exam1"), each[::-1] if isinstance(each, tuple) else (each,), strict=False
        ):
            reading = editing.answer_as_usual(editing.state_size(reading, number, exam_id, 25), number, exam_id)
            reading = editing.answer(reading, number, exam_id, **answers)
    return reading


def impression(reading, *observations):
    return reporting.scored(read(reading, *observations), reading.case.exam()).impression


def test_an_exam_without_observations_says_so(blank):
    assert "has not yet confirmed" in impression(editing.answer_patient(blank, "exam1", no_observation=True))[0]
    blank = editing.answer_patient(blank, "exam2", no_observation=True)
    assert impression(blank) == ["No observation. Routine surveillance in 6 months."]
    assert impression(editing.answer_patient(blank, "exam2", cirrhosis=Cirrhosis.NO)) == ["No observation."]


def test_lr3_is_in_the_impression_only_if_nothing_is_higher_or_it_was_higher(blank):
    assert "LR-3" in impression(blank, LR3)[0]
    assert [line[:13] for line in impression(blank, LR3, LR4, LR5)] == ["Observation 3", "Observation 2"]
    assert "It was LR-4 on 2023-01-01" in impression(blank, (LR4, LR3), LR5)[1]


def test_benign_observations_are_pooled_unless_they_need_explaining(blank):
    (line,) = impression(blank, LR1, LR2)
    assert "2 (LR-2) and 1 (LR-1)" in line
    assert "repeat diagnostic imaging within 6 months is an option" in line
    explains, downgraded, _ = impression(blank, LR2 | {"explains_ultrasound": True}, (LR5, LR1), LR1)
    assert "explains the ultrasound" in explains
    assert "It was LR-5 on 2023-01-01. Now: Definitely benign" in downgraded


def test_lr_nc_gives_its_cause_and_the_next_step(blank):
    (line,) = impression(blank, {"categorizable": False, "not_categorizable_because": "arterial motion"})
    assert "Cause: arterial motion. Repeat or alternative diagnostic imaging within 3 months." in line


def test_tumor_in_vein_names_the_veins_the_mass_and_the_cause(blank):
    (line,) = impression(blank, LR5 | {"tumor_in_vein": Answer.YES, "is_mass": Answer.YES, "veins": "right portal"})
    assert "Veins: right portal. The adjoining mass is LR-5. Etiology: definitely HCC." in line


def test_an_unfinished_observation_is_never_left_out(blank):
    lines = impression(blank, LR1, {})
    assert "No category yet. Still to answer" in lines[0]
    assert "surveillance" not in " ".join(lines)


def test_pathology_takes_the_place_of_a_category_except_for_a_dysplastic_nodule(blank):
    cancer = {"status": Status.PROVEN_MALIGNANT, "pathology": "iCCA"}
    nodule = LR4 | {"status": Status.PROVEN_NODULE, "pathology": "high grade"}
    first, second = impression(blank, cancer, nodule)
    assert "(high grade), LR-4" in first
    assert "Proven malignancy (iCCA)" in second
    assert "LR-" not in second


def test_a_treated_lesion_is_reported_with_its_category_and_size_before_treatment(blank):
    treated = {"status": Status.TREATED, "treatment": Treatment.NONRADIATION, "masslike": Masslike.PRESENT}
    reading = read(blank, (LR5, treated))
    text = reporting.report_text(reading, reading.case.exam())
    assert "Before treatment: LR-5, 25.0 mm on 2023-01-01" in text
    assert "LR-TR Viable" in text
    assert text.endswith("For research use only. Not a medical device.\n")
