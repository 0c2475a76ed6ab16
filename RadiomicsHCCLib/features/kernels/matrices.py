"""Runs the texture kernels on one region, with the directions that the settings ask for."""

import math
from functools import cached_property

import numpy as np

from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.families.texture import GlcmValues
from RadiomicsHCCLib.features.family import Roi
from RadiomicsHCCLib.features.kernels.accumulator import Accumulator, new_accumulator
from RadiomicsHCCLib.features.kernels.glcm import glcm_features, maximal_correlation
from RadiomicsHCCLib.features.kernels.gldm import gldm_features
from RadiomicsHCCLib.features.kernels.glrlm import glrlm_features
from RadiomicsHCCLib.features.kernels.glszm import glszm_features
from RadiomicsHCCLib.features.kernels.ngtdm import ngtdm_features
from RadiomicsHCCLib.features.kernels.padded_roi import PaddedRoi, directions, empty_roi, steps
from RadiomicsHCCLib.features.settings import Texture, Weighting

_NORMS = {Weighting.MANHATTAN: 1, Weighting.EUCLIDEAN: 2, Weighting.INFINITY: np.inf}


class Matrices:
    """Holds what all the filtered images of a region share."""

    def __init__(self, inside: np.ndarray, spacing_mm: np.ndarray, texture: Texture) -> None:
        self.inside, self.spacing_mm, self.texture = inside, spacing_mm, texture
        self.adjacent_offsets = directions((1,), texture.across_axis)
        self.neighbour_offsets = directions(texture.distances, texture.across_axis)

    @cached_property
    def _roi(self) -> PaddedRoi:
        return empty_roi(self.inside, max(self.texture.distances))

    def features(self, family: str, region: Roi) -> dict[str, float]:
        """The family's values by name. Where directions are kept apart, the names end in `_45deg` and so on."""
        roi = self._roi._replace(top=int(region.levels.max()))
        roi.levels[roi.voxels] = region.levels
        matrix = new_accumulator(roi, roi.top, 2 * len(self.neighbour_offsets))
        offsets = self.adjacent_offsets if family in ("glrlm", "glszm") else self.neighbour_offsets
        groups = {"": offsets}
        if self.texture.each_direction and FAMILIES[family].has_directions:
            groups = {f"_{self._degrees(offset)}deg": offset[None] for offset in offsets}
        with_mcc = any("MCC" in each.features for each in region.settings.selections)
        values: dict[str, float] = {}
        for ending, group in groups.items():
            out = self._run(family, with_mcc, roi, group, matrix).tolist()
            values |= {name + ending: value for name, value in zip(FAMILIES[family].features, out, strict=True)}
        return values

    def _degrees(self, offset: np.ndarray) -> int:
        """Anticlockwise from the horizontal, with the slice's first row at the top."""
        down, right = np.delete(offset, self.texture.across_axis or 0)
        return round(math.degrees(math.atan2(-down, right))) % 180

    def _run(self, family: str, with_mcc: bool, roi: PaddedRoi, offsets: np.ndarray, matrix: Accumulator) -> np.ndarray:
        texture, forward = self.texture, steps(offsets, roi)
        out, merged = np.empty(len(FAMILIES[family].features)), texture.merging is not None
        both_ways = np.concatenate([-forward[::-1], forward])
        if family == "glcm":
            arguments = (roi, forward, self.weights(family, offsets), merged, texture.symmetric, matrix)
            glcm_features(*arguments, out)
            out[GlcmValues._fields.index("MCC")] = maximal_correlation(*arguments) if with_mcc else np.nan
        elif family == "glrlm":
            glrlm_features(roi, offsets, self.weights(family, offsets), merged, matrix, out)
        elif family == "glszm":
            glszm_features(roi, both_ways, matrix, out)
        elif family == "gldm":
            gldm_features(roi, both_ways, texture.dependence_tolerance, matrix, out)
        else:
            ngtdm_features(roi, both_ways, matrix, out)
        return out

    def weights(self, family: str, offsets: np.ndarray) -> np.ndarray:
        if self.texture.merging is None or self.texture.merging is Weighting.EQUAL:
            return np.ones(len(offsets))
        lengths_mm = np.linalg.norm(offsets * self.spacing_mm, _NORMS[self.texture.merging], axis=1)
        return np.exp(-(lengths_mm**2)) if family == "glcm" else lengths_mm
