import datetime

import pytest

from RadiomicsHCCLib.cases import history
from RadiomicsHCCLib.criteria.answers import Answer, Cirrhosis, Status
from RadiomicsHCCLib.criteria.laboratory import Analyte, LabValue
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.case import editing
from RadiomicsHCCLib.workflows.case.form.questions import FIRST_QUESTIONS
from RadiomicsHCCLib.workflows.case.form.situation import situation_of
from Testing.small_case import make_small_case


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    dates = ("2024-01-10", "2024-03-10", "2024-06-10")
    return make_small_case(tmp_path_factory.mktemp("case"), dates, phases=("arterial", "portal"))


def with_sizes(opened, *sizes_mm):
    measured = [(f"exam{index}", size) for index, size in enumerate(sizes_mm, start=1) if size is not None]
    opened, number = editing.add_observation(opened, measured[0][0])
    for exam_id, size_mm in measured:
        opened = editing.answer(
            editing.state_size(opened, number, exam_id, size_mm), number, exam_id, is_mass=Answer.YES
        )
    return opened


def growth(opened, exam_id="exam3"):
    return history.findings(opened, opened.annotations.observation(1), opened.case.exam(exam_id)).growth


def test_growth_is_judged_against_every_earlier_exam_and_no_later_one(blank):
    opened = with_sizes(blank, 10, 12, 15)
    assert (growth(opened).threshold, growth(opened, "exam2").threshold) == (True, False)


def test_correcting_a_date_changes_growth(blank):
    opened = editing.correct_exam(with_sizes(blank, 10, 12, 15), "exam1", date=datetime.date(2023, 12, 9))
    assert growth(opened).threshold is False


def test_growth_stated_on_an_earlier_exam_carries_forward(blank):
    assert growth(
        editing.answer(with_sizes(blank, 15, None, 15), 1, "exam1", threshold_growth_met_earlier=True)
    ).threshold


def test_which_observations_an_exam_must_account_for(blank):
    opened = blank
    for sizes in ((10,), (None, 0, 12), (10, 0), (None, None, 9)):
        opened = with_sizes(opened, *sizes)
    listed = [[each.number for each in history.observations_on(opened, exam)] for exam in opened.case.by_date]
    assert listed == [[1, 3], [1, 3], [1, 2, 4]]


def test_risk_factors_carry_forward_but_not_back_and_laboratory_values_do_not(blank):
    opened = editing.answer_patient(blank, "exam2", cirrhosis=Cirrhosis.YES, age_years=50)
    opened = editing.set_laboratory_value(opened, "exam2", Analyte.ALT, LabValue(30, "U/L"))
    first, _, last = (history.patient_answers(opened, exam) for exam in opened.case.by_date)
    assert (first.cirrhosis, last.cirrhosis, last.laboratory, last.age_years) == (None, "yes", {}, None)


def test_a_treated_lesion_stays_treated(blank):
    opened = editing.answer(with_sizes(blank, 20, 20, 20), 1, "exam2", status=Status.TREATED)
    assert (
        editing.answer_as_usual(opened, 1, "exam3").annotations.observation(1).on("exam3").answers.status == "treated"
    )
    status = FIRST_QUESTIONS.fields[0]
    assert not status.is_offered(situation_of(opened, opened.case.exam(), 1), status.options[0])


def test_two_observations_of_one_exam_cannot_be_merged(blank):
    with pytest.raises(InputError, match="so they cannot be one lesion"):
        editing.merge_observations(with_sizes(with_sizes(blank, 10), 12), 2, 1)


def test_growth_once_met_survives_that_exam_being_called_a_poor_comparison(blank):
    opened = editing.change_sighting(with_sizes(blank, 10, 16, 14), 1, "exam2", comparable=False)
    assert growth(opened, "exam2").threshold is growth(opened).threshold is True


def test_an_lr_nc_exam_is_no_comparison_unless_the_reader_says_so(blank):
    opened = editing.answer(with_sizes(blank, None, 10, 15), 1, "exam2", categorizable=False)
    assert growth(opened).threshold is False
    assert growth(editing.change_sighting(opened, 1, "exam2", comparable=True)).threshold


def test_treatment_on_an_earlier_exam_takes_away_a_diagnostic_category(blank):
    opened = editing.answer_patient(with_sizes(blank, 20, None, 20), "exam3", age_years=60, cirrhosis=Cirrhosis.YES)
    opened = editing.answer(editing.answer_as_usual(opened, 1, "exam3"), 1, "exam1", status=Status.TREATED)
    assessment = situation_of(opened, opened.case.exam(), 1).assessment
    assert (assessment.category, assessment.easl.outcome) == (None, None)
    assert "as treated on the exam of 2024-01-10" in assessment.lirads.reason


def test_no_answer_that_stops_a_guideline_is_hidden(blank):
    opened = editing.answer_patient(with_sizes(blank, None, None, 20), "exam3", cirrhosis=Cirrhosis.VASCULAR)
    opened = editing.answer(opened, 1, "exam3", status=Status.UNTREATED, categorizable=False)
    situation = situation_of(opened, opened.case.exam(), 1)
    assert "categorizable" in [field.name for field in FIRST_QUESTIONS.fields if field.is_shown(situation)]
