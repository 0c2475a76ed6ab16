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
        "--negative",
        "ICC,benign",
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
        ("category=LR6", "category is 'LR6' in no row"),
        ("score>half", "not a number"),
        ("x", "lacks"),
    ],
)
def test_a_test_that_cannot_be_read_is_refused(reads, refusal, test, message):
    assert message in refusal(
        "compare", reads, "--truth", "truth", "--positive", "HCC", "--negative", "rest", "--tests", test
    )


def test_words_have_no_weighted_kappa_until_their_order_is_given_and_measurements_no_kappa(reads, command):
    def agreement(*arguments):
        return json.loads(command("agreement", reads, "--readers", *arguments, "--json"))

    assert "kappa_linear" not in agreement("truth", "guess")
    assert agreement("truth", "guess")["kappa"] == pytest.approx((13 / 16 - 111 / 256) / (1 - 111 / 256))
    assert "kappa_linear" in agreement("truth", "guess", "--order", "benign", "ICC", "HCC")
    measured = agreement("score", "size_mm")
    assert measured["kappa"] is None and abs(measured["icc"]) < 0.1


@pytest.fixture
def compare(tmp_path, command, refusal):
    """Compares these columns with the one named truth. Returns the JSON, or the message of a refusal."""

    def run(columns, *options, refused=False):
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)
        arguments = ("compare", tmp_path / "t.csv", "--truth", "truth", *options, "--json")
        return refusal(*arguments) if refused else json.loads(command(*arguments))

    return run


def test_a_truth_that_is_neither_positive_nor_negative_is_left_out_and_counted(compare):
    columns = {"truth": ["HCC", "HCC G2", *["ICC"] * 4, "pending", "no biopsy"], "easl": list("yynnnyyy")}
    assert "pending (1)" in compare(columns, "--positive", "HCC", "--tests", "easl", refused=True)
    found = compare(columns, "--positive", "HCC,HCC G2", "--negative", "icc", "--tests", "easl")
    assert counts(found["tests"]["easl"]) == [2, 0, 1, 3, 0]
    assert found["label_counts"] == {
        "positive": {"HCC": 1, "HCC G2": 1},
        "negative": {"ICC": 4},
        "left_out": {"no biopsy": 1, "pending": 1},
    }


@pytest.mark.parametrize(
    ("values", "test", "expected"),
    [
        (["LR-5", "LR5", "5", "LI-RADS 5", "lr 4", "not read"], "x=LR-5", [3, 0, 1, 1, 1]),
        (["5", "5", "4", "M", "TIV", "3"], "x=LR-5,LR-TIV", [2, 1, 1, 2, 0]),
        (["Y", "yes", "pending", "no", "N", "yes"], "x", [2, 0, 1, 2, 1]),
        (["Y", "yes", "pending", "no", "N", "yes"], "x=yes", [2, 0, 1, 2, 1]),
        (
            ["typical", "typical", "atypical", "none", "pending", "typical"],
            "x=typical vs atypical,none",
            [2, 1, 1, 1, 1],
        ),
        (["HCC", "HCC", *["any other truth"] * 4], "x", [2, 1, 0, 3, 0]),
        (["mvi", "mvi", *["no mvi"] * 4], "x", [2, 1, 0, 3, 0]),
    ],
)
def test_a_call_is_read_under_any_spelling_and_an_unknown_word_is_no_call(compare, values, test, expected):
    found = compare({"truth": ["HCC"] * 3 + ["ICC"] * 3, "x": values}, "--positive", "HCC", "--tests", test)
    assert counts(found["tests"][test]) == expected


@pytest.mark.parametrize("word", ["pending", "No biopsy", "NOT STATED", "histology unknown"])
def test_a_word_for_no_result_is_not_negative_for_being_the_only_other(compare, word):
    columns = {"truth": ["HCC", "HCC", word, word], "x": ["typical", word, word, "typical"], "y": [1, 1, 0, 0]}
    assert "--negative" in compare(columns, "--positive", "HCC", "--tests", "y", refused=True)
    sides = "--positive", "HCC", "--negative", word
    assert counts(compare(columns, *sides, "--tests", "y")["tests"]["y"]) == [2, 0, 0, 2, 0]
    assert "negative call" in compare(columns, *sides, "--tests", "x=typical", refused=True)


def test_groups_that_are_written_as_limits_are_not_equal_numbers(compare):
    columns = {"truth": [1, 1, 0, 0], "afp": [">=400", ">=400", "<400", ">=400"]}
    assert "positive call" in compare(columns, "--tests", "afp", "--limits-as-values", refused=True)
    assert counts(compare(columns, "--tests", "afp=>=400")["tests"]["afp=>=400"]) == [2, 0, 1, 1, 0]


def test_free_words_are_not_negative_calls_until_the_user_says_so(compare):
    columns = {"truth": [1, 1, 0, 0], "x": ["typical", "atypical", "pending", "typical"]}
    assert "'x=typical vs rest'" in compare(columns, "--tests", "x=typical", refused=True)


def test_the_truths_code_is_not_applied_to_a_tests_own_codes(compare):
    options = ["--positive", "1", "--negative", "rest", "--tests", "x"]
    # Of the six pairs, the positive row's score is higher in five and equal in one.
    assert compare({"truth": [1, 1, 2, 3, 3], "x": [3, 2, 2, 1, 1]}, *options)["tests"]["x"]["auc"] == pytest.approx(
        5.5 / 6
    )
    assert counts(compare({"truth": [1, 1, 2, 2], "x": [1, 0, 0, 0]}, *options)["tests"]["x"]) == [1, 1, 0, 2, 0]
    assert "may be its own" in compare({"truth": [1, 1, 2, 2], "x": [1, 2, 2, 2]}, *options, refused=True)
    assert "may be its own" in compare(
        {"truth": [0, 0, 1, 1], "x": [1, 1, 0, 0]}, "--positive", "0", *options[4:], refused=True
    )


def test_copies_of_a_patients_row_do_not_narrow_the_interval(compare):
    once = pd.DataFrame(
        {"who": [f"P{n}" for n in range(20)], "truth": [0, 1] * 10, "x": [n * 7 % 11 + n % 2 * 3 for n in range(20)]}
    )
    thrice = pd.concat([once] * 3)
    expected = compare(once, "--tests", "x")["tests"]["x"]["auc_ci"]
    found = compare(thrice.rename(columns={"who": "ID"}), "--tests", "x")
    assert found["tests"]["x"]["auc_ci"] == pytest.approx(expected, abs=0.01)
    assert "give --patient who" in compare(thrice, "--tests", "x", refused=True)
    assert compare(thrice, "--tests", "x", "--one-row-per-patient")["tests"]["x"]["auc_ci"][0] > expected[0] + 0.05


def test_a_stray_word_among_categories_is_not_one_more_category(tmp_path, refusal):
    (tmp_path / "t.csv").write_text("a,b\nLR-5,LR5\nLR-4,4\nLR-3,pending\nLR-M,M\n")
    assert "'pending' is no LI-RADS category" in refusal("agreement", tmp_path / "t.csv", "--readers", "a", "b")
