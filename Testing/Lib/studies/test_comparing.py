import json

import pandas as pd
import pytest


@pytest.fixture
def reads(tmp_path):
    """Ten HCCs and six others."""
    table = {
        "truth": ["HCC"] * 10 + ["ICC"] * 3 + ["benign"] * 3,
        "category": [*["LR-5"] * 6, "LR-5V", "LR-4", "LR-4", "LR-M", "LR-M", "LR-M", "LR-5", "LR-4", "LR-2", ""],
        "easl": ["hcc"] * 7 + ["not_met", "not_applicable", "not_met"] + ["not_met"] * 6,
        "guess": ["HCC"] * 8 + ["ICC"] * 5 + ["benign", "benign", "hcc"],
        "score": [0.9, 0.8, 0.8, 0.7, 0.7, 0.6, 0.6, 0.5, 0.4, 0.2, 0.5, 0.3, 0.3, 0.1, 0.1, 0.1],
        "size_mm": [20, 21, 50, 51] * 4,
    }
    pd.DataFrame(table).to_csv(tmp_path / "reads.csv", index=False)
    return tmp_path / "reads.csv"


def counts(test):
    return [test[name] for name in ("tp", "fn", "fp", "tn", "missing")]


def test_rules_verdicts_and_subgroups(reads, command, tmp_path):
    tests = ["category=LR-5,LR-5V,LR-4V", "easl", "guess", "score>=0.5", "score"]
    options = [
        "--truth",
        "truth",
        "--positive",
        "hcc",
        "--tests",
        *tests,
        "--subgroups",
        "size_mm:20,50",
        "--describe",
        "size_mm",
    ]
    result = json.loads(command("compare", reads, *options, "-o", tmp_path / "out", "--json"))
    assert [counts(result["tests"][name]) for name in tests[:4]] == [
        [7, 3, 1, 4, 1],
        [7, 2, 0, 6, 1],
        [8, 2, 1, 5, 0],
        [8, 2, 1, 5, 0],
    ]
    assert result["tests"]["score"]["auc"] == pytest.approx(55.5 / 60) and "sensitivity" not in result["tests"]["score"]
    assert result["tests"]["easl"]["separated"] and result["tests"]["easl"]["odds_ratio"] == pytest.approx(
        7.5 * 6.5 / (2.5 * 0.5), rel=1e-4
    )
    assert {name: each["rows"] for name, each in result["subgroups"].items()} == {
        "size_mm up to 20": 4,
        "size_mm over 20, up to 50": 8,
        "size_mm over 50": 4,
    }
    assert result["pairs"][0]["rows"] == 14
    assert (tmp_path / "out" / "figures" / "calibration.svg").exists()
    assert "70% (35 to 93)" in command("compare", reads, *options)


def test_calls_among_several_classes(reads, command):
    result = json.loads(command("compare", reads, "--truth", "truth", "--tests", "guess", "--json"))
    assert result["classes"] == ["benign", "HCC", "ICC"]
    assert result["tests"]["guess"]["confusion"] == [[2, 1, 0], [0, 8, 2], [0, 0, 3]]


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("category", "Say which values"),
        ("category=LR5", "no row's category is 'LR5'"),
        ("score>half", "not a number"),
        ("x", "lacks"),
    ],
)
def test_a_test_that_cannot_be_read_is_refused(reads, refusal, test, message):
    assert message in refusal("compare", reads, "--truth", "truth", "--positive", "HCC", "--tests", test)


def test_words_have_no_weighted_kappa_until_their_order_is_given_and_measurements_no_kappa(reads, command):
    def agreement(*arguments):
        return json.loads(command("agreement", reads, "--readers", *arguments, "--json"))

    assert "kappa_linear" not in agreement("truth", "guess")
    assert agreement("truth", "guess")["kappa"] == pytest.approx((13 / 16 - 111 / 256) / (1 - 111 / 256))
    assert "kappa_linear" in agreement("truth", "guess", "--order", "benign", "ICC", "HCC")
    measured = agreement("score", "size_mm")
    assert measured["kappa"] is None and abs(measured["icc"]) < 0.1
