"""Free-response ROC (FROC) of a map's model: lesions found against false spots, in livers it was not trained on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from RadiomicsHCCLib.models.heat import MOST_SPOTS, FrocMatch
from RadiomicsHCCLib.reports.study.blocks import Block, Cell, Percent, Plot, ReportSection, TableBlock, shown
from RadiomicsHCCLib.reports.study.records import jsonable
from RadiomicsHCCLib.statistics.estimates import Estimate, bootstrap, proportion


@dataclass(frozen=True)
class LiverMatch:
    index: int
    case: str
    patient: str
    match: FrocMatch


def _of_lesions(matches: Sequence[LiverMatch], hits: Any) -> Estimate:
    found = [(hit, each.patient) for each in matches for hit in hits(each.match)]
    return proportion(np.array([hit for hit, _ in found]), np.array([patient for _, patient in found]))


def _false_spots(matches: Sequence[LiverMatch], threshold: float, with_lesion: bool) -> Estimate:
    livers = [each for each in matches if bool(each.match.lesion_scores) == with_lesion]
    counts = np.array([sum(score >= threshold for score in each.match.false_scores) for each in livers])
    patients = np.array([each.patient for each in livers])
    return bootstrap(lambda rows: counts[rows].mean(), patients) if livers else Estimate()


def _measures(matches: Sequence[LiverMatch], threshold: float) -> dict[str, Estimate]:
    return {
        "found": _of_lesions(matches, lambda match: [score >= threshold for score in match.lesion_scores]),
        "in_top_three": _of_lesions(matches, lambda match: [rank <= 3 for rank in match.lesion_ranks]),
        "false_spots_with_lesion": _false_spots(matches, threshold, True),
        "false_spots_without_lesion": _false_spots(matches, threshold, False),
    }


def record(matches: Sequence[LiverMatch], threshold: float) -> dict[str, Any]:
    lesions = sum(len(each.match.lesion_scores) for each in matches)
    return jsonable(
        {"threshold": threshold, "livers": len(matches), "lesions": lesions, **_measures(matches, threshold)}
    )


def summary(matches: Sequence[LiverMatch], threshold: float) -> str:
    found, top, false, healthy = _measures(matches, threshold).values()
    count = sum(len(each.match.lesion_scores) for each in matches)
    without = f", and {shown(healthy)} in a liver without" if np.isfinite(healthy.value) else ""
    return (
        f"In patients it was not trained on, {shown(Percent(top))} of {count} later lesions were among the top three "
        f"spots. At a score of {threshold:.3g}, {shown(Percent(found))} were found, with {shown(false)} false spots "
        f"in a liver with a lesion{without}."
    )


def section(matches: Sequence[LiverMatch], threshold: float, wanted: float, failures: Sequence[str]) -> ReportSection:
    with_lesion = [each.match for each in matches if each.match.lesion_scores]
    lesions = np.concatenate([each.lesion_scores for each in with_lesion])
    false = np.concatenate([each.false_scores for each in with_lesion])
    levels = np.unique(np.concatenate([lesions[np.isfinite(lesions)], false]))[::-1]
    curve = np.array(
        [(level, np.sum(false >= level) / len(with_lesion), np.mean(lesions >= level)) for level in levels]
    )

    def draw(figure: Any) -> None:
        axes = figure.subplots()
        axes.step([0, *curve[:, 1]], [0, *curve[:, 2]], where="post", linewidth=2.2)
        point = np.sum(false >= threshold) / len(with_lesion), np.mean(lesions >= threshold)
        axes.plot(*point, "o", label="The model's threshold")
        axes.set(xlabel="False spots in a liver", ylabel="Share of lesions found", xlim=(-0.1, 8), ylim=(-0.01, 1.01))
        axes.legend(loc="lower right")

    rows: list[list[Cell]] = [
        [
            each.case,
            len(each.match.lesion_scores),
            ", ".join(f"{rank:g}" if np.isfinite(rank) else "missed" for rank in each.match.lesion_ranks),
            sum(score >= threshold for score in each.match.false_scores),
        ]
        for each in matches
    ]
    header = ["Score", "False spots in a liver", "Lesions found"]
    blocks: list[Block] = [
        f"Each earlier exam was mapped by a model from the other folds, and its {MOST_SPOTS} highest spots were "
        "judged. A score is the log odds above that liver's median, scaled to the final model's. "
        f"The threshold is the lowest at which the upper 95% limit of false spots per liver is at most "
        f"{wanted:g}, both in these searches and in the final model's own. So the false spots shown are by "
        "construction, and fewer than were allowed. A lesion outside the liver's outline counts as missed. "
        "The AUCs below are of sampled windows, half of whose controls were chosen for being hard.",
        Plot("froc", "Lesions found against false spots, in livers with a lesion.", draw),
        TableBlock("froc", "The curve's points.", header, curve.tolist(), folded=True),
        TableBlock("searches", "Each liver.", ["Case", "Lesions", "Their ranks", "False spots"], rows, folded=True),
    ]
    if failures:
        causes = [[each] for each in dict.fromkeys(failures)]
        blocks.append(TableBlock("failures", "Left out, because they failed.", ["Cause"], causes))
    return ReportSection("Searching whole livers", blocks)
