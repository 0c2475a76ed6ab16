"""A recipe as a contributor would write it: a ridge model of the portal venous phase."""

from RadiomicsHCCLib.models.channels import on_phases
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Design, Recipe
from RadiomicsHCCLib.terms import Phase


def analyses(design: Design) -> list[AnalysisPlan]:
    from RadiomicsHCCLib.models.learning.linear_models import RidgeLogistic
    from RadiomicsHCCLib.models.learning.scorers import Calibrated

    return [AnalysisPlan([Calibrated("Ridge", design.features(), [RidgeLogistic()])])]


RECIPE = Recipe(
    name="portal-ridge",
    title="Ridge regression on the portal venous phase",
    preset="lifex-45",
    channels=on_phases(Phase.PORTAL),
    analyses=analyses,
)
