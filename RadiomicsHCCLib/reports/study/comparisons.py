"""Tables and figures for tests against the truth, for readers' agreement, and for baseline characteristics."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from RadiomicsHCCLib.reports.study.blocks import Block, Cell, P, Percent, Ratio, TableBlock
from RadiomicsHCCLib.reports.study.curves import Curve, calibration_plot, confusion_plot, decision_plot
from RadiomicsHCCLib.statistics.accuracy import Accuracy
from RadiomicsHCCLib.statistics.agreement import kappa_in_words
from RadiomicsHCCLib.statistics.calibration import THRESHOLDS, Calibration, net_benefit
from RadiomicsHCCLib.statistics.groups import Characteristic
from RadiomicsHCCLib.statistics.multiclass import Multiclass
from RadiomicsHCCLib.studies.comparison import ALL, MEASURES, Comparison
from RadiomicsHCCLib.studies.readers import Agreement

MEASURE_NAMES = ("Sensitivity", "Specificity", "Accuracy", "PPV", "NPV")


def accuracy_cells(accuracy: Accuracy | None) -> list[Cell]:
    return [Percent(getattr(accuracy, name)) if accuracy else None for name in MEASURES]


def comparison_tables(by_group: Mapping[str, Comparison], caption: str = "", prefix: str = "") -> Iterator[TableBlock]:
    grouped = len(by_group) > 1
    heading = ["Group"] if grouped else []

    def group(name: str) -> list[Cell]:
        return [f"{name} ({by_group[name].positives} of {by_group[name].rows} positive)"] if grouped else []

    yield TableBlock(
        f"{prefix}tests",
        f"Each test against the truth. {caption}".strip(),
        [*heading, "Test", "Rows", "AUC", *MEASURE_NAMES],
        [
            [*group(label), name, each.rows, each.auc, *accuracy_cells(each.accuracy)]
            for label, comparison in by_group.items()
            for name, each in comparison.tests.items()
        ],
        grouped=grouped,
    )
    pairs = [(label, pair) for label, comparison in by_group.items() for pair in comparison.pairs]
    for name, how in (("adjusted", "after Bonferroni's correction over a group's pairs"), ("p", "not corrected")):
        if pairs and (name == "adjusted" or len(by_group[ALL].pairs) > 1):
            yield TableBlock(
                prefix + ("pairs" if name == "adjusted" else "pairs-uncorrected"),
                f"Paired p-values, {how}: DeLong for the AUC, McNemar for sensitivity, specificity and accuracy, and "
                "Leisenring for the predictive values.",
                [*heading, "A", "B", "Rows", "AUC, A − B", "p: AUC", *MEASURE_NAMES],
                [
                    [
                        *([label] if grouped else []),
                        *(pair.a, pair.b, pair.rows, pair.delong.difference),
                        *(P(getattr(pair, name).get(measure, math.nan)) for measure in ("auc", *MEASURES)),
                    ]
                    for label, pair in pairs
                ],
                folded=name == "p" or len(pairs) > 20,
                grouped=grouped,
            )


def odds_table(comparison: Comparison) -> TableBlock:
    return TableBlock(
        "odds-ratios",
        "Average precision, and the odds ratio of a positive call or of one unit of a score.",
        ["Test", "Average precision", "Odds ratio", "p", "Method"],
        [
            [name, each.average_precision, Ratio(odds.estimate), P(odds.p), "Firth" if odds.penalized else "Wald"]
            for name, each in comparison.tests.items()
            if (odds := each.odds_ratio)
        ],
    )


def probability_blocks(
    curves: Sequence[Curve], calibrations: Mapping[str, Calibration], plotted: int
) -> Iterator[Block]:
    """Yield the decision curves and calibration. Only the first `plotted` calibrations are plotted."""
    yield decision_plot("Decision curves.", curves)
    if calibrations:
        yield calibration_plot("Calibration, in groups of equal size.", dict(list(calibrations.items())[:plotted]))
        yield _calibration_table(calibrations)
    truth = curves[0].samples[0][0]
    benefits = [net_benefit(truth, np.ones(len(truth))), *(net_benefit(*curve.samples[0]) for curve in curves)]
    header = ["Threshold", "Treat all", *(curve.name for curve in curves)]
    yield TableBlock(
        "net-benefit", "Net benefit.", header, np.column_stack([THRESHOLDS, *benefits]).tolist(), folded=True
    )


def _calibration_table(calibrations: Mapping[str, Calibration]) -> TableBlock:
    return TableBlock(
        "calibration",
        "Calibration. The slope and the ratio of observed to expected are 1 at best.",
        ["Model", "Brier score", "Slope", "Observed / expected", "Deviance", "Deviance ratio"],
        [
            [name, each.brier, each.slope, each.observed_to_expected, each.deviance, each.deviance_ratio]
            for name, each in calibrations.items()
        ],
    )


def multiclass_blocks(results: Mapping[str, Multiclass], classes: Sequence[str]) -> Iterator[Block]:
    yield TableBlock(
        "classes-overall",
        "Calls among all classes.",
        ["Test", "Accuracy", "Balanced accuracy", "Macro F1", "Kappa"],
        [
            [name, Percent(each.accuracy), Percent(each.balanced_accuracy), each.macro_f1, each.kappa]
            for name, each in results.items()
        ],
    )
    by_class = {
        (name, label): one
        for name, each in results.items()
        for label, one in zip(classes, each.each_class, strict=True)
    }
    yield rates_table(by_class, ("Test", "Class"))
    yield confusion_plot("Confusion matrices.", {name: each.confusion for name, each in results.items()}, classes)


def rates_table(results: Mapping[Any, Accuracy], keys: Sequence[str]) -> TableBlock:
    return TableBlock(
        "rates",
        "Counts and rates, with those of false positives (FPR), false negatives (FNR) and false discoveries (FDR).",
        [*keys, "TP", "FN", "FP", "TN", *MEASURE_NAMES, "FPR", "FNR", "FDR", "F1", "MCC"],
        [
            [
                *(*names, each.tp, each.fn, each.fp, each.tn, *accuracy_cells(each)),
                *(1 - rate.value for rate in (each.specificity, each.sensitivity, each.ppv)),
                *(each.f1, each.mcc),
            ]
            for names, each in results.items()
        ],
        folded=True,
    )


def characteristics_table(
    name: str,
    caption: str,
    rows: Sequence[Characteristic],
    groups: Sequence[str],
    codes: np.ndarray,
    patients: np.ndarray,
) -> TableBlock:
    members = [patients[codes == each] for each in range(len(groups))]
    cells: list[list[Cell]] = [
        ["Patients", "", *(len(set(each)) for each in members), None, None, None],
        ["Rows", "", *map(len, members), None, None, None],
    ]
    for row in rows:
        for index, (level, texts) in enumerate(row.summaries.items()):
            tested: list[Cell] = [row.missing, P(row.p), row.test] if index == 0 else [None] * 3
            cells.append(["" if index else row.name, level, *texts, *tested])
    note = "What is the same on all of a patient's rows counts once."
    return TableBlock(name, f"{caption} {note}", ["", "Shown as", *groups, "Missing", "p", "Test"], cells)


def agreement_blocks(result: Agreement, about: str = "") -> Iterator[Block]:
    left_out = f" {result.incomplete} rows that not all of them rated are left out." if result.incomplete else ""
    yield f"{len(result.readers)} readers, {result.rows} rows.{left_out}"
    if result.kappa:
        weights = list(result.pairs[0].weighted)
        rows: list[list[Cell]] = [
            [f"{pair.a}, {pair.b}", pair.kappa, kappa_in_words(pair.kappa.value), *pair.weighted.values()]
            for pair in result.pairs
        ]
        if len(result.readers) > 2:
            rows.insert(0, ["All (Fleiss)", result.kappa, kappa_in_words(result.kappa.value), *[None] * len(weights)])
        order = f" Weights follow the order {', '.join(result.categories)}." if weights else ""
        if not weights and len(result.categories) > 2:
            order = " For weighted kappas, give the categories' order with --order."
        yield TableBlock(
            f"kappa {about}",
            f"Kappa{f' of {about}' if about else ''}.{order}",
            ["Readers", "Unweighted", "Agreement", *map(str.capitalize, weights)],
            rows,
        )
    if result.icc:
        caption = "Intraclass correlation, in Shrout and Fleiss's forms. (2,1) is one reader's absolute agreement."
        yield TableBlock("icc", caption, ["Form", "ICC"], [[f"({form})", each] for form, each in result.icc.items()])
    for pair in result.pairs:
        counts = [[name, *row, sum(row)] for name, row in zip(result.categories, pair.counts.tolist(), strict=True)]
        caption = f"{f'{about}: ' if about else ''}{pair.a} down, {pair.b} across."
        yield TableBlock(
            f"counts {about} {pair.a} {pair.b}", caption, ["", *result.categories, "All"], counts, len(result.pairs) > 1
        )
