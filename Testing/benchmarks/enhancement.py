"""How far the enhancement plot's liver is from the published liver around real tumours, without a liver outline.

Run from the repository's root: python -m Testing.benchmarks.enhancement
"""

from pathlib import Path

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.features.enhancement import ball_median
from RadiomicsHCCLib.segmentation.regions.liver_sample import SAMPLE_RADIUS_MM, find_liver_sample
from RadiomicsHCCLib.terms import Modality
from Testing.benchmarks.measuring import data_folder
from Testing.real_tumours import RealTumour, real_tumours


def published_liver_hu(tumour: RealTumour) -> float:
    """The median of what is labelled as liver, 4 to 30 mm from the tumour."""
    image, mask, labels = map(sitk.GetArrayFromImage, (tumour.image, tumour.mask, tumour.labels))
    away_mm = ndimage.distance_transform_edt(mask == 0, tumour.image.GetSpacing()[::-1])
    return float(np.median(image[(labels == 1) & (away_mm >= 4) & (away_mm <= 30)]))


def liver_errors(data: Path, scans: str = "*") -> dict[str, float]:
    """In HU, by tumour. It is NaN where no liver was found, and infinite where the ball's centre is not in liver."""
    errors = {}
    for tumour in real_tumours(data, 5, scans):
        centre = tuple(np.mean(tumour.caliper, axis=0).tolist())
        found = find_liver_sample(tumour.scan, Modality.CT, centre, tumour.size_mm / 2)
        value = found and ball_median(tumour.scan, found, SAMPLE_RADIUS_MM)
        if value is None:
            errors[tumour.name] = np.nan
        elif tumour.scan_labels[tumour.scan.TransformPhysicalPointToIndex(found)] != 1:
            errors[tumour.name] = np.inf
        else:
            errors[tumour.name] = value - published_liver_hu(tumour)
    return errors


if __name__ == "__main__":
    by_tumour = liver_errors(data_folder())
    sizes = np.abs(list(by_tumour.values()))
    print(f"{len(sizes)} tumours: no liver found for {np.isnan(sizes).sum()}, not in liver {np.isinf(sizes).sum()}")
    print(f"Off by over 10 HU: {(sizes > 10).sum()}. Median error {np.nanmedian(sizes):.1f} HU.")
    print({name: round(error, 1) for name, error in by_tumour.items() if not abs(error) <= 7})
