"""Microvascular invasion from raw ultrasound. Dong et al., Front Oncol 2019;9:1203."""

from RadiomicsHCCLib.models.channels import Channel
from RadiomicsHCCLib.models.learning.scorers import Calibrated
from RadiomicsHCCLib.models.learning.sparse_representation import SparseSelector
from RadiomicsHCCLib.models.learning.svm import RbfSvm
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Design, Recipe, ValidationScheme

_MODELS = {"DOSM": ("dea", "ond", "sdsd"), "DOM": ("dea", "ond"), "DM": ("dea",), "GM": ("greyscale",)}


def analyses(design: Design) -> list[AnalysisPlan]:
    """Sparse representation ranks the features, and an SVM takes the top ones: from three maps, two, one and none."""
    steps = [SparseSelector(threshold=0.004), RbfSvm()]
    present = {channel.name for channel in design.channels}
    models = [Calibrated(name, design.features(*maps), steps) for name, maps in _MODELS.items() if present >= set(maps)]
    return [AnalysisPlan(models or [Calibrated("SVM", design.features(), steps)])]


RECIPE = Recipe(
    "mvi-ultrasound",
    "Dong et al., Front Oncol 2019, doi:10.3389/fonc.2019.01203",
    "ultrasound-350",
    tuple(map(Channel, ("dea", "ond", "sdsd", "greyscale"))),
    analyses,
    ValidationScheme(),
    clinical=("age", "age_years", "sex", "afp"),
)
