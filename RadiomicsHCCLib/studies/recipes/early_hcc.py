"""HCC before it can be seen. Sun et al., Eur J Nucl Med Mol Imaging 2022;49:2917."""

from dataclasses import replace
from functools import partial

import numpy as np

from RadiomicsHCCLib.models.channels import BECAME_HCC, CONTROL, OTHER_PATIENT, SAME_PATIENT, on_phases
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Demo, Design, Recipe, ValidationScheme
from RadiomicsHCCLib.tables import Table, key
from RadiomicsHCCLib.terms import Phase


def analyses(design: Design) -> list[AnalysisPlan]:
    """LASSO, then an RBF SVM: on all phases and on each, and against each kind of control that the table has."""
    from RadiomicsHCCLib.models.learning.scorers import Calibrated
    from RadiomicsHCCLib.models.learning.selectors import LassoSelector
    from RadiomicsHCCLib.models.learning.svm import RbfSvm

    steps = [LassoSelector(folds=10), RbfSvm(folds=10)]
    models = [Calibrated(design.named("SVM", channel), columns, steps) for channel, columns in design.channels.items()]
    if len(models) > 1:
        models.insert(0, Calibrated("SVM, all phases", design.features(), steps))
    present = set(map(key, design.table.texts(CONTROL)))
    kinds = [kind for kind in (SAME_PATIENT, OTHER_PATIENT) if key(kind) in present]
    plans = [AnalysisPlan(models, f"Controls from the {kind}s", rows=partial(_rows, kind)) for kind in kinds]
    return plans or [AnalysisPlan(models)]


def _rows(kind: str, table: Table) -> np.ndarray:
    others = {key(SAME_PATIENT), key(OTHER_PATIENT)} - {key(kind)}
    return np.array([key(text) not in others for text in table.texts(CONTROL)])


RECIPE = Recipe(
    name="early-hcc",
    title="HCC before it can be seen (Sun et al. 2022)",
    paper="Sun et al., EJNMMI 2022, doi:10.1007/s00259-022-05742-8",
    preset="pyradiomics-1132",
    channels=on_phases(Phase.PRECONTRAST, Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED),
    analyses=analyses,
    paper_validation=ValidationScheme(parts=4, tested=1),
    min_icc=0.9,
    clinical=("age", "age_years", "sex"),
    prediagnostic=True,
    limits=("The number of controls was chosen, so its output ranks regions and is no patient's risk.",),
    demo=Demo(BECAME_HCC, cohort="early-hcc", patients=30),
)

FOR_MAPS = replace(
    RECIPE, analyses=lambda design: [AnalysisPlan(analyses(design)[0].models[:1])], paper_validation=None, min_icc=None
)
"""The variant that `train-map` runs: only the model of all phases, and no ICC filter, as no reader draws a window."""
