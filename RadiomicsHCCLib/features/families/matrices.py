"""Runs the texture kernels on one region, with the directions that the settings ask for."""

import math
from functools import cached_property

import numpy as np

from RadiomicsHCCLib.features.families.glcm import glcm_features, maximal_correlation
from RadiomicsHCCLib.features.families.gldm import gldm_features
from RadiomicsHCCLib.features.families.glrlm import glrlm_features
from RadiomicsHCCLib.features.families.glszm import glszm_features
from RadiomicsHCCLib.features.families.lattice import Lattice, directions, empty_lattice, steps
from RadiomicsHCCLib.features.families.ngtdm import ngtdm_features
from RadiomicsHCCLib.features.families.tally import Tally, new_tally
from RadiomicsHCCLib.features.names import NAMES, Family
from RadiomicsHCCLib.features.settings import Selection, Texture, Weighting

MATRIX_FAMILIES = (Family.GLCM, Family.GLRLM, Family.GLSZM, Family.GLDM, Family.NGTDM)
_NORMS = {Weighting.MANHATTAN: 1, Weighting.EUCLIDEAN: 2, Weighting.INFINITY: np.inf}


class Matrices:
    """Holds what all the filtered images of a region share."""

    def __init__(self, inside: np.ndarray, spacing_mm: np.ndarray, texture: Texture) -> None:
        self.inside, self.spacing_mm, self.texture = inside, spacing_mm, texture
        self.touching = directions((1,), texture.across_axis)
        self.distant = directions(texture.distances, texture.across_axis)

    @cached_property
    def _lattice(self) -> Lattice:
        return empty_lattice(self.inside, max(self.texture.distances))

    def features(self, selection: Selection, levels: np.ndarray) -> dict[str, np.ndarray]:
        """The family's values by the ending of their names, which is empty unless directions are kept apart."""
        lattice = self._lattice._replace(top=int(levels.max()))
        lattice.levels[lattice.voxels] = levels
        tally = new_tally(lattice, lattice.top, 2 * len(self.distant))
        offsets = self.touching if selection.family in (Family.GLRLM, Family.GLSZM) else self.distant
        if self.texture.each_direction and selection.family in (Family.GLCM, Family.GLRLM):
            angles = sorted((self._degrees(offset), index) for index, offset in enumerate(offsets))
            return {f"_{angle}deg": self._run(selection, lattice, offsets[[index]], tally) for angle, index in angles}
        return {"": self._run(selection, lattice, offsets, tally)}

    def _degrees(self, offset: np.ndarray) -> int:
        """Anticlockwise from the horizontal, with the slice's first row at the top."""
        down, right = np.delete(offset, self.texture.across_axis or 0)
        return round(math.degrees(math.atan2(-down, right))) % 180

    def _run(self, selection: Selection, lattice: Lattice, offsets: np.ndarray, tally: Tally) -> np.ndarray:
        family, texture, forward = selection.family, self.texture, steps(offsets, lattice)
        out, merged = np.empty(len(NAMES[family])), texture.merging is not None
        both_ways = np.concatenate([-forward[::-1], forward])
        if family is Family.GLCM:
            arguments = (lattice, forward, self.weights(family, offsets), merged, texture.symmetric, tally)
            glcm_features(*arguments, out)
            out[-1] = maximal_correlation(*arguments) if "MCC" in selection.features else np.nan
        elif family is Family.GLRLM:
            glrlm_features(lattice, offsets, self.weights(family, offsets), merged, tally, out)
        elif family is Family.GLSZM:
            glszm_features(lattice, both_ways, tally, out)
        elif family is Family.GLDM:
            gldm_features(lattice, both_ways, texture.dependence_tolerance, tally, out)
        else:
            ngtdm_features(lattice, both_ways, tally, out)
        return out

    def weights(self, family: Family, offsets: np.ndarray) -> np.ndarray:
        if self.texture.merging is None or self.texture.merging is Weighting.EQUAL:
            return np.ones(len(offsets))
        lengths_mm = np.linalg.norm(offsets * self.spacing_mm, _NORMS[self.texture.merging], axis=1)
        return np.exp(-(lengths_mm**2)) if family is Family.GLCM else lengths_mm
