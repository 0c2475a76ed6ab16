"""Reads and matches that change after the adjudicator has begun."""

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.matches import Member
from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.cases.study import Round
from RadiomicsHCCLib.criteria.answers import Cirrhosis, Seen
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.case import editing, outlining
from RadiomicsHCCLib.workflows.reader_study import worklists
from RadiomicsHCCLib.workflows.reader_study.lesions import patient_of, rematch
from Testing.small_study import BLAND, PORTAL, TYPICAL, ball, caliper, on_grid, read

LEFT, RIGHT, FAR = caliper((14, 14, 24), 12), caliper((48, 48, 24), 12), caliper((14, 50, 24), 12)
CASE = "P001"


class Patient:
    def __init__(self, study):
        self.study = study

    def edit(self, reader, change, *arguments, **answers):
        opened = open_case(self.study.case_folder(CASE), reader)
        save(opened, change(opened, *arguments, **answers))

    def both(self, change, *arguments, **answers):
        for reader in "AB":
            self.edit(reader, change, *arguments, **answers)
            self.finish(reader)

    def add(self, readers, *observation):
        for reader in readers:
            read(self.study, CASE, reader, None, observation)

    def begin(self):
        return " ".join(worklists.begin(worklists.worklist(self.study, "C"), CASE)[1])

    def finish(self, reader="C"):
        worklists.finish(self.study, CASE, reader, Round.BOTH)

    def settled(self):
        self.begin()
        self.finish()
        lesions = patient_of(self.study, CASE).lesions
        return {each.number: (call := each.consensus(Round.BOTH)) and call.words[:4] for each in lesions}

    @property
    def is_due(self):
        return worklists.worklist(self.study, "C").next_case == CASE


@pytest.fixture
def patient(build):
    """The readers agree on lesion 2. On lesion 1 they differ, and the adjudicator has chosen LR-4."""
    patient = Patient(build(1)[0])
    read(patient.study, CASE, "A", None, (caliper(), TYPICAL), (LEFT, BLAND))
    read(patient.study, CASE, "B", None, (caliper(), TYPICAL | {"washout": Seen()}), (LEFT, BLAND))
    patient.begin()
    patient.edit("C", editing.answer, 1, "exam1", washout=Seen())
    return patient


def test_what_the_readers_add_change_and_delete_reaches_the_consensus(patient):
    patient.edit("C", editing.change_observation, 2, liver_segment="VII")
    patient.add("AB", RIGHT, TYPICAL)
    patient.both(editing.answer, 2, "exam1", **TYPICAL)
    assert patient.settled() == {1: "LR-4", 2: "LR-5", 3: "LR-5"}
    assert open_case(patient.study.case_folder(CASE), "C").annotations.observation(2).liver_segment == "VII"
    patient.both(editing.remove_observation, 3)
    patient.both(editing.measure, 2, Caliper("image3", *caliper((14, 14, 24), 8)))  # too small for LR-5
    assert patient.settled() == {1: "LR-4", 2: "LR-4"}
    patient.both(editing.answer_patient, "exam1", cirrhosis=Cirrhosis.NO)
    assert "LR-4" not in patient.settled().values()


def test_a_draft_that_is_out_of_date_cannot_be_finished(patient):
    patient.edit("A", editing.answer, 2, "exam1", capsule=PORTAL)
    with pytest.raises(InputError, match="reader"):
        patient.finish()
    patient.begin()
    patient.finish("A")
    with pytest.raises(InputError, match="Open it again"):
        patient.finish()


def test_the_adjudicators_answers_deletions_and_additions_stay(patient):
    patient.edit("C", editing.remove_observation, 2)
    patient.add("C", FAR, BLAND)
    patient.add("AB", RIGHT, TYPICAL)
    for washout in (Seen(), PORTAL):  # they come round to the adjudicator's answer, and leave it again
        patient.both(editing.answer, 1, "exam1", washout=washout)
        assert patient.is_due and all(each.is_pending for each in patient_of(patient.study, CASE).lesions)
        assert sorted(patient.settled().values(), key=str) == ["LR-3", "LR-4", "LR-5", None]
    told = patient.begin()
    assert "agree on LR-5, EASL HCC; you have LR-4" in told and "agree on LR-3, EASL not met; it is not in" in told


def test_a_lesion_that_the_adjudicator_found_first_is_not_doubled(patient):
    patient.add("C", RIGHT, BLAND)
    patient.add("AB", RIGHT, TYPICAL)
    assert patient.settled() == {1: "LR-4", 2: "LR-3", 3: "LR-3"}


def test_parting_a_match_returns_the_patient_with_both_lesions(patient):
    patient.finish()
    rematch(patient.study, CASE, Member("A", "1", 2), None)
    assert patient.is_due
    assert patient.settled() == {1: "LR-4", 2: "LR-3", 3: "LR-3"}


def test_joining_two_lesions_keeps_the_one_that_the_adjudicator_kept(patient):
    patient.add("A", RIGHT, BLAND)
    patient.add("B", FAR, BLAND)
    patient.begin()
    patient.edit("C", editing.remove_observation, 3)
    patient.edit("C", editing.answer, 4, "exam1", **TYPICAL)
    patient.finish()
    rematch(patient.study, CASE, Member("B", "1", 3), 3)
    assert patient.settled() == {1: "LR-4", 2: "LR-3", 3: "LR-5"}


def test_an_outline_that_stands_for_a_caliper_follows_the_readers(patient):
    def outline(opened, radius_mm):
        drawn = outlining.store_outline(opened, 1, "image3", on_grid(ball(radius_mm).view(np.uint8)))
        opened = outlining.attach(editing.state_size(opened, 1, "exam1", 2 * radius_mm), 1, drawn)
        return outlining.accept_outline(opened, 1, "exam1")

    for radius_mm in (12, 11):
        patient.both(outline, radius_mm)
        assert patient.settled() == {1: "LR-4", 2: "LR-3"}
        opened = open_case(patient.study.case_folder(CASE), "C")
        mask = opened.mask(opened.annotations.observation(1).on("exam1").outline)
        assert np.array_equal(sitk.GetArrayFromImage(mask), ball(radius_mm))


def test_a_change_in_one_round_leaves_the_other_adjudicated(build):
    study, _ = build(1, "--separate-rounds")
    for name in ("lirads", "easl"):
        read(study, CASE, "A", name, (caliper(), TYPICAL))
        read(study, CASE, "B", name, (caliper(), BLAND))
        opened = open_case(worklists.begin(worklists.worklist(study, "C", name), CASE)[0], "C", name)
        save(opened, editing.answer(opened, 1, "exam1", **BLAND))
        worklists.finish(study, CASE, "C", Round(name))
    for reader in "AB":
        read(study, CASE, reader, "easl", (LEFT, TYPICAL))
    assert [worklists.worklist(study, "C", name).next_case for name in ("lirads", "easl")] == [None, CASE]
    read(study, CASE, "C", "easl")
    assert [each.consensus(Round.EASL).words for each in patient_of(study, CASE).lesions] == [
        "EASL not met",
        "EASL HCC",
    ]
