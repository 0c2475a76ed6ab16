"""Plots of how well scores do: ROC, precision-recall, calibration, decision curves and confusion matrices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from RadiomicsHCCLib.reports.study.blocks import Plot
from RadiomicsHCCLib.statistics.calibration import THRESHOLDS, Calibration, net_benefit
from RadiomicsHCCLib.statistics.roc import auc, average_precision, counts_above

_GUIDE = {"color": "#9ca3af", "linewidth": 0.8, "linestyle": ":"}
_MOST_INSIDE = 4
_RATES = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class Curve:
    name: str
    samples: Sequence[tuple[np.ndarray, np.ndarray]]  # truth and scores: of each fold, or just one
    dashed: bool = False

    def style(self, index: int) -> dict[str, Any]:
        width, layer = (1.1, 2) if index else (2.2, 3)  # the first curve is the main model's
        return {"linewidth": width, "linestyle": "--" if self.dashed else "-", "zorder": layer}


def short(text: str, length: int = 46) -> str:
    """Shorten a label in the middle, and drop a leading underscore, which would hide it from a legend."""
    text = text.lstrip("_")
    return text if len(text) <= length else f"{text[: length // 2 - 1]}…{text[-(length // 2) :]}"


def _axes(figure: Any, x: str, y: str) -> Any:
    axes = figure.subplots()
    axes.set(xlabel=x, ylabel=y, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    return axes


def _legend(axes: Any, corner: str, title: str) -> None:
    if len(axes.get_legend_handles_labels()[0]) > _MOST_INSIDE:
        axes.figure.legend(loc="outside lower center", ncols=2, title=title, title_fontsize=8, columnspacing=1)
    else:
        axes.legend(loc=corner, title=title, title_fontsize=8)


def _inches(curves: Sequence[Curve]) -> tuple[float, float]:
    return 4.6, 4.2 + (0.3 + 0.09 * len(curves) if len(curves) > _MOST_INSIDE else 0)


def _rates(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, hits, false_alarms = counts_above(truth, scores)
    return np.append(0, false_alarms / false_alarms[-1]), np.append(0, hits / hits[-1])


def roc_plot(name: str, caption: str, curves: Sequence[Curve]) -> Plot:
    def draw(figure: Any) -> None:
        axes = _axes(figure, "1 − specificity", "Sensitivity")
        axes.plot((0, 1), (0, 1), **_GUIDE)
        for index, curve in enumerate(curves):
            samples = [(truth, scores) for truth, scores in curve.samples if truth.any() and not truth.all()]
            if not samples:
                continue
            x, y = _rates(*samples[0])
            if len(samples) > 1:
                mean = np.mean([np.interp(_RATES, *_rates(*each)) for each in samples], axis=0)
                x, y = np.append(0, _RATES), np.append(0, mean)
            label = f"{short(curve.name, 28)}: {np.mean([auc(*each) for each in samples]):.2f}"
            axes.plot(x, y, label=label, **curve.style(index))
        _legend(axes, "lower right", "AUC")

    return Plot(name, caption, draw, _inches(curves))


def precision_recall_plot(name: str, caption: str, curves: Sequence[Curve]) -> Plot:
    def draw(figure: Any) -> None:
        axes = _axes(figure, "Recall (sensitivity)", "Precision (PPV)")
        axes.axhline(curves[0].samples[0][0].mean(), **_GUIDE)
        for index, curve in enumerate(curves):
            ((truth, scores),) = curve.samples
            if truth.any():
                _, hits, false_alarms = counts_above(truth, scores)
                recall, precision = np.append(0, hits / hits[-1]), hits / (hits + false_alarms)
                label = f"{short(curve.name, 28)}: {average_precision(truth, scores):.2f}"
                axes.step(recall, np.append(precision[0], precision), label=label, **curve.style(index))
        frame = {"frameon": True, "framealpha": 0.85, "edgecolor": "none"}
        axes.legend(loc="lower left", title="Average precision", title_fontsize=8, **frame)

    return Plot(name, caption, draw, _inches(curves))


def calibration_plot(caption: str, calibrations: Mapping[str, Calibration]) -> Plot:
    def draw(figure: Any) -> None:
        axes = _axes(figure, "Predicted probability", "Share that was positive")
        axes.plot((0, 1), (0, 1), **_GUIDE)
        for name, each in calibrations.items():
            x, y, low, high = np.array([(mean, seen.value, seen.low, seen.high) for mean, seen in each.groups]).T
            axes.errorbar(
                x, y, np.abs([y - low, high - y]), marker="o", markersize=4, elinewidth=0.7, label=short(name)
            )
        axes.legend(loc="upper left")

    return Plot("calibration", caption, draw)


def decision_plot(caption: str, curves: Sequence[Curve]) -> Plot:
    def draw(figure: Any) -> None:
        axes, truth = _axes(figure, "Threshold probability", "Net benefit"), curves[0].samples[0][0]
        for index, curve in enumerate(curves):
            axes.plot(THRESHOLDS, net_benefit(*curve.samples[0]), label=short(curve.name, 36), **curve.style(index))
        axes.plot(THRESHOLDS, net_benefit(truth, np.ones(len(truth))), color="#9ca3af", linewidth=1, label="Treat all")
        axes.axhline(0, color="black", linewidth=0.8, label="Treat none")
        axes.set_ylim(-0.1 * truth.mean(), 1.45 * truth.mean())
        axes.legend(loc="upper right", ncols=1 + (len(curves) > 3))

    return Plot("decision-curves", caption, draw)


def confusion_plot(caption: str, counts: Mapping[str, np.ndarray], classes: Sequence[str]) -> Plot:
    labels, across = [short(each, 18) for each in classes], min(len(counts), 4 if len(classes) < 4 else 2)
    down, side = -(-len(counts) // across), 2.4 if len(classes) < 4 else 4.4

    def draw(figure: Any) -> None:
        for place, (title, table) in enumerate(counts.items(), start=1):
            axes = figure.add_subplot(down, across, place)
            shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
            axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1, edgecolors="white")
            for (row, column), count in np.ndenumerate(table):
                colour = "white" if shares[row, column] > 0.55 else "black"
                axes.text(column + 0.5, row + 0.5, str(count), ha="center", va="center", color=colour)
            ticks = np.arange(len(labels)) + 0.5
            axes.set_xticks(ticks, labels, **({"rotation": 40, "ha": "right"} if len(classes) > 2 else {}))
            axes.set_yticks(ticks, labels)
            axes.set(xlabel="Called", ylabel="True", ylim=(len(labels), 0), aspect=1)
            axes.set_title(short(title, 30), fontsize=9)
            axes.spines[:].set_visible(False)

    return Plot("confusion", caption, draw, (side * across, side * down))
