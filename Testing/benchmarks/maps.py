"""Feature maps against PyRadiomics's voxel mode on the real liver MR, and map models on livers they have not seen.

Name parts to run only those: speed, search, real_search.
"""

import gc
import json
import logging
import subprocess
import sys
import time
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from joblib import Parallel, delayed

from RadiomicsHCCLib.cases.open_case import OpenCase, save
from RadiomicsHCCLib.criteria.answers import Status
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features.parameter_files import from_parameters
from RadiomicsHCCLib.features.windows import Windows
from RadiomicsHCCLib.imaging.intake import read_image
from RadiomicsHCCLib.models.model import Model, load_model
from RadiomicsHCCLib.phantom.cohorts import make_cohort_patient
from RadiomicsHCCLib.registration.result import Quality, Registration, save_registration
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.workflows.case import editing, outlining
from RadiomicsHCCLib.workflows.cohort.extracting import Extraction
from RadiomicsHCCLib.workflows.heat_map.maps import make_map
from RadiomicsHCCLib.workflows.heat_map.training import train_map
from RadiomicsHCCLib.workflows.samples.phantom_cases import write_case
from RadiomicsHCCLib.workflows.samples.study_demo import write_cohort
from Testing.benchmarks.focal_maps import large_case
from Testing.benchmarks.measuring import data_folder, run_measured, run_parts
from Testing.real_maps import DEVELOPMENT, HELD_BACK, add_exam, lie_on, read_scan
from Testing.real_tumours import by_person, real_tumours

FEATURES = {
    "firstorder": ["Mean", "Median", "Skewness", "Entropy"],
    "glcm": ["Contrast", "Correlation", "JointEntropy", "Idm"],
    "glrlm": ["ShortRunEmphasis", "RunEntropy", "GrayLevelNonUniformity", "LongRunHighGrayLevelEmphasis"],
    "glszm": ["ZoneEntropy", "ZonePercentage", "SmallAreaEmphasis", "GrayLevelVariance"],
    "gldm": ["DependenceEntropy", "SmallDependenceEmphasis", "DependenceVariance", "LowGrayLevelEmphasis"],
}
TRAINING_PATIENTS, NEW_PATIENTS, HIT_MM = 30, 30, 12.0
REAL_PAIRS = (("000", "001"), ("007", "008"), ("022", "023"), ("004", "004"), ("016", "016"), ("043", "043"))


def parameters(bin_width: float = 25) -> dict:
    setting = {"binWidth": bin_width, "resampledPixelSpacing": [2, 2, 2]}
    return {"setting": setting, "voxelSetting": {"kernelRadius": 2, "voxelBatch": 1000}, "featureClass": FEATURES}


def speed(folder: Path) -> None:
    from radiomics import featureextractor, setVerbosity

    source = data_folder() / "liver_mr_hcc"
    image, liver = read_image(source / "dicom")[0], sitk.ReadImage(source / "liver_model_labelled.nii.gz")
    sitk.WriteImage(image, folder / "image.nrrd")
    (folder / "p.json").write_text(json.dumps(parameters()))
    mask = source / "liver_model_labelled.nii.gz"
    arguments = ["feature-map", folder / "image.nrrd", mask, "--params", folder / "p.json", "-o", folder / "maps"]
    run_measured(*arguments)  # which may compile
    megabytes, command = run_measured(*arguments).megabytes, [sys.executable, "-m", "RadiomicsHCCLib", *arguments]
    ours_s = min(timeit.repeat(partial(subprocess.check_output, command), number=1, repeat=3))

    setVerbosity(logging.CRITICAL)
    peer = partial(featureextractor.RadiomicsFeatureExtractor(parameters()).execute, image, liver, voxelBased=True)
    theirs_s = timeit.timeit(peer, gc.enable, number=1)
    count = len(Windows.of(image, liver, from_parameters("", parameters()), 2).centres)
    print(f"{count:,} windows, 20 features: our whole process {ours_s:.2f} s and {megabytes:.0f} MB")
    print(f"PyRadiomics, without starting, reading or writing: {theirs_s:.0f} s ({theirs_s / ours_s:.1f}×)")

    def sliding_s(bin_width: float, every: int) -> float:
        each = Windows.of(image, liver, from_parameters("", parameters(bin_width)), 2)
        started = time.process_time()
        list(each.features(each.centres[::every]))
        return time.process_time() - started

    sliding_s(25, 1000)
    whole_s = sliding_s(25, 1)
    print(
        f"Sliding alone: {1e6 * whole_s / count:.1f} µs a window; "
        f"a quarter of them takes {sliding_s(25, 4) / whole_s:.2f} of the time"
    )
    print(
        "Against a bin width of 25:",
        ", ".join(f"{width} takes {sliding_s(width, 1) / whole_s:.2f}" for width in (100, 5, 1)),
    )


def _map_new(index: int, folder: Path, model: Model) -> tuple[int | None, int]:
    """The lesion's rank (0 if it was missed; None without one), and the false spots."""
    patient = make_cohort_patient("early-hcc", index, seed=1)
    opened = write_case(patient, folder / f"new{index}", np.random.default_rng(index))
    found = make_map(opened, opened.case.by_date[0], model, aligned=True)
    hits = [
        bool(patient.hidden_at) and np.linalg.norm(np.subtract(spot.centre, patient.hidden_at)) < HIT_MM
        for spot in found.spots
    ]
    false = sum(spot.score >= found.threshold and not hit for spot, hit in zip(found.spots, hits, strict=True))
    return (hits.index(True) + 1 if any(hits) else 0) if patient.hidden_at else None, false


def search(folder: Path) -> None:
    write_cohort(folder / "cohort", "early-hcc", TRAINING_PATIENTS, jobs=2)
    trained = train_map(Extraction(folder / "cohort", folder, aligned=True, workers=2), folder / "out").trained
    print("Synthetic, cross-validated:", trained.headline)
    model = load_model(folder / "out" / "model.json")
    results = Parallel(2)(delayed(_map_new)(index, folder, model) for index in range(NEW_PATIENTS))
    ranks = [rank for rank, _ in results if rank is not None]
    false = [np.mean([count for rank, count in results if (rank is None) == healthy]) for healthy in (False, True)]
    print(
        f"Synthetic, held out: {sum(0 < rank <= 3 for rank in ranks)} of {len(ranks)} lesions among the top three spots"
    )
    print(
        f"False spots a liver at the training threshold: {false[0]:.2f} with a lesion, "
        f"{false[1]:.2f} in {len(results) - len(ranks)} without"
    )


def _real_pair(folder: Path, earlier: str, later: str) -> OpenCase:
    """Two scans as one case, in which the later one's three largest tumours of 10 to 50 mm are declared new HCCs."""
    for month, name in ((1, earlier), (6, later)):
        image, labels = read_scan(data_folder(), name)
        # An exact copy would not be imported again.
        unread = opened = add_exam(folder, image + int(month > 1 and earlier == later), labels > 0, month)
    exam, declared = opened.case.exam(), 0
    for tumour in sorted(real_tumours(data_folder(), 0, later), key=lambda each: -each.size_mm):
        opened, number = editing.add_observation(opened, exam.id)
        mask = sitk.Resample(tumour.mask, tumour.scan, interpolator=sitk.sitkNearestNeighbor)
        opened = outlining.attach(
            opened, number, outlining.store_outline(opened, number, exam.reference_image.id, mask)
        )
        opened = outlining.accept_outline(opened, number, exam.id)
        if 10 <= tumour.size_mm <= 50 and (declared := declared + 1) <= 3:
            opened = editing.answer(opened, number, exam.id, status=Status.PROVEN_MALIGNANT, pathology_is_hcc=True)
    if earlier == later:
        same = Registration(sitk.TranslationTransform(3), Quality(True))
        save_registration(
            same, opened.registration_folder(*(each.reference_image.id for each in opened.case.by_date[::-1]))
        )
    return save(unread, opened)


def real_search(folder: Path) -> None:
    """Train on the three people who were scanned twice, and on three more whose one scan stands for both exams."""
    for earlier, later in REAL_PAIRS:
        _real_pair(folder / "cohort" / earlier, earlier, later)
    result = train_map(Extraction(folder / "cohort", folder, phases=(Phase.PORTAL,)), folder / "out")
    model = load_model(folder / "out" / "model.json")
    assert model.search
    print("Real, cross-validated:", model.search.validation, *result.failures, sep="\n")
    names, rows = [], []
    for name in sorted({*DEVELOPMENT, *HELD_BACK}.difference(*REAL_PAIRS)):
        image, labels = read_scan(data_folder(), name)
        opened = add_exam(folder / name, image, labels > 0)
        try:
            found = make_map(opened, opened.case.exam(), model)
        except InputError as error:
            print(name, error)
            continue
        centres = [spot.centre for spot in found.spots if spot.score >= found.threshold]
        hits = [lie_on(centres, each.mask).any() for each in real_tumours(data_folder(), 8, name)]
        false = (~lie_on(centres, labels == 2)).sum()
        names.append(name)
        rows.append((false, sum(hits), len(hits), found.covered))
    false, hit, tumours, covered = np.array(rows).T
    print(f"In {len(names)} new people: {by_person(false, names)} false spots a liver, where one was allowed")
    print(f"{hit.sum():.0f} of {tumours.sum():.0f} tumours found, in {by_person(covered, names)} of the liver")
    used = run_measured("map", large_case(folder), "--model", folder / "out" / "model.json", "--jobs", 1)
    print(f"A CT of 512 × 512 × 700 voxels: {used.megabytes:.0f} MB")


if __name__ == "__main__":
    run_parts(speed, search, real_search)
