"""How enhancement changes from one volume to the next, without finding any organ.

The aorta is a wide tube that runs straight from head to foot. So "vessel" here is the bright tube of one volume that
most outshines everything near its place in the other. Breathing moves bright things but leaves them near.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.terms import Modality

_VOXEL_MM = (3.0, 3.0, 7.5)
_TUBE_LENGTH = 7
_MOTION_REACH = (7, 7, 7)
_OUTSIDE = -1e4
_MIN_TISSUE_VOXELS = 500
_CT_TISSUE_HU = 60.0  # Unenhanced liver: the unit in which changes on CT are given.
_CT_BONE_HU = 300  # Above this, the least movement of bone changes more than contrast does.
_CT_PORTAL_AORTA_HU = 115
_CT_PLAIN_BLOOD_HU = 60
_CT_STEEP_FALL_HU = 80
_CT_MOST_GAIN_HU = 180  # No agent raises most of the body's soft tissue by more.
_MOST_TISSUE_LOST, _MOST_FAT_LOST = 0.35, 0.7
_MOST_SPREAD, _FEWEST_DARKENED = 0.03, 0.05


@dataclass(frozen=True)
class SignalChange:
    """Changes are fractions of the earlier volume's soft-tissue signal."""

    tissue_gain: float
    vessel_rise: float
    vessel_fall: float
    vessel_hu: float | None  # on CT, the later value of the vessel that darkens most
    plausible: bool  # whether contrast and breathing can explain the change at all

    @property
    def vessel_stays_bright(self) -> bool:
        return self.vessel_hu is None or self.vessel_hu >= _CT_PORTAL_AORTA_HU

    @property
    def contrast_removed(self) -> bool:
        """The aorta falls to the value of plain blood, as it does in a virtual unenhanced image."""
        return self.vessel_hu is not None and self.vessel_hu < _CT_PLAIN_BLOOD_HU and self.vessel_fall > 0.8

    @property
    def bolus_passed(self) -> bool:
        """The aorta darkens while the organs brighten, which no change of scale can mimic: arterial, then later."""
        # After a late arterial phase, spleen and kidneys lose what the liver gains. CT's fixed scale can show that too.
        steep_on_ct = self.vessel_hu is not None and self.vessel_fall * _CT_TISSUE_HU > _CT_STEEP_FALL_HU
        brightens = self.tissue_gain > 0.04 or (steep_on_ct and self.tissue_gain >= 0)
        return self.plausible and self.vessel_fall > max(0.8, self.vessel_rise) and brightens

    @property
    def bolus_arrived(self) -> bool:
        """A vessel lights up far more than the organs do, and none was bright before."""
        return self.plausible and self.vessel_rise > 1 + 1.5 * max(self.tissue_gain, 0) and self.vessel_fall < 0.4


_IMPLAUSIBLE = SignalChange(0, 0, 0, vessel_hu=None, plausible=False)


def is_plausible(earlier: sitk.Image, later: sitk.Image, modality: Modality | None) -> bool:
    """Whether contrast and breathing can explain the change between two `coarse` images. Doubt means True."""
    before, after = _on_one_grid(earlier, later)
    shared = after != _OUTSIDE
    was_tissue = shared & _tissue(before, modality)
    if was_tissue.sum() < _MIN_TISSUE_VOXELS or len(before) < _TUBE_LENGTH:
        return True
    if _share_lost(before[was_tissue], after[was_tissue]) > _MOST_TISSUE_LOST:
        return False
    return modality is not Modality.CT or not (
        np.median((after - before)[was_tissue]) > _CT_MOST_GAIN_HU
        or _is_projection(after[shared], before[shared])
        or _lost_its_fat(after[shared], before[shared])
    )


def is_calculated_from(image: sitk.Image, source: sitk.Image) -> bool:
    """Whether a `coarse` CT is a material map or a projection, as an enhanced `source` of its exam shows."""
    change = measure_change(source, image, Modality.CT)
    if change is None:
        return False
    before, after = _on_one_grid(source, image)
    shared = after != _OUTSIDE
    is_minimum_projection = _is_projection(before[shared], after[shared])
    return not change.plausible or change.contrast_removed or is_minimum_projection


def measure_change(earlier: sitk.Image, later: sitk.Image, modality: Modality | None) -> SignalChange | None:
    """Compare two `coarse` images. None when they share too little tissue to tell."""
    if not is_plausible(earlier, later, modality):
        return _IMPLAUSIBLE
    before, after = _on_one_grid(earlier, later)
    shared = after != _OUTSIDE
    tissue = _tissue(before, modality) & _tissue(after, modality)
    if modality is Modality.CT:
        tissue &= np.minimum(before, after) < 250
    if tissue.sum() < _MIN_TISSUE_VOXELS or len(before) < _TUBE_LENGTH:
        return None
    unit = _CT_TISSUE_HU if modality is Modality.CT else float(np.median(before[tissue]))
    if modality is Modality.CT:
        before, after = np.minimum(before, _CT_BONE_HU), np.minimum(after, _CT_BONE_HU)
    along_before, along_after = _along(np.where(shared, before, 0)), _along(np.where(shared, after, 0))
    # Where gas has taken the place of bright bowel, nothing has washed out.
    falls = np.where(tissue, _outshines(along_before, along_after), 0)
    rises = np.where(before > 0, _outshines(along_after, along_before), 0)
    # At the ends of the scans, breathing moves things out of view.
    inner = ndimage.minimum_filter(shared, np.add(_MOTION_REACH, (_TUBE_LENGTH - 1, 0, 0)), mode="constant")
    falls, rises = falls * inner, rises * inner
    aorta = falls >= 0.8 * falls.max()
    return SignalChange(
        tissue_gain=float(np.median((after - before)[tissue])) / unit,
        vessel_rise=float(rises.max()) / unit,
        vessel_fall=float(falls.max()) / unit,
        vessel_hu=float(np.median(after[aorta])) if modality is Modality.CT else None,
        plausible=True,
    )


def _on_one_grid(earlier: sitk.Image, later: sitk.Image) -> tuple[np.ndarray, np.ndarray]:
    resampled = sitk.Resample(later, earlier, defaultPixelValue=_OUTSIDE)
    return sitk.GetArrayFromImage(earlier), sitk.GetArrayFromImage(resampled)


def _tissue(voxels: np.ndarray, modality: Modality | None) -> np.ndarray:
    return voxels > (15 if modality is Modality.CT else max(0.15 * float(np.percentile(voxels, 99)), 0))


def _is_projection(image_hu: np.ndarray, source_hu: np.ndarray) -> bool:
    """A maximum projection darkens nothing, and spreads tissue into fat and air. Contrast and breathing do neither."""
    is_tissue = image_hu > 15
    spread = np.count_nonzero(is_tissue & (source_hu < -30)) > _MOST_SPREAD * np.count_nonzero(is_tissue)
    return bool(spread and np.mean(image_hu < source_hu) < _FEWEST_DARKENED)


def _lost_its_fat(image_hu: np.ndarray, source_hu: np.ndarray) -> bool:
    """Fat hardly enhances, and stays far below 0 HU. In maps of iodine or atomic number it does not."""
    was_fat = (source_hu > -150) & (source_hu < -60)
    return bool(was_fat.sum() >= _MIN_TISSUE_VOXELS and np.mean(image_hu[was_fat] > -20) > _MOST_FAT_LOST)


def _share_lost(before: np.ndarray, after: np.ndarray) -> float:
    """The share of tissue that has all but vanished, as whatever does not enhance does in a subtraction."""
    ratios = after / before
    return float(np.mean(ratios < 0.25 * max(float(np.percentile(ratios, 75)), 1)))


def _along(voxels: np.ndarray) -> np.ndarray:
    """The brightness that holds for 50 mm from head to foot."""
    return ndimage.median_filter(voxels.clip(0), size=(_TUBE_LENGTH, 1, 1), mode="constant")


def _outshines(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """By how much a tube 12 mm wide in one is brighter than any tube of half that width near it in the other."""
    near = ndimage.maximum_filter(ndimage.minimum_filter(other, (1, 2, 2)), _MOTION_REACH)
    return ndimage.minimum_filter(one, (1, 4, 4)) - near


def read_coarse(path: Path) -> sitk.Image:
    return coarse(sitk.ReadImage(str(path)))


def coarse(image: sitk.Image) -> sitk.Image:
    """A small axial copy, averaged so that noise does not count."""
    patient_axes = np.abs(np.reshape(image.GetDirection(), (3, 3))).argmax(axis=0)
    factors = np.round(np.take(_VOXEL_MM, patient_axes) / image.GetSpacing()).clip(1, image.GetSize())
    return sitk.DICOMOrient(sitk.Cast(sitk.BinShrink(image, factors.astype(int).tolist()), sitk.sitkFloat32), "LPS")
