"""CPU time, error and memory of the registration, beside elastix's default rigid and B-spline maps.

Run from the repository's root: python -m Testing.benchmarks.registration [--cases | --real]
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from itertools import combinations
from pathlib import Path
from resource import RUSAGE_CHILDREN

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.volumes import read_volume
from RadiomicsHCCLib.phantom.patient import make_patient
from RadiomicsHCCLib.registration.elastix import ImagePair, running_elastix
from RadiomicsHCCLib.registration.match import match_point
from RadiomicsHCCLib.registration.register import register
from RadiomicsHCCLib.registration.result import Registration
from RadiomicsHCCLib.terms import Phase, Point
from Testing.benchmarks.measuring import data_folder, peak_megabytes
from Testing.Lib.registration import pairs
from Testing.Lib.registration.made_up_motion import make_prior, with_lesion
from Testing.Lib.registration.repeat_scans import PARTNERS, repeat_scans
from Testing.real_tumours import by_person

DATA = data_folder()
TARGET_CPU_RATIO = 10
TARGET_MEAN_MM, TARGET_95_MM = 1.0, 2.0
TARGET_PEAK_GB = 2.0
TARGET_REAL_MM = 2.0


@dataclass(frozen=True)
class Run:
    transform: sitk.Transform
    cpu_s: float
    peak_gb: float


def ours(fixed: sitk.Image, moving: sitk.Image) -> sitk.Transform:
    return register(fixed, moving).transform


def defaults(fixed: sitk.Image, moving: sitk.Image) -> sitk.Transform:
    import itk

    # Without aligned centres the defaults cannot start; without a result image they do no more than we do.
    changes = {"AutomaticTransformInitialization": "true", "WriteResultImage": "false"}
    stages = [dict(itk.ParameterObject.GetDefaultParameterMap(name)) | changes for name in ("rigid", "bspline")]
    pair = ImagePair(sitk.Cast(fixed, sitk.sitkFloat32), sitk.Cast(moving, sitk.sitkFloat32))
    with running_elastix() as elastix:
        return sitk.CompositeTransform(elastix.fit(pair, *stages)[::-1])


def measure(method: Callable[[sitk.Image, sitk.Image], sitk.Transform], folder: Path) -> Run:
    """Return the transform, with the CPU time and the peaks of memory of this process and elastix's together."""
    fixed, moving = read_volume(folder / "fixed.nrrd"), read_volume(folder / "moving.nrrd")
    if method is defaults:
        import_module("itk").ParameterObject.New()  # Only this benchmark loads all of ITK, so that is not counted.
    start = sum(os.times()[:4])
    transform = method(fixed, moving)
    return Run(transform, sum(os.times()[:4]) - start, (peak_megabytes() + peak_megabytes(RUSAGE_CHILDREN)) / 1e3)


def compare_with_defaults() -> bool:
    image, liver = pairs.read_mr(DATA)
    prior, to_prior = make_prior(image)
    runs, errors = [], []
    with tempfile.TemporaryDirectory() as folder:
        sitk.WriteImage(image, f"{folder}/fixed.nrrd")
        sitk.WriteImage(prior, f"{folder}/moving.nrrd")
        for method in (ours, defaults):
            # A process each, so that each has its own peak of memory.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                run = process.submit(measure, method, Path(folder)).result()
            runs.append(run)
            errors.append(pairs.errors_mm(run.transform, to_prior, pairs.points_in(liver)))
            print(f"{method.__name__:9}{run.cpu_s:6.1f} CPU s, {run.peak_gb:.2f} GB, {summary(errors[-1])}", flush=True)
    ratio = runs[1].cpu_s / runs[0].cpu_s
    print(f"{ratio:.1f} times less CPU (target {TARGET_CPU_RATIO}), on the real MR with made-up motion")
    return bool(
        ratio >= TARGET_CPU_RATIO
        and errors[0].mean() <= min(TARGET_MEAN_MM, errors[1].mean())
        and np.percentile(errors[0], 95) <= min(TARGET_95_MM, np.percentile(errors[1], 95))
        and runs[0].peak_gb < TARGET_PEAK_GB
    )


def summary(errors_mm: np.ndarray) -> str:
    return f"error {errors_mm.mean():.2f} mm, 95th percentile {np.percentile(errors_mm, 95):.2f} mm"


@dataclass(frozen=True)
class Case:
    """Two scans of one patient, and where points of the liver truly go."""

    name: str
    fixed: sitk.Image
    moving: sitk.Image
    truth: Callable[[Point], Point]
    points: list[Point]
    mask: sitk.Image | None = None
    lesion_mm: float | None = None


def matching_cases() -> Iterator[Case]:
    image, liver = pairs.read_mr(DATA)
    points = pairs.points_in(liver)
    image = pairs.halved(image)
    liver = sitk.Resample(liver, image, sitk.Transform(), sitk.sitkNearestNeighbor)
    prior, to_prior = make_prior(image, 5)
    yield Case("MR, with a mask", image, prior, to_prior, points, liver)
    yield Case("MR, oblique coronal prior", image, pairs.oblique_coronal(prior), to_prior, points)
    slab = prior[:, :, 45:80]
    covered = [point for point in points if 0 <= slab.TransformPhysicalPointToIndex(to_prior(point))[2] < 35]
    yield Case("MR, prior of 84 mm", image, slab, to_prior, covered)
    yield Case("MR, 40 mm and 15 degrees", image, *make_prior(image, 6, breath_mm=40, turn_degrees=15), points)
    sliding = make_prior(image, 7, sliding_liver=liver)
    yield Case("MR, sliding", image, *sliding, points)
    yield Case("MR, sliding, with a mask", image, *sliding, points, liver)
    for before_mm, now_mm, brightness in ((0, 30, 1.6), (20, 26, 1.6), (40, 50, 0.5), (60, 72, 0.5)):
        now = with_lesion(image, pairs.MR_PLAIN_LIVER, now_mm, brightness)
        before = with_lesion(image, pairs.MR_PLAIN_LIVER, before_mm, brightness) if before_mm else image
        yield Case(f"MR, lesion {before_mm} to {now_mm} mm", now, *make_prior(before, 8), points, lesion_mm=now_mm)

    patient = make_patient()
    portal = [exam.images[Phase.PORTAL] for exam in (patient.current, patient.prior)]
    yield Case("Phantom", *portal, patient.to_prior, pairs.points_in(patient.current.liver))

    arterial, portal = map(pairs.halved, pairs.read_ct(DATA))
    points = pairs.points_in_ct_liver()
    yield Case("CT, against itself as MR", portal, *make_prior(pairs.like_mr(portal), 9), points)
    # The true motion between the phases is unknown, so this measures consistency with their direct registration.
    direct = register(arterial, portal)
    print(f"CT, the real phases: {verdict(direct)}, {matched(direct, arterial, portal, points)}")
    prior, to_prior = make_prior(portal, 10)
    yield Case(
        "CT, arterial to moved portal", arterial, prior, lambda p: to_prior(direct.transform.TransformPoint(p)), points
    )


def mismatched_pairs() -> Iterator[tuple[str, sitk.Image, sitk.Image]]:
    mr, ct = pairs.read_mr(DATA)[0], pairs.read_ct(DATA)[1]
    chaos = {number: read_volume(DATA / "liver_mr_chaos" / f"image_{number}.nii.gz") for number in (1, 2, 3, 5)}
    small_mr = read_volume(DATA / "segmentations/totalsegmentator/example_mr_sm.nii.gz")
    chest = read_volume(DATA / "ibsi/ct_phantom/nifti/image/phantom.nii.gz")
    yield "MR, another patient's CT", mr, ct
    yield "MR, another patient's T2", mr, chaos[1]
    yield "Another patient's thin MR, MR", small_mr, mr
    yield "CT, another patient's thin MR", ct, small_mr
    for first, second in combinations(chaos, 2):
        yield f"T2 of patients {first} and {second}", chaos[first], chaos[second]
    for numbers in (("008", "023"), ("007", "022"), ("001", "023"), ("000", "008"), ("005", "030"), ("033", "043")):
        scans = (read_volume(DATA / "liver_ct_lits" / f"{number}_image.nii.gz") for number in numbers)
        yield f"CT of patients {' and '.join(numbers)}", *scans
    yield "MR, brain", mr, read_volume(DATA / "pyradiomics/brain1_image.nrrd")
    yield "MR, breast", mr, read_volume(DATA / "pyradiomics/breast1_image.nrrd")
    yield "CT, chest", ct, chest
    yield "MR, noise", mr, pairs.noise_like(mr)


def verdict(registration: Registration) -> str:
    quality = registration.quality
    return f"{'ok' if quality.ok else 'failed'}, similarity {quality.similarity:.2f}, overlap {quality.overlap:.2f}"


def matched(registration: Registration, fixed: sitk.Image, moving: sitk.Image, points: list[Point]) -> str:
    found = [match_point(registration, fixed, moving, point, 10).point for point in points[:20]]
    return f"{len(found) - found.count(None)} of {len(found)} spots matched"


def run_cases() -> bool:
    right = []
    for case in matching_cases():
        registration = register(case.fixed, case.moving, case.mask)
        right.append(registration.quality.ok)
        errors = pairs.errors_mm(registration.transform, case.truth, case.points)
        line = [verdict(registration), summary(errors), matched(registration, case.fixed, case.moving, case.points)]
        if case.lesion_mm:
            found, true = (
                pairs.carried_diameter_mm(mapping, pairs.MR_PLAIN_LIVER, case.lesion_mm)
                for mapping in (registration.transform.TransformPoint, case.truth)
            )
            line.append(f"diameter off by {found - true:+.1f} mm")
        print(f"{case.name}: {', '.join(line)}", flush=True)
    for name, fixed, moving in mismatched_pairs():
        registration = register(fixed, moving)
        right.append(not registration.quality.ok)
        print(f"{name}: {verdict(registration)}", flush=True)
    return all(right)


def run_real_pairs() -> bool:
    """Register each pair in both directions. With three people, an interval is about the span of their own figures."""
    errors, names, dices, scans, right = [], [], [], [], []
    for forward in (repeat_scans(DATA, *numbers) for numbers in PARTNERS):
        for pair in (forward, forward.reversed()):
            fixed, moving = pair.fixed.scan, pair.moving.scan
            registration = register(fixed, moving)
            own = pair.errors_mm(registration.transform)
            errors, names = errors + own, names + [pair.name] * len(own)
            dices, scans = [*dices, pair.liver_dice(registration.transform)], [*scans, pair.name]
            found = [
                match_point(registration, fixed, moving, centres[0], sizes_mm[0] / 2).point is not None
                for centres, sizes_mm in zip(pair.centres, pair.sizes_mm, strict=True)
            ]
            right.append(registration.quality.ok)
            print(f"{pair.name}: {verdict(registration)}, {sum(found)} of {len(found)} matched, mm: {np.round(own, 1)}")
    print(f"Median error {by_person(errors, names, np.median, '.1f')} mm (target {TARGET_REAL_MM:g})")
    print(f"Mean error {by_person(errors, names, form='.1f')} mm, largest {max(errors):.1f} mm")
    print(f"Liver Dice {by_person(dices, scans, form='.3f')}")
    return all(right) and bool(np.median(errors) <= TARGET_REAL_MM)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", action="store_true", help="instead, run harder pairs and pairs that cannot match")
    parser.add_argument("--real", action="store_true", help="instead, run real CTs of two dates")
    arguments = parser.parse_args()
    run = run_real_pairs if arguments.real else run_cases if arguments.cases else compare_with_defaults
    return 0 if run() else 1


if __name__ == "__main__":
    sys.exit(main())
