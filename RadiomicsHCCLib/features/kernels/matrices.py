"""Runs the kernels on one region, with the directions that the settings ask for."""

import math
from functools import cached_property, partial

import numpy as np

from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.families.texture import GlcmValues
from RadiomicsHCCLib.features.family import Roi
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, mean_features, new_accumulator, new_features
from RadiomicsHCCLib.features.kernels.glcm import glcm_features, maximal_correlations
from RadiomicsHCCLib.features.kernels.gldm import gldm_features
from RadiomicsHCCLib.features.kernels.glrlm import glrlm_features, new_lengths
from RadiomicsHCCLib.features.kernels.glszm import glszm_features, new_zones, zone_columns
from RadiomicsHCCLib.features.kernels.lanes import LANES
from RadiomicsHCCLib.features.kernels.ngtdm import new_sums, ngtdm_features
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi, directions, padded, steps
from RadiomicsHCCLib.features.settings import Texture, Weighting

_NORMS = {Weighting.MANHATTAN: 1, Weighting.EUCLIDEAN: 2, Weighting.INFINITY: np.inf}
_MCC = GlcmValues._fields.index("MCC")
_MOST_CELLS_AT_ONCE = 2**22  # of the full matrices that MCC needs


class Matrices:
    """Holds what all the filtered images of a region share."""

    def __init__(self, inside: np.ndarray, spacing_mm: np.ndarray, texture: Texture) -> None:
        self.inside, self.spacing_mm, self.texture = inside, spacing_mm, texture
        self.adjacent_offsets = directions((1,), texture.across_axis)
        self.neighbour_offsets = directions(tuple(texture.distances), texture.across_axis)

    @cached_property
    def _padded(self) -> tuple[PaddedRoi, np.ndarray]:
        return padded(self.inside, max(self.texture.distances))

    def box_of(self, levels: np.ndarray) -> PaddedRoi:
        """Put the region's grey levels into their places."""
        roi, places = self._padded
        roi = roi._replace(levels=np.zeros(places.size, np.int16))
        roi.levels[places] = levels.astype(np.int16)
        return roi

    def features(self, family: str, region: Roi) -> dict[str, float]:
        """The family's values by name. Where directions are kept apart, the names end in `_45deg` and so on."""
        offsets = self.adjacent_offsets if family in ("glrlm", "glszm") else self.neighbour_offsets
        names = FAMILIES[family].features
        if not (self.texture.each_direction and FAMILIES[family].has_directions):
            return dict(zip(names, self._run(family, region, offsets), strict=False))
        return {
            f"{name}_{self._degrees(offset)}deg": value
            for offset in offsets
            for name, value in zip(names, self._run(family, region, offset[None]), strict=False)
        }

    def _degrees(self, offset: np.ndarray) -> int:
        """Anticlockwise from the horizontal, with the slice's first row at the top."""
        down, right = np.delete(offset, self.texture.across_axis or 0)
        return round(math.degrees(math.atan2(-down, right))) % 180

    def _run(self, family: str, region: Roi, offsets: np.ndarray) -> list[float]:
        roi, top, wanted, out = region.box, region.top, region.wanted(family), new_features()
        forward, merged = steps(roi, offsets), len(offsets) if self.texture.merging else 0
        accumulator = partial(new_accumulator, True, roi.starts.size * LANES, top)
        if family == "glcm":
            return self._glcm(region, forward, self.weights(family, offsets), accumulator(top, merged))
        if family == "glrlm":
            weights, matrix = self.weights(family, offsets), accumulator(max(roi.shape), merged)
            glrlm_features(roi, offsets, forward, weights, wanted, matrix, new_lengths(forward), out)
        elif family == "glszm":
            matrix = accumulator(zone_columns(roi))
            glszm_features(roi, forward, wanted, matrix, new_zones(roi, matrix), out)
        elif family == "gldm":
            tolerance = min(self.texture.dependence_tolerance, top)
            gldm_features(roi, forward, tolerance, wanted, accumulator(2 * len(offsets) + 1), out)
        else:
            ngtdm_features(roi, forward, True, new_sums(top), out)
        return mean_features(out)

    def _glcm(self, region: Roi, forward: np.ndarray, weights: np.ndarray, matrix: Accumulator) -> list[float]:
        """MCC needs the full matrices, so with many grey levels the kernel gets a few directions at a time."""
        wanted, side, symmetric, out = region.wanted("glcm"), region.top + 1, self.texture.symmetric, new_features()
        with_mcc, correlations = wanted >> _MCC & 1, list[float]()
        at_once = max(_MOST_CELLS_AT_ONCE // side**2, 1) if with_mcc and not matrix.merged else forward.size
        for some in (slice(first, first + at_once) for first in range(0, forward.size, at_once)):
            kept = np.zeros((with_mcc * (1 if matrix.merged else forward[some].size), side, side))
            glcm_features(region.box, forward[some], weights[some], symmetric, wanted, matrix, kept, out)
            correlations += maximal_correlations(kept, symmetric).tolist() if with_mcc else []
        found = mean_features(out)
        if with_mcc:
            is_flat = region.levels.min() == region.top
            found[_MCC] = 1.0 if is_flat else sum(correlations) / (len(correlations) or math.nan)
        return found

    def weights(self, family: str, offsets: np.ndarray) -> np.ndarray:
        if self.texture.merging is None or self.texture.merging is Weighting.EQUAL:
            return np.ones(len(offsets))
        lengths_mm = np.linalg.norm(offsets * self.spacing_mm, _NORMS[self.texture.merging], axis=1)
        return np.exp(-(lengths_mm**2)) if family == "glcm" else lengths_mm
