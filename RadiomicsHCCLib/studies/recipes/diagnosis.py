"""HCC or not. Jiang et al., Cancer Imaging 2019;19:84."""

from RadiomicsHCCLib.models.channels import on_phases
from RadiomicsHCCLib.studies.recipe import AnalysisPlan, Demo, Design, Recipe, ValidationScheme
from RadiomicsHCCLib.terms import Phase


def analyses(design: Design) -> list[AnalysisPlan]:
    """A Rad-score for each sequence, joined into the signature; with clinical markers, that makes the nomogram."""
    from RadiomicsHCCLib.models.learning.linear_models import LassoLogistic, StepwiseLogistic
    from RadiomicsHCCLib.models.learning.scorers import Calibrated, Scorer, StackedModel

    rad_scores = [
        Calibrated(design.named("Rad-score", channel), columns, [LassoLogistic(folds=10)])
        for channel, columns in design.channels.items()
    ]
    model: Scorer = StackedModel("Signature", rad_scores, StepwiseLogistic(screen_p=1, entry_p=0.1))
    if len(rad_scores) == 1:
        model = rad_scores[0]
    if design.clinical:
        markers = StepwiseLogistic(screen_p=0.1, entry_p=0.05, kept=1)
        model = StackedModel("Radiomics and clinical", [model], markers, design.clinical)
    return [AnalysisPlan([model])]


RECIPE = Recipe(
    name="diagnosis",
    title="HCC or not, against readers (Jiang et al. 2019)",
    paper="Jiang et al., Cancer Imaging 2019, doi:10.1186/s40644-019-0266-9",
    preset="analysis-kit",
    channels=on_phases(
        *(Phase.T2, Phase.IN_PHASE, Phase.OPPOSED_PHASE),
        *(Phase.PRECONTRAST, Phase.ARTERIAL, Phase.PORTAL, Phase.HEPATOBILIARY),
    ),
    analyses=analyses,
    paper_validation=ValidationScheme(parts=5, tested=2),
    min_icc=0.8,
    clinical=(
        *("age", "age_years", "sex", "child_pugh", "afp", "hbsag", "cea", "ca19_9", "ca_19_9", "pt", "tbil", "ibil"),
        *("ast", "alt", "alb", "plt", "ast_u_l", "alt_u_l", "albumin_g_l", "bilirubin_umol_l", "platelets_10_9_l"),
    ),
    tests=("easl_2018", "lr5_or_5v", "lr4_to_5v"),
    subgroups=("cirrhosis", "size_mm:20,50"),
    demo=Demo("diagnosis", "HCC", cohort="diagnosis"),
)
