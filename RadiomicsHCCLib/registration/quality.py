"""Whether a registration as a whole can be trusted."""

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.registration.deformation import Deformation
from RadiomicsHCCLib.registration.edges import agreement, edge_directions
from RadiomicsHCCLib.registration.result import Quality
from RadiomicsHCCLib.registration.working import WorkingImage

MIN_SIMILARITY = 0.35
MAX_FOLDING = 0.002
MIN_OVERLAP = 0.3


def assess_quality(fixed: WorkingImage, moving: WorkingImage, region: np.ndarray, transform: sitk.Transform) -> Quality:
    """Measure overlap, folding and the similarity of edges within `region` of the fixed image, and give a verdict."""
    deformation = Deformation.of(transform, fixed.ends_of(region))
    warped = fixed.grid.sample(moving.grid.image(moving.values), deformation.transform())
    shared = region & np.isfinite(warped)
    # Of the smaller of the two, since a liver scan lies wholly within a scan of the trunk.
    overlap = min(1.0, float(shared.sum() / min(region.sum(), moving.body.sum())))
    tissue = deformation.grid.sample(fixed.grid.image(shared)) >= 0.5
    folding = float(np.sum(deformation.volume_ratios()[tissue] <= 0) / max(tissue.sum(), 1))
    similarity = agreement(edge_directions(fixed.values, shared), edge_directions(warped, shared))

    problems = []
    if overlap < MIN_OVERLAP:
        problems.append(f"The two images share only {overlap:.0%} of their anatomy.")
    if similarity < MIN_SIMILARITY:
        problems.append("The anatomy does not line up. Are both images of the same patient's liver?")
    if folding > MAX_FOLDING:
        problems.append(f"The deformation folds {folding:.1%} of the tissue over itself.")
    return Quality(not problems, tuple(problems), round(similarity, 4), round(folding, 4), round(overlap, 4))
