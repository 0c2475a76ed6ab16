"""Runs the kernels on one region, with the directions that the settings ask for."""

import math
from functools import cached_property

import numpy as np

from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.families.texture import GlcmValues
from RadiomicsHCCLib.features.family import Roi
from RadiomicsHCCLib.features.kernels.accumulator import mean_features, new_accumulator, new_features
from RadiomicsHCCLib.features.kernels.glcm import glcm_features, maximal_correlations
from RadiomicsHCCLib.features.kernels.gldm import gldm_features
from RadiomicsHCCLib.features.kernels.glrlm import glrlm_features, new_lengths
from RadiomicsHCCLib.features.kernels.glszm import glszm_features, most_sizes, new_zones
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
        groups = {"": offsets}
        if self.texture.each_direction and FAMILIES[family].has_directions:
            groups = {f"_{self._degrees(offset)}deg": offset[None] for offset in offsets}
        values: dict[str, float] = {}
        for ending, group in groups.items():
            found = self._run(family, region, group)
            values |= {name + ending: value for name, value in zip(FAMILIES[family].features, found, strict=False)}
        return values

    def _degrees(self, offset: np.ndarray) -> int:
        """Anticlockwise from the horizontal, with the slice's first row at the top."""
        down, right = np.delete(offset, self.texture.across_axis or 0)
        return round(math.degrees(math.atan2(-down, right))) % 180

    def _run(self, family: str, region: Roi, offsets: np.ndarray) -> list[float]:
        roi, top, wanted, out = region.box, region.top, region.wanted(family), new_features()
        forward = steps(roi, offsets)
        if family == "ngtdm":
            ngtdm_features(roi, forward, True, new_sums(top), out)
            return mean_features(out)
        merged = len(offsets) if self.texture.merging is not None and FAMILIES[family].has_directions else 0
        columns = {"glcm": top, "glrlm": max(roi.shape), "glszm": most_sizes(roi), "gldm": 2 * len(offsets) + 1}
        matrix = new_accumulator(True, roi.starts.size * LANES, top, columns[family], merged)
        if family == "glcm":
            weights, with_mcc = self.weights(family, offsets), wanted >> _MCC & 1
            correlations: list[float] = []
            at_once = max(_MOST_CELLS_AT_ONCE // (top + 1) ** 2, 1) if with_mcc and not merged else len(offsets)
            for some in (slice(first, first + at_once) for first in range(0, len(offsets), at_once)):
                kept = np.zeros((with_mcc * (1 if merged else len(offsets[some])), top + 1, top + 1))
                glcm_features(roi, forward[some], weights[some], self.texture.symmetric, wanted, matrix, kept, out)
                correlations += maximal_correlations(kept, self.texture.symmetric).tolist() if with_mcc else []
            found = mean_features(out)
            if with_mcc:
                found[_MCC] = 1.0 if region.levels.min() == top else sum(correlations) / (len(correlations) or math.nan)
            return found
        if family == "glrlm":
            glrlm_features(
                roi, offsets, forward, self.weights(family, offsets), wanted, matrix, new_lengths(forward), out
            )
        elif family == "glszm":
            glszm_features(roi, forward, wanted, matrix, new_zones(roi, matrix), out)
        else:
            gldm_features(roi, forward, min(self.texture.dependence_tolerance, top), wanted, matrix, out)
        return mean_features(out)

    def weights(self, family: str, offsets: np.ndarray) -> np.ndarray:
        if self.texture.merging is None or self.texture.merging is Weighting.EQUAL:
            return np.ones(len(offsets))
        lengths_mm = np.linalg.norm(offsets * self.spacing_mm, _NORMS[self.texture.merging], axis=1)
        return np.exp(-(lengths_mm**2)) if family == "glcm" else lengths_mm
