"""The Methods paragraph, from the settings that were actually run."""

import importlib.metadata
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.features.settings import BinRule, FeatureSettings, Filter
from RadiomicsHCCLib.models.learning import ensembles, linear_models, selectors, svm
from RadiomicsHCCLib.models.learning.preparation import feature_iccs
from RadiomicsHCCLib.models.learning.scorers import (
    INNER_FOLDS,
    Calibrated,
    OneAgainstRest,
    OneVariable,
    Role,
    Scorer,
    StackedModel,
)
from RadiomicsHCCLib.models.learning.sparse_representation import SparseSelector
from RadiomicsHCCLib.models.learning.validation import FOLDS
from RadiomicsHCCLib.models.origin import OUTLINE
from RadiomicsHCCLib.studies.cohort import NOT_READ_TWICE
from RadiomicsHCCLib.tables.dichotomy import counts_sentence

if TYPE_CHECKING:
    from RadiomicsHCCLib.studies.study import Study


def validation_sentence(repeats: int) -> str:
    return (
        f"Mean over {repeats} repeat{'s' * (repeats > 1)} of {FOLDS} stratified folds, split by patient, with "
        "everything fitted inside each fold; the interval includes the variance of refitting."
    )


def methods(study: "Study") -> list[str]:
    """Its paragraphs: data, models, validation and statistics."""
    return [" ".join(each) for each in (_data(study), _models(study), _validation(study))]


def _data(study: "Study") -> Iterator[str]:
    cohort, recipe = study.cohort, study.recipe
    columns, origin = cohort.columns, cohort.origin
    kind = "synthetic patients" if origin.synthetic else "patients"
    yield f"We analysed {len(cohort.y)} rows from {len(set(cohort.patients))} {kind}."
    if cohort.sides:
        yield f"The label was {counts_sentence(cohort.sides.column, cohort.label_counts)}"
    if recipe.prediagnostic and cohort.table.column(OUTLINE):  # earlier releases' tables counted any lesion
        yield (
            "A lesion counted as HCC if pathology proved it or, without pathology, if it was LR-5 (or met EASL's "
            "criteria where LI-RADS does not apply)."
        )
    if recipe.paper:
        yield f"The analysis follows {recipe.paper}."
    named = [channel.label for channel in columns.channels if channel.name]
    yield f"There were {len(columns.features)} features{f', from {listed(named)}' if named else ''}."
    if origin.extraction:
        yield _extraction(origin.extraction)
    if columns.clinical:
        yield f"The clinical inputs were {listed(columns.clinical)}."
    if recipe.min_icc and len(feature_iccs(cohort.x)):
        yield f"Features were kept if their ICC(2,1) between two readers was above {recipe.min_icc}."
    if untested := list(columns.unused.values()).count(NOT_READ_TWICE):
        yield f"Another {untested} feature(s) had not been read twice, and were left out."
    trimmed = f", winsorized at {recipe.trim:.0%} from each end" if recipe.trim else ""
    yield f"Inputs were held within the training range{trimmed} and standardized, with the median for a missing value."


def _extraction(settings: FeatureSettings) -> str:
    bins = settings.binning
    parts = [
        *(["intensities normalized"] if settings.normalization else []),
        *(
            [f"resampled to {' × '.join(f'{mm:g}' for mm in settings.resampling.spacing_mm)} mm"]
            if settings.resampling
            else []
        ),
        f"bins of width {bins.value:g}" if bins.rule is BinRule.WIDTH else f"{bins.value:g} grey levels",
        *(f"{image.filter} filters" for image in settings.images if image.filter is not Filter.ORIGINAL),
    ]
    details = "" if settings.pyradiomics_file else f" ({', '.join(parts)})"
    return f"They were extracted with the settings {settings.name}{details}."


def _models(study: "Study") -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for analysis in study.analyses:
        for name, scorer in analysis.validated.fitted.scorers.items():
            if scorer.role is not Role.VARIABLE and name not in alike.setdefault(describe(scorer), []):
                alike[describe(scorer)].append(name)
    yield from (f"{_names(names)}: {text}." for text, names in alike.items())
    yield (
        f"Platt's scaling, Youden's cut-offs and stacked models were learnt from out-of-fold scores of {INNER_FOLDS} "
        "inner folds."
    )


def _names(models: list[str]) -> str:
    """As "SVM (arterial, delayed)"."""
    kinds: dict[str, list[str]] = {}
    for kind, _, channel in (name.partition(", ") for name in models):
        kinds.setdefault(kind, []).extend(filter(None, [channel]))
    return listed(f"{kind} ({', '.join(channels)})" if channels else kind for kind, channels in kinds.items())


def describe(model: Scorer | Any) -> str:
    match model:
        case Calibrated():
            return ", then ".join(map(describe, model.steps))
        case StackedModel():
            scores = f"{'dichotomized ' * model.cut}scores of {_names([part.name for part in model.parts])}"
            inputs = [scores] * bool(model.parts) + ["clinical inputs"] * bool(model.clinical)
            return f"{describe(model.combiner)} on the {' and on the '.join(inputs)}"
        case OneAgainstRest():
            return f"for each class against the rest, {describe(model.model)}"
        case OneVariable():
            return f"logistic regression on {model.column}"
        case selectors.LassoSelector() | linear_models.LassoLogistic():
            kind = "LASSO" if model.l1_ratio == 1 else f"elastic net (L1 share {model.l1_ratio})"
            role = "selection by " if isinstance(model, selectors.LassoSelector) else ""
            return f"{role}logistic {kind}, at the least deviance over {model.folds} folds"
        case selectors.MazdaSelector():
            return f"the best {model.each} features each by Fisher's coefficient, mutual information and POE+ACC"
        case SparseSelector():
            return (
                f"ranking by sparse representation ({model.folds * model.subsets} subsets, "
                f"threshold {model.threshold}), with the number of features chosen over {model.folds} folds"
            )
        case linear_models.StepwiseLogistic():
            screen = f"univariate p < {model.screen_p}, " if model.screen_p < 1 else ""
            return f"forward stepwise logistic regression ({screen}entry at p < {model.entry_p})"
        case linear_models.RidgeLogistic():
            return f"ridge logistic regression, at the least deviance over {model.folds} folds"
        case linear_models.Lda():
            return "linear discriminant analysis with Ledoit-Wolf shrinkage"
        case linear_models.SubspaceLda():
            return f"an ensemble of {model.learners} random-subspace discriminants"
        case svm.RbfSvm():
            return "an RBF SVM" + (f" tuned over {model.folds} folds" if model.folds else f" (C = {model.costs[0]:g})")
        case svm.LinearSvm():
            return f"a one-against-one linear SVM (C = {model.cost:g})"
        case ensembles.NearestNeighbours():
            return f"up to {model.count} nearest neighbours"
        case ensembles.ExtraTrees():
            return f"{model.trees} extremely randomized trees"
        case ensembles.Mean():
            return f"the mean of the standardized scores of {'; '.join(map(describe, model.members))}"
    raise TypeError(f"{model} has no description")


def _validation(study: "Study") -> Iterator[str]:
    request, paper_validation = study.request, study.recipe.paper_validation
    yield (
        f"The AUC is the mean over {request.repeats} × {FOLDS} stratified folds of whole patients "
        f"(seed {request.seed}), with every step above fitted inside each training fold. Its 95% interval is Nadeau "
        "and Bengio's corrected resampled t, widened to Newcombe's score interval where that is wider."
    )
    if paper_validation:
        yield f"The paper's protocol ({paper_validation.label(len(set(study.cohort.patients)))}) is reported beside it."
    if study.external:
        yield f"The final models were applied unchanged to {len(study.external.y)} rows of an external cohort."
        yield "Rows far outside the training range, or without the inputs that a model rests on, got no score."
    yield (
        "Other measures use each row's out-of-fold results: Clopper-Pearson intervals, DeLong's and McNemar's tests "
        "with Bonferroni's correction, and bootstrap intervals, each allowing for several rows in one patient."
    )
    used = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("scikit-learn", "statsmodels", "scipy"))
    yield f"The software was RadiomicsHCC {__version__}, with {used}."
