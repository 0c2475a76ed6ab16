"""The Methods paragraph, from the settings that were actually run."""

import importlib.metadata
from collections.abc import Iterator
from typing import TYPE_CHECKING

from RadiomicsHCCLib import __version__
from RadiomicsHCCLib.criteria.questions import listed
from RadiomicsHCCLib.features.settings import Binning, BinRule, FeatureSettings, Filter, ImageType, Population
from RadiomicsHCCLib.models.learning.scorers import INNER_FOLDS, Role, Unpenalised, model_names
from RadiomicsHCCLib.models.learning.validation import FOLDS
from RadiomicsHCCLib.models.origin import OUTLINE
from RadiomicsHCCLib.studies.cohort import CohortStudy
from RadiomicsHCCLib.studies.pyradiomics_record import recorded_sentences
from RadiomicsHCCLib.studies.validation_methods import centre_sentences, combat_sentences, external_sentences
from RadiomicsHCCLib.tables.dichotomy import counts_sentence

if TYPE_CHECKING:
    from RadiomicsHCCLib.studies.study import Study


def validation_sentence(repeats: int) -> str:
    count = f"{repeats} repeats" if repeats > 1 else "1 repeat"
    return (
        f"Mean over {count} of {FOLDS} stratified folds, split by patient, with everything fitted inside each fold; "
        "the interval includes the variance of refitting."
    )


def methods(study: "Study") -> list[str]:
    """Return the Methods as three paragraphs: data, models, and validation with statistics."""
    return [" ".join(each) for each in (data_sentences(study), _models(study), _validation(study))]


def data_sentences(study: CohortStudy) -> Iterator[str]:
    cohort, recipe = study.cohort, study.recipe
    columns, origin = cohort.columns, cohort.origin
    kind = "synthetic patients" if origin.synthetic else "patients"
    yield f"We analysed {len(cohort.y)} rows from {len(set(cohort.patients))} {kind}."
    if cohort.excluded:
        reasons = "; ".join(f"{reason}: {count}" for reason, count in cohort.excluded.items())
        yield f"The table had {cohort.rows_read} rows, of which some were set aside ({reasons})."
    if cohort.sides and not recipe.time_to_event:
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
    yield from dict.fromkeys(channel.definition for channel in columns.channels if channel.is_added)
    if origin.extraction:
        yield _extraction(origin.extraction)
    elif columns.features:
        yield from recorded_sentences(cohort.table)
    if columns.clinical:
        yield f"The clinical inputs were {listed(columns.clinical)}."
    yield from cohort.stability.sentences()
    yield from combat_sentences(cohort)
    trimmed = f", winsorized at {recipe.trim:.0%} from each end" if recipe.trim else ""
    yield f"Inputs were held within the training range{trimmed} and standardized, with the median for a missing value."


def _extraction(settings: FeatureSettings) -> str:
    details = "" if settings.pyradiomics_file else f" ({'; '.join(filter(None, extraction_parts(settings).values()))})"
    return f"They were extracted with the settings {settings.name}{details}."


def extraction_parts(settings: FeatureSettings) -> dict[str, str]:
    """Return the normalisation, resampling, discretisation and filters in words."""
    normalization, resampling = settings.normalization, settings.resampling
    intensities, grid = "intensities not normalized", "not resampled"
    if normalization:
        over = "image" if normalization.population is Population.IMAGE else "body"
        clipped = f", clipped at {normalization.clip_sd:g} SD" if normalization.clip_sd else ""
        intensities = f"intensities as z-scores over the {over}{clipped}, times {normalization.scale:g}"
    if resampling:
        spacing = " × ".join(f"{mm:g}" if mm else "unchanged" for mm in resampling.spacing_mm)
        grid = f"resampled to {spacing} mm, with the interpolator {resampling.interpolator.removeprefix('sitk')}"
    filters = [_filter(image) for image in settings.images if image.filter is not Filter.ORIGINAL]
    return {
        "normalisation": intensities,
        "resampling": grid,
        "discretisation": _bins(settings.binning),
        "filters": listed(filters) if filters else "",
    }


def _filter(image: ImageType) -> str:
    text = f"the {image.filter} filter"
    if image.filter is Filter.WAVELET:
        text = f"{image.levels} level(s) of the {image.wavelet} wavelet"
    if image.filter is Filter.LOG:
        text = f"Laplacians of Gaussians at sigma {', '.join(image.sigmas_mm)} mm"
    if not image.gradient_in_mm:
        text += " (per voxel)"
    if circle := image.circle:
        text += f" ({circle.method}, {circle.samples} samples at a radius of {circle.radius_voxels:g} voxel(s))"
    if sphere := image.sphere:
        text += f" ({sphere.levels} level(s), {sphere.subdivisions} subdivision(s), {sphere.radius_voxels:g} voxel(s))"
    return f"{text} with {_bins(image.binning)}" if image.binning else text


def _bins(binning: Binning) -> str:
    if binning.rule is BinRule.WIDTH:
        return f"bins of width {binning.value:g}"
    over = "the region's range" if binning.rule is BinRule.COUNT else "the mean ± 3 SD"
    return f"{binning.value:g} grey levels over {over}"


def _models(study: "Study") -> Iterator[str]:
    alike: dict[str, list[str]] = {}
    for analysis in study.analyses:
        for name, scorer in analysis.validated.fitted.scorers.items():
            if scorer.role is not Role.VARIABLE and name not in alike.setdefault(scorer.describe(), []):
                alike[scorer.describe()].append(name)
    yield from (f"{model_names(names)}: {text}." for text, names in alike.items())
    yield (
        f"Platt's scaling, Youden's cut-offs and stacked models were learnt from out-of-fold scores of {INNER_FOLDS} "
        "inner folds."
    )
    if any(
        isinstance(scorer, Unpenalised) for each in study.analyses for scorer in each.validated.fitted.scorers.values()
    ):
        yield "Logistic regression on all features, without a penalty, was validated on the same folds."


def _validation(study: "Study") -> Iterator[str]:
    request, paper_validation = study.request, study.recipe.paper_validation
    yield (
        f"The AUC is the mean over {request.repeats} × {FOLDS} stratified folds of whole patients "
        f"(seed {request.seed}), with every step above fitted inside each training fold. Its 95% interval is Nadeau "
        "and Bengio's corrected resampled t, widened to Newcombe's score interval where that is wider. Two models' "
        "AUCs were compared by the same t, with at least twice DeLong's variance."
    )
    if paper_validation:
        yield f"The paper's protocol ({paper_validation.label(len(set(study.cohort.patients)))}) is reported beside it."
    yield from centre_sentences(study.cohort)
    yield from external_sentences(study.externals, request)
    yield (
        "Other measures use each row's out-of-fold results: Clopper-Pearson intervals, DeLong's and McNemar's tests "
        "with Bonferroni's correction, and bootstrap intervals, each allowing for several rows in one patient."
    )
    yield software_sentence()


def software_sentence() -> str:
    used = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("scikit-learn", "statsmodels", "scipy"))
    return f"The software was RadiomicsHCC {__version__}, with {used}."
