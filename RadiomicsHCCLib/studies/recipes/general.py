"""A default for any question. No one learner is best on radiomics tables, so it takes the mean of three."""

from RadiomicsHCCLib.models.channels import on_phases
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Demo, Design, Recipe
from RadiomicsHCCLib.terms import POSTCONTRAST_PHASES, Phase


def analyses(design: Design) -> list[AnalysisPlan]:
    """For a few strong features, for many weak ones, and for those that are not linear."""
    from RadiomicsHCCLib.models.learning.ensembles import ExtraTrees, Mean
    from RadiomicsHCCLib.models.learning.linear_models import LassoLogistic, RidgeLogistic
    from RadiomicsHCCLib.models.learning.scorers import Calibrated

    learners = Mean([LassoLogistic(folds=5, l1_ratio=0.5), RidgeLogistic(folds=5), ExtraTrees(trees=120)])
    return [AnalysisPlan([Calibrated("Ensemble", design.features().union(design.clinical, sort=False), [learners])])]


RECIPE = Recipe(
    name="general",
    title="Your own question",
    preset="pyradiomics-1132",
    channels=on_phases(Phase.PRECONTRAST, *POSTCONTRAST_PHASES),
    analyses=analyses,
    min_icc=0.75,
    trim=0.02,
    clinical=("age", "age_years", "sex"),
    demo=Demo("diagnosis", "HCC", cohort="diagnosis"),
)
