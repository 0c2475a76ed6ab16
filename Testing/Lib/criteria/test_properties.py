from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st

from RadiomicsHCCLib.criteria.answers import Answer, Aphe, BenignCall
from RadiomicsHCCLib.criteria.category import LADDER
from RadiomicsHCCLib.criteria.features import Benign, Malignant, Nontargetoid
from RadiomicsHCCLib.criteria.lirads import categorize
from RadiomicsHCCLib.terms import Agent
from Testing.Lib.criteria.builders import findings, seen

sightings = st.sets(st.sampled_from(["portal", "delayed", "transitional", "hepatobiliary"])).map(lambda s: seen(*s))


def observations(benign_calls):
    return st.builds(
        findings,
        size_mm=st.integers(1, 400).map(lambda tenths: tenths / 10),
        agent=st.sampled_from([Agent.EXTRACELLULAR, Agent.GADOBENATE, Agent.GADOXETATE]),
        tumor_in_vein=st.sampled_from([Answer.NO, Answer.NO, Answer.UNSURE, Answer.YES]),
        benign_call=st.sampled_from(benign_calls),
        aphe=st.sampled_from([Aphe.NONRIM, *Aphe]),
        washout=sightings,
        capsule=sightings,
        threshold_growth_met_earlier=st.booleans(),
        nontargetoid=st.just(set()) | st.sets(st.sampled_from(Nontargetoid), max_size=1),
        ancillary_malignant=st.sets(st.sampled_from(Malignant), max_size=3),
        ancillary_benign=st.sets(st.sampled_from(Benign), max_size=2),
    )


@settings(max_examples=1500)
@given(observations([BenignCall.NONE] * 5 + [call for call in BenignCall if call is not BenignCall.VANISHED]))
def test_ancillary_features_never_produce_lr5_nor_move_more_than_one_step(observation):
    bare = replace(observation.answers, ancillary_malignant=frozenset(), ancillary_benign=frozenset())
    before = categorize(replace(observation, answers=bare)).category
    after = categorize(observation).category
    assert before is not None
    if before in LADDER:
        assert abs(LADDER.index(after) - LADDER.index(before)) <= 1
        assert after != "LR-5" or before == "LR-5"
    else:
        assert after == before


PATIENT_QUESTIONS = ["age_years", "cirrhosis"]
OBSERVATION_QUESTIONS = ["status", "categorizable", "tumor_in_vein", "benign_call", "aphe", "washout", "capsule"]


def without(observation, question):
    if question in PATIENT_QUESTIONS:
        return replace(observation, patient=replace(observation.patient, **{question: None}))
    if question in OBSERVATION_QUESTIONS:
        return replace(observation, answers=replace(observation.answers, **{question: None}))
    return replace(observation, size_mm=None)


@settings(max_examples=300)
@given(observations([BenignCall.NONE, BenignCall.DISTINCTIVE_NODULE]))
def test_an_unanswered_question_gives_no_category(observation):
    for question in [*PATIENT_QUESTIONS, *OBSERVATION_QUESTIONS, "size_mm"]:
        result = categorize(without(observation, question))
        assert result.category is None
        assert len(result.open_questions) == 1
