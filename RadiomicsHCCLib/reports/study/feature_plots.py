"""Plots of what a model learnt from: LASSO paths, feature counts, heat maps and selection stability."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from RadiomicsHCCLib.models.learning.lasso_path import LassoPath
from RadiomicsHCCLib.reports.study.blocks import Plot
from RadiomicsHCCLib.reports.study.curves import short

_CHOSEN = {"color": "black", "linewidth": 0.8, "linestyle": ":"}


def lasso_plot(paths: Mapping[str, LassoPath]) -> Plot:
    across = min(len(paths), 4)
    down = -(-len(paths) // across)

    def draw(figure: Any) -> None:
        grid = figure.subplots(2 * down, across, squeeze=False)
        for place, (name, path) in enumerate(paths.items()):
            above, below = grid[2 * (place // across) :, place % across][:2]
            x, deviances = np.log(path.penalties), path.deviances
            above.plot(x, path.weights[:, path.weights.any(axis=0)], linewidth=0.8)
            above.set_title(f"{short(name, 32)}\n{np.count_nonzero(path.weights[path.best])} kept", fontsize=8.5)
            errors = deviances.std(axis=1, ddof=1) / np.sqrt(deviances.shape[1])
            below.errorbar(x, deviances.mean(axis=1), errors, marker="o", markersize=2, linewidth=0.7)
            below.set_xlabel("log penalty")
            for axes, label in ((above, "Weight"), (below, "Held-out deviance")):
                axes.axvline(x[path.best], **_CHOSEN)
                axes.set_ylabel("" if place % across else label)
        for axes in grid.flat:
            axes.set_visible(axes.has_data())

    caption = "LASSO paths of the final fits. The dotted line is the chosen penalty; a path ends soon after it."
    return Plot("lasso-path", caption, draw, (max(2.5 * across, 4.6), 4.2 * down))


def count_plot(by_count: Mapping[str, pd.DataFrame]) -> Plot:
    def draw(figure: Any) -> None:
        measures = next(iter(by_count.values())).columns
        for axes, measure in zip(figure.subplots(1, 4, sharey=True), measures, strict=True):
            for name, values in by_count.items():
                axes.plot(values.index, values[measure], marker="o", markersize=2.5, label=short(name))
            axes.set(xlabel="Features", title=measure)
        axes.legend()

    caption = (
        "Performance by the number of top features, in the inner folds that choose it; the mean over all outer folds."
    )
    return Plot("feature-count", caption, draw, (10, 2.8))


def heat_map(name: str, caption: str, values: pd.DataFrame, y: np.ndarray, classes: Sequence[str]) -> Plot:
    def draw(figure: Any) -> None:
        axes, counts = figure.subplots(), np.bincount(y, minlength=len(classes))
        ordered = values.to_numpy()[np.argsort(y, kind="stable")].T
        image = axes.imshow(ordered, cmap="RdBu_r", vmin=-3, vmax=3, aspect="auto", interpolation="none")
        axes.set_yticks(range(values.shape[1]), [short(each, 56) for each in values.columns], fontsize=7.5)
        axes.set_xticks(counts.cumsum() - counts / 2 - 0.5, [short(each, 16) for each in classes])
        axes.tick_params(length=0)
        for edge in counts.cumsum()[:-1]:
            axes.axvline(edge - 0.5, color="black", linewidth=1.2)
        figure.colorbar(image, label="z-score", aspect=12, pad=0.015)

    return Plot(name, caption, draw, (10, 1.3 + 0.17 * values.shape[1]))


def stability_plot(model: str, shares: Mapping[str, float], in_final: Sequence[str]) -> Plot:
    def draw(figure: Any) -> None:
        axes = figure.subplots()
        colours = ["#0072B2" if name in in_final else "#9ca3af" for name in shares]
        axes.barh(range(len(shares)), 100 * np.array(list(shares.values())), color=colours)
        axes.set_yticks(range(len(shares)), [short(each, 56) for each in shares], fontsize=7.5)
        axes.set(xlim=(0, 100), ylim=(len(shares) - 0.4, -0.6), xlabel="Folds that chose it, %")

    caption = f"Selection stability of {model}. Blue features are also among the final model's strongest."
    return Plot("selection-stability", caption, draw, (10, 0.9 + 0.17 * len(shares)))


def box_plots(values: pd.DataFrame, y: np.ndarray, classes: Sequence[str]) -> Plot:
    def draw(figure: Any) -> None:
        for axes, name in zip(figure.subplots(1, values.shape[1], squeeze=False)[0], values.columns, strict=True):
            groups = [values[name][y == each].dropna().to_numpy() for each in range(len(classes))]
            axes.boxplot(groups, widths=0.55, showfliers=False, medianprops={"color": "black"})
            for place, group in enumerate(groups, start=1):
                jitter = np.random.default_rng(0).uniform(-0.18, 0.18, len(group))
                axes.plot(place + jitter, group, ".", markersize=3, alpha=0.6)
            labels = [short(each, 14) for each in classes]
            axes.set_xticks(range(1, len(classes) + 1), labels, rotation=35 if len(classes) > 2 else 0)
            axes.set_title(short(name, 48), fontsize=8)

    return Plot("strongest-features", "The strongest features, by class.", draw, (max(3.3 * values.shape[1], 5.1), 3))
