"""How enhancement changes from one volume to the next, without finding any organ.

The aorta is the only wide tube that runs straight from head to foot and changes as a whole. Breathing and moving bowel
also change voxels, but not along such a tube. So "vessel" here is the tube that changed most.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.terms import Modality

_VOXEL_MM = (3.0, 3.0, 7.5)
_TUBE_LENGTH = 7
_TUBE_WIDTH = (1, 3, 3)
_MIN_TISSUE_VOXELS = 500
_CT_TISSUE_HU = 60.0  # Unenhanced liver: the unit in which changes on CT are given.
_CT_PORTAL_AORTA_HU = 115


@dataclass(frozen=True)
class Change:
    """Changes are fractions of the earlier volume's soft-tissue signal."""

    tissue_gain: float
    vessel_rise: float
    vessel_fall: float
    vessel_stays_bright: bool

    @property
    def bolus_passed(self) -> bool:
        """The aorta darkens while the organs brighten, which no change of scale can mimic: arterial, then later."""
        return self.vessel_fall > 0.6 and self.tissue_gain > 0.04

    @property
    def bolus_arrived(self) -> bool:
        """A vessel lights up far more than the organs do, and none was bright before."""
        return self.vessel_rise > 1 + 1.5 * max(self.tissue_gain, 0) and self.vessel_fall < 0.4


def measure_change(earlier: Path, later: Path, modality: Modality | None) -> Change | None:
    """None when the volumes share too little tissue to tell."""
    reference = _coarse(earlier)
    before = sitk.GetArrayFromImage(reference)
    after = sitk.GetArrayFromImage(sitk.Resample(_coarse(later), reference, defaultPixelValue=-1e4))
    if modality is Modality.CT:
        tissue = (before > 15) & (after > 15) & (np.minimum(before, after) < 250)
    else:
        tissue = (before > 0.15 * np.percentile(before, 99)) & (after > 0.15 * np.percentile(after, 99))
    tissue &= np.minimum(before, after) > 0
    if tissue.sum() < _MIN_TISSUE_VOXELS or len(before) < _TUBE_LENGTH:
        return None
    unit = _CT_TISSUE_HU if modality is Modality.CT else float(np.median(before[tissue]))
    # Blood is dark before contrast on MRI, so a vessel needs to be tissue on only one side.
    body = tissue if modality is Modality.CT else (np.maximum(before, after) > unit / 2) & (after > -1e3)
    difference = np.where(body, after - before, 0) / unit
    along = ndimage.median_filter(difference, size=(_TUBE_LENGTH, 1, 1), mode="constant")
    falls = -ndimage.maximum_filter(along, size=_TUBE_WIDTH)
    return Change(
        tissue_gain=float(np.median(difference[tissue])),
        vessel_rise=float(ndimage.minimum_filter(along, size=_TUBE_WIDTH).max()),
        vessel_fall=float(falls.max()),
        vessel_stays_bright=modality is not Modality.CT
        or bool(np.median(after[falls >= min(falls.max(), 0.8 * falls.max())]) >= _CT_PORTAL_AORTA_HU),
    )


def _coarse(path: Path) -> sitk.Image:
    image = sitk.DICOMOrient(sitk.Cast(sitk.ReadImage(str(path)), sitk.sitkFloat32), "LPS")
    factors = [
        int(np.clip(round(wanted / spacing), 1, size))
        for wanted, spacing, size in zip(_VOXEL_MM, image.GetSpacing(), image.GetSize(), strict=True)
    ]
    return sitk.BinShrink(image, factors)
