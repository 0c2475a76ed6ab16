import pytest

from RadiomicsHCCLib.criteria.answers import Aphe, Cirrhosis, Seen, Status
from RadiomicsHCCLib.criteria.features import Targetoid
from RadiomicsHCCLib.criteria.guidelines.easl import easl_2018
from RadiomicsHCCLib.terms import Agent, Phase
from Testing.Lib.criteria.builders import findings, seen


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"size_mm": 10.0}, "hcc"),
        ({"size_mm": 9.9}, "not_met"),
        ({"aphe": Aphe.UNSURE}, "not_met"),
        ({"washout": Seen(unsure=True)}, "not_met"),
        ({"washout": seen(), "capsule": seen("portal")}, "not_met"),
        ({"washout": seen("delayed"), "agent": Agent.GADOBENATE}, "hcc"),
        ({"washout": seen("delayed", "hepatobiliary"), "agent": Agent.GADOXETATE}, "not_met"),
        ({"washout": seen("delayed"), "agent": None}, None),
        ({"cirrhosis": Cirrhosis.NO, "chronic_hbv": True}, "not_applicable"),
        ({"cirrhosis": Cirrhosis.UNCERTAIN}, "not_applicable"),
        ({"cirrhosis": None}, None),
        ({"aphe": None}, None),
        ({"size_mm": None}, None),
        ({"status": Status.TREATED}, "not_applicable"),
        ({"phases": {Phase.PORTAL}}, "not_applicable"),
    ],
)
def test_rule(changes, expected):
    assert easl_2018(findings(**{"washout": seen("portal")} | changes)).outcome == expected


def test_targetoid_lesion_meets_the_literal_rule_with_a_warning():
    result = easl_2018(findings(aphe=Aphe.RIM, targetoid={Targetoid.PERIPHERAL_WASHOUT}))
    assert result.outcome == "hcc"
    assert "targetoid" in result.cautions[0]


def test_use_without_cirrhosis_is_labelled_as_research():
    result = easl_2018(findings(washout=seen("portal"), cirrhosis=Cirrhosis.NO, easl_without_cirrhosis=True))
    assert result.outcome == "hcc"
    assert "research setting" in result.headline
