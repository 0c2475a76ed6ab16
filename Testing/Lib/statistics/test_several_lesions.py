"""Three copies of a lesion are no more evidence than one; and the cases in which the usual formulas break down."""

from itertools import product

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit
from sklearn import metrics

from RadiomicsHCCLib.statistics import accuracy, agreement, calibration, groups, logistic, multiclass, roc
from RadiomicsHCCLib.statistics.estimates import bonferroni, corrected_resampled_t, proportion
from RadiomicsHCCLib.studies.comparison import IndexTest, compare

RNG = np.random.default_rng(0)
TRUTH = np.arange(80) % 2 == 0
A, B = (RNG.normal(size=80) + shift * TRUTH for shift in (1.3, 0.5))
ONCE, THRICE = np.arange(80), np.repeat(np.arange(80), 3)

INTERVALS = {
    "proportion": lambda rows: proportion(A[rows] > 0, rows),
    "auc": lambda rows: roc.auc_interval(TRUTH[rows], A[rows], rows),
    "delong": lambda rows: roc.delong_test(TRUTH[rows], A[rows], B[rows], rows).difference,
    "average precision": lambda rows: roc.average_precision_interval(TRUTH[rows], A[rows], rows),
    "kappa": lambda rows: agreement.kappa(1 * (A[rows] > 0.6), 1 * TRUTH[rows], 2, rows),
    "icc": lambda rows: agreement.icc_interval(np.column_stack([A, A + B])[rows], rows, "3,1"),
    "odds ratio": lambda rows: (
        logistic.weights_with_intervals(1.0 * (A[rows, None] > 0.6), TRUTH[rows], rows)[1].estimate
    ),
    "separated": lambda rows: logistic.weights_with_intervals(1.0 * TRUTH[rows, None], TRUTH[rows], rows)[1].estimate,
    "brier": lambda rows: calibration.calibration(TRUTH[rows], expit(A[rows]), rows).brier,
}
P_VALUES = {
    "mcnemar": lambda rows: accuracy.mcnemar_test(A[rows] > 0.2, B[rows] > 0.4, rows).p,
    "exact mcnemar": lambda rows: accuracy.mcnemar_test(A[rows] > 1.9, B[rows] > 1.9, rows).p,
    "ppv": lambda rows: accuracy.predictive_value_p(TRUTH[rows], A[rows] > 0.6, B[rows] > 0.3, rows),
    "age": lambda rows: groups.numeric_characteristic("", B[rows], 1 * TRUTH[rows], 2, rows).p,
    "sex": lambda rows: groups.categorical_characteristic("", 1 * (B[rows] > 0), "FM", 1 * TRUTH[rows], 2, rows).p,
    "anova": lambda rows: groups.anova_with_tukey(B[rows], 1 * TRUTH[rows], 2, rows)[0],
}


@pytest.mark.parametrize("name", INTERVALS)
def test_copies_do_not_narrow_an_interval(name):
    once, thrice = INTERVALS[name](ONCE), INTERVALS[name](THRICE)
    assert thrice.value == pytest.approx(once.value, abs=0.005)
    assert thrice.high - thrice.low == pytest.approx(once.high - once.low, rel=0.2)  # ignoring them gives 0.58


@pytest.mark.parametrize("name", P_VALUES)
def test_copies_do_not_change_a_p_value(name):
    assert P_VALUES[name](THRICE) == pytest.approx(P_VALUES[name](ONCE), rel=1e-6)


def test_intervals_cover_at_their_rate_when_lesions_of_a_patient_are_alike():
    rng, covered = np.random.default_rng(1), []
    for _ in range(400):
        patients = np.repeat(np.arange(50), rng.integers(1, 6, 50))
        truth = (rng.random(50)[patients] + 0.3 * rng.random(len(patients))) > 0.65
        scores = truth + 0.9 * rng.normal(size=50)[patients] + np.sqrt(0.19) * rng.normal(size=len(patients))
        area, share = roc.auc_interval(truth, scores, patients), proportion(scores[truth] > 1, patients[truth])
        covered.append((area.low < stats.norm.cdf(0.5**0.5) < area.high, share.low < 0.5 < share.high))
    assert np.mean(covered, axis=0) == pytest.approx(0.95, abs=0.035)


def test_complete_separation_gives_firths_estimate_with_its_profile_interval():
    x, truth = np.repeat([1.0, 0.0], 10), np.repeat([True, False, True], [10, 7, 3])
    (result,) = logistic.odds_ratios(x[:, None], truth, np.arange(20))
    assert result.penalized and result.estimate.value == pytest.approx(10.5 * 7.5 / (0.5 * 3.5), rel=1e-5)

    def peak(slope):  # for two groups, the penalty adds a half to each cell
        def loss(base):
            chances = expit([base + slope, -base - slope, base, -base])
            return -np.log(chances) @ [10.5, 0.5, 3.5, 7.5]

        return -optimize.minimize_scalar(loss).fun

    for end in (result.estimate.low, result.estimate.high):
        assert 2 * (peak(np.log(result.estimate.value)) - peak(np.log(end))) == pytest.approx(3.8415, abs=1e-3)


def test_a_repeated_or_constant_column_gets_no_odds_ratio():
    results = logistic.odds_ratios(np.column_stack([A, 2 * A, np.ones(80), B]), TRUTH, ONCE)
    assert [np.isnan(each.estimate.value) for each in results] == [False, True, True, False]


def test_a_perfect_auc_on_few_patients_still_has_an_interval():
    for result in (
        roc.auc_interval(TRUTH[:12], 1.0 * TRUTH[:12], ONCE[:12]),
        roc.cross_validated_auc(np.ones(25), 5, TRUTH[:12], ONCE[:12]),
    ):
        assert result.value == result.high == 1 and 0.6 < result.low < 0.8


def test_folds_interval_is_nadeau_and_bengios():
    result, _ = corrected_resampled_t(np.array([0.6, 0.7, 0.8, 0.7, 0.7]), 5)
    assert result.high - result.value == pytest.approx(2.7764 * np.sqrt((1 / 5 + 1 / 4) * 0.005), rel=1e-4)


def test_agrees_with_scikit_learn_on_tied_scores_and_several_classes():
    scores, truth, calls = A.round(), ONCE % 3, (ONCE + (B > 0.8)) % 3
    assert roc.auc(TRUTH, scores) == pytest.approx(metrics.roc_auc_score(TRUTH, scores))
    assert roc.average_precision(TRUTH, scores) == pytest.approx(metrics.average_precision_score(TRUTH, scores))
    result = multiclass.multiclass(truth, calls, 3, ONCE)
    assert (result.confusion == metrics.confusion_matrix(truth, calls)).all()
    assert result.macro_f1.value == pytest.approx(metrics.f1_score(truth, calls, average="macro"))
    assert result.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(truth, calls))
    assert result.each_class[1].mcc == pytest.approx(metrics.matthews_corrcoef(truth == 1, calls == 1))


def test_calibration_finds_a_known_overconfidence():
    logits = np.random.default_rng(2).normal(0, 1.5, 3000)
    truth = np.random.default_rng(3).random(3000) < expit(logits)
    result = calibration.calibration(truth, expit(2 * logits), np.arange(3000))
    assert result.slope.low < 0.5 < result.slope.high < 0.6
    assert result.deviance == pytest.approx(2 * metrics.log_loss(truth, expit(2 * logits)), rel=1e-4)


def test_baseline_table_chooses_its_tests_and_a_test_that_could_not_be_made_is_not_counted():
    assert groups.numeric_characteristic("", B, 1 * TRUTH, 2, ONCE).test == "Welch's t"
    assert groups.numeric_characteristic("", np.exp(2 * B), 1 * TRUTH, 2, ONCE).test == "Mann-Whitney"
    tea = groups.categorical_characteristic(
        "", np.array([0, 0, 0, 1, 0, 1, 1, 1]), "ab", np.repeat([0, 1], 4), 2, ONCE[:8]
    )
    assert (tea.test, tea.p) == ("Fisher's", pytest.approx(34 / 70))
    assert bonferroni([0.01, np.nan, 0.6]) == pytest.approx([0.02, np.nan, 1], nan_ok=True)


@pytest.mark.parametrize("patients", [[0], [0, 0], [0, 0, 1]])
def test_a_subgroup_of_one_or_two_patients_shows_no_difference(patients):
    patients = np.array(patients)
    for truth, first, second in product(product((0.0, 1.0), repeat=len(patients)), repeat=3):
        if truth[0] and first[0]:
            tests = [IndexTest(name, np.array(each), np.array(each)) for name, each in (("a", first), ("b", second))]
            (pair,) = compare(np.array(truth, bool), tests, patients).pairs
            assert not any(p < 0.05 for p in pair.p.values())
