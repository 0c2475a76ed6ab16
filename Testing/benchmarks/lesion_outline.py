"""Dice and CPU time of the caliper outline, beside a plain ball on the same caliper.

Run from the repository's root: python -m Testing.benchmarks.lesion_outline
"""

import argparse
import math
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.phantom.samples import Appearance, make_lesion_sample
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from RadiomicsHCCLib.terms import Point
from Testing.benchmarks.measuring import data_folder
from Testing.real_tumours import real_tumours
from Testing.shapes import ball, dice

FIRST_SEED = 1000
"""The method's constants were chosen on seeds below 80."""

LESION_COUNT = 100
"""Enough to bring the standard error of the mean Dice under 0.01."""

REAL_TUMOURS = {
    "brain MRI": ("pyradiomics/brain1_image.nrrd", "pyradiomics/brain1_label.nrrd"),
    "breast MRI": ("pyradiomics/breast1_image.nrrd", "pyradiomics/breast1_label.nrrd"),
    "lung CT": ("ibsi/ct_phantom/nifti/image/phantom.nii.gz", "ibsi/ct_phantom/nifti/mask/mask.nii.gz"),
}


@dataclass(frozen=True)
class Result:
    dice: float
    ball_dice: float
    cpu_s: float


def measure(image: sitk.Image, mask: sitk.Image, caliper: tuple[Point, Point]) -> Result:
    began = time.process_time()
    outline = outline_lesion(image, *caliper)
    cpu_s = time.process_time() - began
    baseline = ball(image, np.mean(caliper, axis=0).tolist(), math.dist(*caliper))
    truth, ours, plain = map(sitk.GetArrayFromImage, (mask, outline, baseline))
    return Result(dice(ours, truth), dice(plain, truth), cpu_s)


def measure_real_tumours(data: Path) -> dict[str, Result]:
    results = {}
    for name, files in REAL_TUMOURS.items():
        image, mask = (sitk.ReadImage(data / file) for file in files)
        results[name] = measure(image, mask, longest_in_plane_diameter(mask))
    return results


def print_row(name: str, results: list[Result]) -> None:
    if results:
        scores, balls = [result.dice for result in results], [result.ball_dice for result in results]
        slowest_s = max(result.cpu_s for result in results)
        print(
            f"{name:26}{len(results):4}{np.mean(scores):8.3f}{min(scores):8.3f}{np.mean(balls):8.3f}{slowest_s:11.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lesions", type=int, default=LESION_COUNT, help="how many synthetic lesions")
    arguments = parser.parse_args()

    print(f"{'':26}{'n':>4}{'Dice':>8}{'lowest':>8}{'ball':>8}{'max CPU s':>11}")
    samples = map(make_lesion_sample, range(FIRST_SEED, FIRST_SEED + arguments.lesions))
    rows = [(each.appearance, each.size_mm, measure(each.image, each.mask, each.caliper)) for each in samples]
    print_row("synthetic, all", [result for _, _, result in rows])
    for appearance in Appearance:
        print_row(f"  {appearance}", [result for kind, _, result in rows if kind is appearance])
    for low, high in ((10, 20), (20, 50), (50, 100)):
        print_row(f"  {low} to {high} mm", [result for _, size_mm, result in rows if low <= size_mm < high])
    real = measure_real_tumours(data_folder())
    print_row("real, all", list(real.values()))
    for name, result in real.items():
        print_row(f"  {name}", [result])
    print_row("liver CT", [measure(each.image, each.mask, each.caliper) for each in real_tumours(data_folder(), 10)])


if __name__ == "__main__":
    main()
