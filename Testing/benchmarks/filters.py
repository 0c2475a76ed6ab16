"""PyRadiomics's image types on the real liver MR: CPU time against PyRadiomics, and the values that differ."""

import time
import warnings

import SimpleITK as sitk

from RadiomicsHCCLib.imaging.intake import read_image
from Testing.benchmarks.measuring import data_folder
from Testing.Lib.features.oracle import builtin, differences, pyradiomics
from Testing.shapes import ball

LESION_CENTRE = (-81.6, 26.0, -32.3)
FILTERS = {
    "LoG, wavelets": {"LoG": {"sigma": [1.0, 3.0, 5.0]}, "Wavelet": {}},
    "the others": {name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")}
    | {"LBP2D": {"binWidth": 1}, "LBP3D": {"binWidth": 0.25}},
}
AT_2_MM = {"resampledPixelSpacing": [2, 2, 2], "normalize": True, "normalizeScale": 100}


def timed(extract, *arguments):
    started = time.process_time()
    return extract(*arguments), time.process_time() - started


def main() -> None:
    warnings.simplefilter("ignore")
    folder = data_folder() / "liver_mr_hcc"
    image = read_image(folder / "dicom")[0]
    lesion, liver = ball(image, LESION_CENTRE, 20), sitk.ReadImage(folder / "liver_model_labelled.nii.gz")
    regions = {
        "20 mm, as stored": (lesion, {}),
        "20 mm, at 2 mm": (lesion, AT_2_MM),
        "liver, at 2 mm": (liver, AT_2_MM),
    }
    print(f"{'region':>18}{'filters':>15}{'PyRadiomics s':>15}{'ours s':>8}{'times':>7}{'off by 1e-6':>13}")
    for filters, images in FILTERS.items():
        builtin(image, lesion, {"imageType": images})  # which compiles and imports
        for region, (mask, setting) in regions.items():
            parameters = {"setting": setting, "imageType": images}
            (found, ours), (expected, peer) = (timed(each, image, mask, parameters) for each in (builtin, pyradiomics))
            wrong = f"{len(differences(found, expected))}/{len(expected)}"
            print(f"{region:>18}{filters:>15}{peer:>15.2f}{ours:>8.2f}{peer / ours:>7.1f}{wrong:>13}", flush=True)


if __name__ == "__main__":
    main()
