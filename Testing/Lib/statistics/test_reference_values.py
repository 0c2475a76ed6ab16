"""Values that papers, R packages and textbooks print."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from RadiomicsHCCLib.models.learning.linear_models import StepwiseLogistic
from RadiomicsHCCLib.statistics.accuracy import accuracy, mcnemar_test
from RadiomicsHCCLib.statistics.estimates import proportion
from RadiomicsHCCLib.statistics.groups import categorical_characteristic
from RadiomicsHCCLib.statistics.logistic import odds_ratios
from RadiomicsHCCLib.statistics.roc import auc_interval, counts_above, youden_cutoff


@pytest.fixture
def tables(shared_data):
    return shared_data / "tables" / "statistics"


@pytest.fixture
def run(command):
    return lambda *arguments: json.loads(command(*arguments, "--json"))


def ends(estimate):
    return estimate.value, estimate.low, estimate.high


def hits(count, total):
    return np.arange(total) < count, np.arange(total)


def ratings(counts, names, path):
    rows = [(names[a], names[b]) for (a, b), count in np.ndenumerate(counts) for _ in range(count)]
    pd.DataFrame(rows, columns=["first", "second"]).to_csv(path, index=False)
    return path


def test_delong_as_proc_gives_it(tables, run):
    result = run(
        "compare", tables / "aSAH.csv", "--truth", "outcome", "--positive", "Poor", "--tests", "wfns", "s100b", "ndka"
    )
    pair, ndka = result["pairs"][0], result["tests"]["ndka"]
    assert (pair["a"], pair["b"]) == ("wfns", "s100b")
    assert (pair["delong_z"], pair["delong_p"]) == pytest.approx((2.208984, 0.0271758), abs=1e-6)
    assert pair["delong_p_bonferroni"] == pytest.approx(3 * 0.0271758, abs=1e-6)
    assert (ndka["auc"], *ndka["auc_ci"]) == pytest.approx((0.611958, 0.501245, 0.722671), abs=1e-6)


def test_shrout_and_fleiss_six_iccs(tables, run):
    result = run("agreement", tables / "shrout_fleiss.csv", "--readers", "J1", "J2", "J3", "J4")
    printed = {"1,1": 0.17, "2,1": 0.29, "3,1": 0.71, "1,k": 0.44, "2,k": 0.62, "3,k": 0.91}
    assert {form: round(result["icc_forms"][form], 2) for form in printed} == printed
    assert (result["icc"], *result["icc_ci"]) == pytest.approx((0.29, 0.02, 0.76), abs=0.005)


def test_mcnemar_with_continuity_correction():
    first = np.arange(236) < 150
    result = mcnemar_test(first, ~first, np.arange(236))
    assert (result.statistic, result.p) == pytest.approx((16.818, 4.115e-05), rel=1e-3)


def test_exact_interval():
    assert ends(proportion(*hits(682, 925)))[1:] == pytest.approx((0.7076683, 0.7654066), abs=1e-7)


def test_decision_curve_as_dcurves_gives_it(tables, run):
    result = run(
        "compare", tables / "dcurves_input.csv", "--truth", "cancer", "--positive", "TRUE", "--tests", "famhistory"
    )
    expected = pd.read_csv(tables / "dcurves_famhistory_expected.csv").query(
        "variable == 'famhistory' and threshold > 0"
    )
    curve = result["tests"]["famhistory"]["decision_curve"]
    assert curve["thresholds"] == pytest.approx(list(expected["threshold"]))
    assert curve["net_benefit"] == pytest.approx(list(expected["net_benefit"]), abs=1e-9)


@pytest.mark.parametrize("spelling", ["{}", "LR-{}"])
def test_jiang_2019_kappa_is_the_linear_one(tables, run, tmp_path, spelling):
    table = pd.read_csv(tables / "jiang2019_table2.csv", index_col=0)
    path = ratings(table.to_numpy(), [spelling.format(name) for name in table.columns], tmp_path / "reads.csv")
    result = run("agreement", path, "--readers", "first", "second")
    assert (result["kappa_linear"], *result["kappa_linear_ci"]) == pytest.approx((0.7437, 0.6644, 0.8230), abs=5e-5)
    assert (result["kappa"], result["kappa_quadratic"]) == pytest.approx((0.6808, 0.8207), abs=5e-5)


@pytest.mark.parametrize(
    ("counts", "printed"),
    [
        ([[149, 10], [22, 48]], (0.6542, 0.5453, 0.7631)),
        ([[170, 6], [16, 37]], (0.7109, 0.5985, 0.8233)),
        ([[40, 14], [12, 163]], (0.6809, 0.5674, 0.7944)),
    ],
)
def test_jiang_2019_two_by_two_kappas(run, tmp_path, counts, printed):
    result = run(
        "agreement", ratings(np.array(counts), ["yes", "no"], tmp_path / "reads.csv"), "--readers", "first", "second"
    )
    assert (result["kappa"], *result["kappa_ci"]) == pytest.approx(printed, abs=1e-4)


@pytest.mark.parametrize(
    ("count", "total", "printed"),
    [
        (157, 173, (0.91, 0.85, 0.95)),
        (40, 56, (0.71, 0.58, 0.83)),
        (149, 173, (0.86, 0.80, 0.91)),
        (46, 56, (0.82, 0.70, 0.91)),
        (51, 70, (0.73, 0.61, 0.83)),
        (17, 22, (0.77, 0.55, 0.92)),
    ],
)
def test_jiang_2019_sensitivities_and_specificities(count, total, printed):
    assert ends(proportion(*hits(count, total))) == pytest.approx(printed, abs=0.005)


def test_jiang_2019_auc_of_a_rule_has_a_binomial_interval():
    truth, calls = np.arange(229) < 173, np.concatenate([np.arange(173) < 157, np.arange(56) >= 40])
    area = auc_interval(truth, calls.astype(float), np.arange(229))
    assert area.value == pytest.approx(0.811, abs=5e-4)
    assert ends(proportion(*hits(186, 229)))[1:] == pytest.approx((0.754, 0.859), abs=0.003)
    assert area.high > 0.87  # DeLong's, which we give, is wider


@pytest.fixture
def li(tables):
    table = pd.read_csv(tables / "li2022_reconstructed.csv")
    return table.drop(columns="MVI").astype(float), table["MVI"].to_numpy() == 1


def test_li_2022_odds_ratios(li):
    x, truth = li
    (alone,) = odds_ratios(x[["PTH"]].to_numpy(), truth, np.arange(105))
    assert ends(alone.estimate) == pytest.approx((52.000, 11.287, 239.569), rel=1e-4)
    printed = [(37.098, 6.861, 200.581), (7.654, 1.860, 31.501), (0.182, 0.047, 0.705)]
    for found, expected in zip(odds_ratios(x.to_numpy(), truth, np.arange(105)), printed, strict=True):
        assert ends(found.estimate) == pytest.approx(expected, abs=0.002, rel=1e-4)


def test_li_2022_stepwise_model_and_its_cutoff(li):
    x, truth = li
    model = StepwiseLogistic().fit(x, truth.astype(int))
    assert (model.intercept_, *model.weights_[x.columns]) == pytest.approx((-0.6683, 3.6136, 2.0353, -1.7053), abs=1e-4)
    chances = expit(model.decision_function(x))
    assert youden_cutoff(truth, chances) == pytest.approx(0.595881, abs=1e-5)
    result = accuracy(truth, chances > 0.595881, np.arange(105))
    assert (result.sensitivity.value, result.specificity.value) == pytest.approx((0.90, 0.89), abs=0.005)
    assert auc_interval(truth, chances, np.arange(105)).value == pytest.approx(0.939, abs=0.002)
    assert len(counts_above(truth, chances)[0]) <= 8


def test_li_2022_printed_formula_misses_most_invasion(li):
    x, truth = li
    calls = expit(-4.612 + x.to_numpy() @ [3.614, 2.035, -1.876]) > 0.595881
    assert accuracy(truth, calls, np.arange(105)).sensitivity.value == pytest.approx(0.41, abs=0.005)


@pytest.mark.parametrize(
    ("invaded", "not_invaded", "printed"), [((23, 22, 28), (23, 9, 8), 0.023), ((37, 36), (32, 8), 0.002)]
)
def test_li_2022_baseline_table(invaded, not_invaded, printed):
    codes = np.concatenate([np.repeat(np.arange(len(each)), each) for each in (invaded, not_invaded)])
    classes = (np.arange(113) >= 73).astype(int)
    row = categorical_characteristic("", codes, "abc"[: len(invaded)], classes, 2, np.arange(113))
    assert (row.test, round(row.p, 3)) == ("chi-squared", printed)


def test_elkilany_2021_sensitivity_is_that_of_the_other_class():
    """Counts that fit its table 2: 247 exams without cholestasis and 59 with."""
    other, called_other = np.arange(306) < 247, np.concatenate([np.arange(247) < 241, np.arange(59) >= 27])
    result = accuracy(other, called_other, np.arange(306))
    rates = (result.sensitivity, result.specificity, result.accuracy, result.ppv, result.npv)
    assert (*(each.value for each in rates), result.f1, result.mcc) == pytest.approx(
        (0.976, 0.458, 0.876, 0.883, 0.818, 0.927, 0.551), abs=6e-4
    )


def test_four_readers_table_opens_as_it_was_saved(shared_data, run):
    path, readers = (
        shared_data / "tables" / "four_readers_lirads.csv",
        ["LIRADSmc", "LIRADSmc2", "LIRADSmc3", "LIRADSmc4"],
    )
    assert run("agreement", path, "--readers", "LIRADS_Category", "LIRADS_Category2")["rows"] == 104
    result = run("agreement", path, "--readers", *readers)
    table = pd.read_csv(path, nrows=104)[readers].to_numpy()
    counts = (table[:, :, None] == np.unique(table)).sum(axis=1)
    seen, chance = ((counts**2).sum(axis=1).mean() - 4) / 12, ((counts.mean(axis=0) / 4) ** 2).sum()
    assert (result["rows"], len(result["pairs"])) == (104, 6)
    assert result["kappa"] == pytest.approx((seen - chance) / (1 - chance))
