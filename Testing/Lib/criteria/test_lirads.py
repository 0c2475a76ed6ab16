"""Rules of the LI-RADS v2018 Core that the table of cases does not reach."""

from datetime import date
from itertools import combinations

import pytest

from RadiomicsHCCLib.criteria.answers import Answer, Aphe, BenignCall, Cirrhosis, Status
from RadiomicsHCCLib.criteria.assessment import assess
from RadiomicsHCCLib.criteria.category import Category
from RadiomicsHCCLib.criteria.features import Benign, HepatocyteSign, Malignant, Nontargetoid, Targetoid
from RadiomicsHCCLib.criteria.growth import DatedSize
from RadiomicsHCCLib.criteria.lirads import categorize
from RadiomicsHCCLib.criteria.table import table_category
from RadiomicsHCCLib.terms import Agent, Modality, Phase
from Testing.Lib.criteria.builders import findings, seen

PORTAL = seen("portal")


def category(**changes):
    return categorize(findings(**changes)).category


def test_whole_diagnostic_table():
    columns = [(False, 19.9), (False, 20), (True, 9.9), (True, 10), (True, 20)]
    printed = {0: "33334", 1: "344?5", 2: "44455", 3: "44455"}
    for count, cells in printed.items():
        for present in combinations("wcg", count):
            for (aphe, size_mm), cell in zip(columns, cells, strict=True):
                expected = cell.replace("?", "4" if present == ("c",) else "5")
                assert table_category(size_mm, aphe, *(name in present for name in "wcg")) == f"LR-{expected}"


def test_single_phase_exam_gets_no_category_and_says_why():
    result = categorize(findings(phases={Phase.PRECONTRAST, Phase.DELAYED}, age_years=None))
    assert (result.category, result.applicable) == (None, False)
    assert "one contrast phase (delayed)" in result.reason


def test_arterial_and_delayed_images_can_establish_lr5():
    assert category(phases={Phase.ARTERIAL, Phase.DELAYED}, washout=seen("delayed")) == "LR-5"


def test_answer_on_a_phase_that_the_exam_lacks_gives_no_category():
    result = assess(findings(phases={Phase.ARTERIAL, Phase.DELAYED}, washout=PORTAL))
    assert result.lirads.category is None
    assert result.easl.outcome is None
    assert "portal venous phase" in result.lirads.reason


def test_exclusion_wins_over_a_risk_factor():
    assert not categorize(findings(cirrhosis=Cirrhosis.CONGENITAL_FIBROSIS, chronic_hbv=True)).applicable


def test_earlier_hcc_is_a_risk_factor_and_hepatitis_c_is_not():
    assert category(cirrhosis=Cirrhosis.NO, hcc_now_or_before=True) == "LR-4"
    assert category(cirrhosis=Cirrhosis.NO, chronic_hcv=True) is None


def test_uncertain_cirrhosis_is_worded_as_conditional_unless_another_risk_holds():
    assert "if the patient has cirrhosis" in categorize(findings(cirrhosis=Cirrhosis.UNCERTAIN)).headline
    assert not categorize(findings(cirrhosis=Cirrhosis.UNCERTAIN, chronic_hbv=True)).conditional


def test_cancer_elsewhere_calls_for_care_with_lr5():
    assert "outside the liver" in categorize(findings(washout=PORTAL, extrahepatic_cancer=True)).cautions[0]


def test_proven_dysplastic_nodule_keeps_its_category():
    assert category(status=Status.PROVEN_NODULE) == "LR-4"
    assert category(status=Status.PROVEN_BENIGN) is None


def test_vein_beside_a_treated_lesion_is_reported_separately():
    result = categorize(findings(status=Status.TREATED, tumor_in_vein=Answer.YES))
    assert result.category is None
    assert "LR-TIV" in result.cautions[0]


def test_unknown_agent_matters_only_for_washout_after_the_portal_phase():
    assert category(agent=None, washout=seen("portal", "delayed")) == "LR-5"
    assert categorize(findings(agent=None, washout=seen("delayed"))).open_questions == ("agent",)


def test_ct_washout_counts_in_the_delayed_phase():
    assert category(modality=Modality.CT, agent=None, washout=seen("delayed")) == "LR-5"


def test_capsule_in_the_hepatobiliary_phase_does_not_count():
    assert category(agent=Agent.GADOXETATE, capsule=seen("hepatobiliary")) == "LR-4"


def test_poor_hepatobiliary_phase_shows_darkness_but_not_isointensity():
    poor = {"size_mm": 15, "agent": Agent.GADOXETATE, "poor_hepatobiliary_phase": True}
    assert category(**poor, ancillary_benign={Benign.HEPATOBILIARY_ISOINTENSITY}) == "LR-3"
    assert category(**poor, ancillary_malignant={Malignant.HEPATOBILIARY_HYPOINTENSITY}) == "LR-4"
    rim = findings(**poor, aphe=Aphe.RIM, hepatocyte_signs={HepatocyteSign.HEPATOBILIARY_HYPERINTENSITY})
    assert categorize(rim).etiology.startswith("most likely iCCA")


def test_mri_feature_does_not_count_on_ct():
    result = categorize(findings(15, modality=Modality.CT, ancillary_malignant={Malignant.RESTRICTED_DIFFUSION}))
    assert result.category == "LR-3"
    assert "Not counted: restricted diffusion" in result.cautions[0]


def test_hepatobiliary_darkness_does_not_count_without_a_hepatobiliary_image():
    dynamic = {Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED}
    dark = {"agent": Agent.GADOBENATE, "ancillary_malignant": {Malignant.HEPATOBILIARY_HYPOINTENSITY}}
    results = [assess(findings(15, phases=phases, **dark)) for phases in (dynamic, dynamic | {Phase.HEPATOBILIARY})]
    assert [(each.category, each.verdicts["klca_2022"].outcome) for each in results] == [
        ("LR-3", "not_met"),
        ("LR-4", "hcc"),
    ]


@pytest.mark.parametrize("feature", [Benign.SIZE_REDUCTION, Benign.SIZE_STABLE])
def test_a_benign_feature_that_the_sizes_contradict_does_not_count(feature):
    grown = {"date": date(2024, 4, 1), "priors": [DatedSize(date(2024, 1, 1), 10)]}
    assert category(size_mm=15, **grown, ancillary_benign={feature}) == "LR-5"


def test_a_lesion_with_a_size_has_not_vanished():
    assert category(benign_call=BenignCall.VANISHED) is None
    assert category(benign_call=BenignCall.VANISHED, size_mm=0) == "LR-1"


def test_lr_m_feature_that_the_exam_cannot_show_gives_no_category():
    assert category(modality=Modality.CT, washout=PORTAL, targetoid={Targetoid.RESTRICTION}) is None


def test_growth_is_not_counted_twice():
    grown = {"date": date(2024, 4, 1), "priors": [DatedSize(date(2024, 1, 1), 8)], "aphe": Aphe.NONE}
    assert category(size_mm=15, **grown, ancillary_malignant={Malignant.SUBTHRESHOLD_GROWTH}) == "LR-3"


@pytest.mark.parametrize(
    ("call", "benign_features", "expected"),
    [
        (BenignCall.FNH_LIKE, set(), "LR-3"),
        (BenignCall.FNH_LIKE_PROBABLY_BENIGN, {Benign.SIZE_STABLE}, "LR-2"),
    ],
)
def test_benign_calls(call, benign_features, expected):
    assert category(benign_call=call, ancillary_benign=benign_features) == expected


@pytest.mark.parametrize(
    ("size_mm", "malignant", "benign", "expected"),
    [
        (19.9, False, False, "LR-2"),
        (19.9, False, True, "LR-2"),
        (19.9, True, False, "LR-3"),
        (19.9, True, True, "LR-2"),
        (20, False, False, "LR-3"),
        (20, True, False, "LR-4"),
        (20, True, True, "LR-3"),
    ],
)
def test_distinctive_nodule(size_mm, malignant, benign, expected):
    nodule = {
        "benign_call": BenignCall.DISTINCTIVE_NODULE,
        "aphe": Aphe.NONE,
        "ancillary_malignant": {Malignant.FAT_IN_MASS} if malignant else set(),
        "ancillary_benign": {Benign.SIZE_STABLE} if benign else set(),
    }
    assert category(size_mm=size_mm, **nodule) == expected


def test_nodule_with_major_features_goes_to_the_table():
    assert category(size_mm=15, benign_call=BenignCall.DISTINCTIVE_NODULE, washout=PORTAL) == "LR-5"


@pytest.mark.parametrize(
    ("mass", "expected"),
    [
        ({"aphe": Aphe.RIM}, "may be non-HCC malignancy"),
        ({"aphe": Aphe.RIM, "nontargetoid": {Nontargetoid.INFILTRATIVE}}, "may be non-HCC malignancy"),
        ({"nontargetoid": {Nontargetoid.NECROSIS}}, "may be non-HCC malignancy"),
        ({"washout": PORTAL, "nontargetoid": {Nontargetoid.INFILTRATIVE}}, "definitely HCC"),
        ({}, "probably HCC"),
    ],
)
def test_cause_of_tumor_in_vein(mass, expected):
    result = categorize(findings(tumor_in_vein=Answer.YES, **mass))
    assert (result.category, result.etiology) == ("LR-TIV", expected)


@pytest.mark.parametrize(
    ("changes", "pair", "expected"),
    [
        ({"benign_call": BenignCall.PROBABLE}, "LR-2 LR-3", "LR-3"),
        ({}, "LR-3 LR-4", "LR-3"),
        ({"aphe": Aphe.RIM}, "LR-3 LR-M", "LR-3"),
        ({}, "LR-4 LR-M", "LR-M"),
        ({}, "LR-2 LR-4", None),
        ({}, "LR-1 LR-2", None),
    ],
)
def test_ties(changes, pair, expected):
    assert category(**changes, unsure_between=set(map(Category, pair.split()))) == expected


def test_override_needs_a_reason_and_keeps_the_computed_category():
    assert categorize(findings(override=Category.LR5)).open_questions == ("override_reason",)
    result = assess(findings(override=Category.LR5, override_reason="Washout on the outside CT"))
    assert (result.lirads.category, result.lirads.before_override) == ("LR-5", "LR-4")
    assert result.optn is None


def test_category_before_ancillary_features_is_kept():
    result = categorize(findings(15, ancillary_malignant={Malignant.MOSAIC}))
    assert (result.before_ancillary, result.category) == ("LR-3", "LR-4")
