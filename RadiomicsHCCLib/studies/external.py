"""Validation of the final models on an external cohort. A row that `predict` would withhold gets no score."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from RadiomicsHCCLib.models.row_scoring import score_row
from RadiomicsHCCLib.models.scoring import Score
from RadiomicsHCCLib.studies.model_files import model_file

if TYPE_CHECKING:
    from RadiomicsHCCLib.studies.study import Analysis, Study


def with_external_scores(study: "Study", analysis: "Analysis") -> tuple["Analysis", list[str]]:
    """Return the analysis with each model's external scores, and notices of rows withheld or out of range."""
    cohort, subset, validated = study.external, analysis.external, analysis.validated
    if cohort is None or subset is None or not len(subset.rows):
        return analysis, []
    x = cohort.x.iloc[subset.rows]
    rows = list(zip((cohort.table.rows[at] for at in subset.rows), x.to_dict("records"), strict=True))
    scores, checked = {}, {}
    for name, each in validated.fitted.scores(x, np.arange(len(x))).items():
        model = model_file(study, analysis, validated.results[name])
        checked[name] = [score_row(model, row, features) for row, features in rows]
        given = np.array([result.probability is not None for result, _ in checked[name]])
        scores[name] = replace(
            each, rows=each.rows[given], probabilities=each.probabilities[given], calls=each.calls[given]
        )
    main = checked[validated.main.name]
    where = f"External cohort ({analysis.title.lower()})" if analysis.title else "External cohort"
    analysis = replace(analysis, external_scores=scores, external_notes=[note for _, note in main])
    return analysis, [f"{where}: {text}" for text in _notices(main)]


def _notices(checked: list[tuple[Score, str]]) -> list[str]:
    notices = []
    if withheld := [note for result, note in checked if result.probability is None]:
        rest = "there is no external AUC" if len(withheld) == len(checked) else "the external figures are of the others"
        notices.append(
            f"{len(withheld)} of {len(checked)} rows get no score, so {rest}. The first of them: {withheld[0]}"
        )
    scored = [result for result, _ in checked if result.probability is not None]
    if filled := Counter(name for result in scored for name in result.missing):
        most = ", ".join(f"{name} ({count} rows)" for name, count in filled.most_common(5))
        notices.append(f"empty inputs were taken as the training median, most often {most}.")
    if outside := sum(bool(result.outside_range) for result in scored):
        notices.append(f"{outside} of the {len(scored)} scored rows have an input outside the training range.")
    return notices
