"""Feature maps against PyRadiomics's voxel mode on the real liver MR, and a map model on phantoms that it has not seen.

Name parts to run only those: speed, search.
"""

import json
import logging
import time
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from joblib import Parallel, delayed

from RadiomicsHCCLib.features.parameter_files import from_parameters
from RadiomicsHCCLib.features.windows import Windows
from RadiomicsHCCLib.imaging.intake import read_image
from RadiomicsHCCLib.models.model import Model, load_model
from RadiomicsHCCLib.phantom.cohorts import make_cohort_patient
from RadiomicsHCCLib.workflows.cohort.extracting import Extraction
from RadiomicsHCCLib.workflows.heat_map.maps import make_map
from RadiomicsHCCLib.workflows.heat_map.training import train_map
from RadiomicsHCCLib.workflows.samples.phantom_cases import write_case
from RadiomicsHCCLib.workflows.samples.study_demo import write_cohort
from Testing.benchmarks.measuring import data_folder, run_measured, run_parts

FEATURES = {
    "firstorder": ["Mean", "Median", "Skewness", "Entropy"],
    "glcm": ["Contrast", "Correlation", "JointEntropy", "Idm"],
    "glrlm": ["ShortRunEmphasis", "RunEntropy", "GrayLevelNonUniformity", "LongRunHighGrayLevelEmphasis"],
    "glszm": ["ZoneEntropy", "ZonePercentage", "SmallAreaEmphasis", "GrayLevelVariance"],
    "gldm": ["DependenceEntropy", "SmallDependenceEmphasis", "DependenceVariance", "LowGrayLevelEmphasis"],
}
TRAINING_PATIENTS, NEW_PATIENTS, HIT_MM = 30, 30, 12.0


def parameters(bin_width: float = 25) -> dict:
    setting = {"binWidth": bin_width, "resampledPixelSpacing": [2, 2, 2]}
    return {"setting": setting, "voxelSetting": {"kernelRadius": 2, "voxelBatch": 1000}, "featureClass": FEATURES}


def speed(folder: Path) -> None:
    from radiomics import featureextractor, setVerbosity

    source = data_folder() / "liver_mr_hcc"
    image, liver = read_image(source / "dicom")[0], sitk.ReadImage(source / "liver_model_labelled.nii.gz")
    sitk.WriteImage(image, folder / "image.nrrd")
    (folder / "p.json").write_text(json.dumps(parameters()))
    arguments = [
        "feature-map",
        folder / "image.nrrd",
        source / "liver_model_labelled.nii.gz",
        "--params",
        folder / "p.json",
    ]
    ours = [run_measured(*arguments, "--radius", 2, "-o", folder / "maps") for _ in range(2)][
        -1
    ]  # the first may compile

    setVerbosity(logging.CRITICAL)
    started = time.perf_counter()
    featureextractor.RadiomicsFeatureExtractor(parameters()).execute(image, liver, voxelBased=True)
    theirs_s, count = (
        time.perf_counter() - started,
        len(Windows.of(image, liver, from_parameters("", parameters()), 2).centres),
    )
    print(f"{count:,} windows, 20 features: our whole process {ours.elapsed_s:.1f} s and {ours.megabytes:.0f} MB")
    print(f"PyRadiomics, without starting, reading or writing: {theirs_s:.0f} s ({theirs_s / ours.elapsed_s:.1f}×)")

    def sliding_s(bin_width: float, every: int) -> float:
        each = Windows.of(image, liver, from_parameters("", parameters(bin_width)), 2)
        started = time.process_time()
        list(each.features(each.centres[::every]))
        return time.process_time() - started

    sliding_s(25, 1000)
    whole_s = sliding_s(25, 1)
    print(
        f"Sliding alone: {1e6 * whole_s / count:.0f} µs a window; "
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


if __name__ == "__main__":
    run_parts(speed, search)
