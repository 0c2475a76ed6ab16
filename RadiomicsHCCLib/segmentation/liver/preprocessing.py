"""Turn a scan into what the liver network was trained on: the body in 3 mm voxels, RAS, scaled to ±0.5."""

import numpy as np
import SimpleITK as sitk
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import NO_BOX, Grid, bounding_box
from RadiomicsHCCLib.segmentation.regions.space import largest_part
from RadiomicsHCCLib.segmentation.threads import Threads
from RadiomicsHCCLib.terms import Modality

VOXEL_MM = 3.0

_RAS = (-1.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0, 0.0, 1.0)
_MIN_EXTENT_MM, _MAX_WIDTH_MM, _MAX_LENGTH_MM = 30.0, 1000.0, 2500.0
_NARROWEST_TRUNK_MM = 210.0
_CT_WINDOW_HU = 200.0
_CT_AIR_HU, _CT_FAT_HU = -1000.0, -50.0
_MR_BODY_SHARE = 0.1
_MR_TOP_SHARE = 0.8


def body_image(image: sitk.Image, modality: Modality) -> sitk.Image:
    """The scan, denoised, on the network's grid and cut to the trunk."""
    _require_usable(image, modality)
    coarse = sitk.BinShrink(_median(_resample_to_ras(image, VOXEL_MM / 2, modality)), [2, 2, 2])
    voxels = sitk.GetArrayViewFromImage(coarse)
    if modality is Modality.CT:
        tissue = voxels > -_CT_WINDOW_HU
    else:
        tissue = voxels > voxels.min() + _MR_BODY_SHARE * (np.percentile(voxels, 99) - voxels.min())
    # Opening parts the trunk from the table and the arms.
    box = bounding_box(largest_part(ndimage.binary_opening(tissue, np.ones((1, 3, 3), bool)))) or NO_BOX
    width_mm = (box[2].stop - box[2].start) * VOXEL_MM
    if width_mm < _NARROWEST_TRUNK_MM:
        raise InputError(
            f"No liver was found: the body in the image is {width_mm:.0f} mm wide, less than an adult's trunk."
        )
    return coarse[box[::-1]]


def scale_intensities(voxels: np.ndarray, modality: Modality) -> np.ndarray:
    if modality is Modality.CT:
        low, high = -_CT_WINDOW_HU, _CT_WINDOW_HU
    else:
        low, high = voxels.min(), voxels.min() + _MR_TOP_SHARE * np.ptp(voxels)
    return (np.clip(voxels, low, high) - low) / max(high - low, np.finfo(np.float32).tiny) - 0.5


def _median(image: sitk.Image) -> sitk.Image:
    """The median of each 3 × 3 × 3 voxels. numpy sorts five times as fast as SimpleITK's filter selects."""

    def of_plane(windows: np.ndarray) -> np.ndarray:
        rows = windows.transpose(2, 3, 4, 0, 1).reshape(27, -1).T.copy()
        rows.sort()
        return rows[:, 13].reshape(windows.shape[:2]).copy()

    windows = sliding_window_view(np.pad(sitk.GetArrayViewFromImage(image), 1, "edge"), (3, 3, 3))
    with Threads() as threads:
        return Grid.of(image).image(np.stack([*threads.starmap(of_plane, zip(windows))]))


def _require_usable(image: sitk.Image, modality: Modality) -> None:
    extent_mm = np.multiply(image.GetSize(), image.GetSpacing())
    if extent_mm.min() < _MIN_EXTENT_MM or extent_mm.max() > _MAX_LENGTH_MM or np.median(extent_mm) > _MAX_WIDTH_MM:
        sides = " × ".join(f"{side:.0f}" for side in extent_mm)
        raise InputError(f"The liver cannot be outlined in an image of {sides} mm. Is its voxel spacing right?")
    darkest = np.percentile(sitk.GetArrayViewFromImage(image)[::2, ::4, ::4], 1)
    if modality is Modality.CT and darkest > _CT_FAT_HU:
        raise InputError("The image shows neither air nor fat in Hounsfield units, so it is no plain CT. Is it an MRI?")
    if modality is Modality.MR and darkest < _CT_AIR_HU / 2:
        raise InputError("The image has strongly negative values, as air has on CT. Is it a CT, or a subtraction?")


def _resample_to_ras(image: sitk.Image, spacing_mm: float, modality: Modality) -> sitk.Image:
    ends = Grid.of(image).field_of_view
    size = 2 * np.floor(np.ptp(ends, axis=0) / (2 * spacing_mm) + 1e-3)
    origin = ends.mean(axis=0) - np.array([-1, -1, 1]) * (size - 1) * spacing_mm / 2
    background = _CT_AIR_HU if modality is Modality.CT else float(sitk.GetArrayViewFromImage(image).min())
    grid = size.astype(int).tolist(), sitk.Transform(), sitk.sitkLinear, origin.tolist(), [spacing_mm] * 3, _RAS
    return sitk.Resample(image, *grid, background, sitk.sitkFloat32)
