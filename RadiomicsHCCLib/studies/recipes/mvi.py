"""Microvascular invasion on MRI. Li et al., World J Gastroenterol 2022;28:2733."""

from RadiomicsHCCLib.criteria.features import InvasionSign
from RadiomicsHCCLib.models.channels import Region, on_phases
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Demo, Design, Recipe, ValidationScheme
from RadiomicsHCCLib.terms import Phase

_HISTOGRAM = r"original_firstorder_(?:Mean|Variance|Skewness|(?:Excess)?Kurtosis|(?:1|10|90|99)Percentile|Median)$"


def analyses(design: Design) -> list[AnalysisPlan]:
    """Each sequence's most discriminant factor (MDF), cut in two, competes with the signs in a stepwise model."""
    from RadiomicsHCCLib.models.learning.linear_models import Lda, StepwiseLogistic
    from RadiomicsHCCLib.models.learning.scorers import Calibrated, OneVariable, Scorer, StackedModel
    from RadiomicsHCCLib.models.learning.selectors import MazdaSelector

    steps = [MazdaSelector(each=10), Lda()]
    factors = [Calibrated(design.named("MDF", channel), columns, steps) for channel, columns in design.channels.items()]
    models: list[Scorer] = [StackedModel("Nomogram", factors, StepwiseLogistic(0.05, 0.05), design.clinical, cut=True)]
    if len(factors) == 1 and not design.clinical:  # with nothing to join it to, a cut would only lose information
        models = [factors[0]]
    features = design.features()
    if len(histogram := features[features.str.contains(_HISTOGRAM)]):
        models.append(Calibrated("Histogram features", histogram, steps))
    return [AnalysisPlan([*models, *(OneVariable(column, column) for column in (*design.clinical, *histogram))])]


RECIPE = Recipe(
    name="mvi",
    title="Microvascular invasion on MRI (Li et al. 2022)",
    paper="Li et al., World J Gastroenterol 2022, doi:10.3748/wjg.v28.i24.2733",
    preset="mazda",
    channels=on_phases(
        *(Phase.PRECONTRAST, Phase.T2, Phase.ARTERIAL, Phase.PORTAL, Phase.DELAYED, Phase.HEPATOBILIARY),
        region=Region.LARGEST_SLICES,
    ),
    analyses=analyses,
    paper_validation=ValidationScheme(parts=5),
    clinical=("size_mm", "mtd", "afp", "hbsag", "pth", *(sign.value for sign in InvasionSign)),
    cancers_only=True,
    demo=Demo("mvi", cohort="mvi", read_twice=False),
)
