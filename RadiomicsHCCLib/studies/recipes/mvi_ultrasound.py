"""Microvascular invasion from raw ultrasound. Dong et al., Front Oncol 2019;9:1203."""

from RadiomicsHCCLib.models.channels import Channel, Region
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Demo, Design, Recipe, ValidationScheme

_NO_PICTURE = "GM departs from the paper: no scanner's picture was given, so B-mode made from the RF stands in."
_MODELS = {"DOSM": ("dea", "ond", "sdsd"), "DOM": ("dea", "ond"), "DM": ("dea",), "GM": ("greyscale",)}


def analyses(design: Design) -> list[AnalysisPlan]:
    """Sparse representation ranks the features, and an SVM takes the top ones: from three maps, two, one and none."""
    from RadiomicsHCCLib.models.learning.scorers import Calibrated
    from RadiomicsHCCLib.models.learning.sparse_representation import SparseSelector
    from RadiomicsHCCLib.models.learning.svm import RbfSvm

    steps = [SparseSelector(threshold=0.004), RbfSvm()]
    present = {channel.name for channel in design.channels}
    models = [Calibrated(name, design.features(*maps), steps) for name, maps in _MODELS.items() if present >= set(maps)]
    notes = [_NO_PICTURE for each in design.channels if each.name == "greyscale" and each.region is Region.RF]
    return [AnalysisPlan(models or [Calibrated("SVM", design.features(), steps)], notes=notes)]


RECIPE = Recipe(
    name="mvi-ultrasound",
    title="Microvascular invasion from raw ultrasound (Dong et al. 2019)",
    paper="Dong et al., Front Oncol 2019, doi:10.3389/fonc.2019.01203",
    preset="ultrasound-350",
    channels=tuple(map(Channel, ("dea", "ond", "sdsd", "greyscale"))),
    analyses=analyses,
    paper_validation=ValidationScheme(),
    clinical=("age", "age_years", "sex", "afp"),
    demo=Demo("mvi", patients=42),
)
