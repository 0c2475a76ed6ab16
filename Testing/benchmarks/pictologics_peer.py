"""Unfiltered features against pictologics 0.9, which is optional: `pip install pictologics==0.9.0`.

Both get the image and mask in memory, in their own types, and use one thread and bins 25 wide.
"""

import importlib.util
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.features import measure
from RadiomicsHCCLib.features.parameter_files import from_parameters
from RadiomicsHCCLib.features.settings import Selection, Texture, Weighting
from Testing.Lib.features.oracle import differences

OURS = from_parameters(
    "",
    {
        "setting": {"binWidth": 25},
        "featureClass": dict.fromkeys(("firstorder", "glcm", "glrlm", "glszm", "gldm", "ngtdm")),
    },
)
WITHOUT_MCC = tuple(Selection(each.family, tuple(f for f in each.features if f != "MCC")) for each in OURS.selections)
COMPARISONS = {
    "all unfiltered": (OURS, ["intensity", "histogram", "texture"]),
    "those in common": (
        replace(OURS, selections=WITHOUT_MCC),
        ["intensity", "glcm", "glrlm", "glszm", "ngldm", "ngtdm"],
    ),
}
"""pictologics has no MCC, and we have no distance zones. It merges the directions, where we compute each."""

IBSI_CODES = {
    "firstorder": "Mean Q4LE Variance ECT3 Skewness KE2A Minimum 1GSF Maximum 84IY "
    "MeanAbsoluteDeviation 4FUA Energy N8CA",
    "glcm": "MaximumProbability GYBY JointAverage 60VM SumSquares UR99 JointEntropy TU9B DifferenceAverage TF7R "
    "DifferenceVariance D3YU DifferenceEntropy NTRS SumAverage ZGXS SumEntropy P6QZ JointEnergy 8ZQL Contrast ACUI "
    "Id IB1Z Idn NDRX Idm WF0Z Idmn 1QCO InverseVariance E8JP Correlation NI2N Autocorrelation QWB0 "
    "ClusterTendency DG8W ClusterShade 7NFM ClusterProminence AE86 Imc1 R8DG Imc2 JN9H",
    "glrlm": "ShortRunEmphasis 22OV LongRunEmphasis W4KF GrayLevelNonUniformity R5YN RunLengthNonUniformity W92Y "
    "RunPercentage 9ZK5 GrayLevelVariance 8CE5 RunVariance SXLW RunEntropy HJ9O LowGrayLevelRunEmphasis V3SW",
    "glszm": "SmallAreaEmphasis P001 LargeAreaEmphasis 48P8 GrayLevelNonUniformity JNSA SizeZoneNonUniformity 4JP3 "
    "ZonePercentage P30P ZoneVariance 3NSA ZoneEntropy GU8N LargeAreaHighGrayLevelEmphasis J17V",
    "gldm": "SmallDependenceEmphasis SODN LargeDependenceEmphasis IMOQ DependenceNonUniformity Z87G "
    "DependenceVariance DNX2 DependenceEntropy FCBV SmallDependenceLowGrayLevelEmphasis EQ3F",
    "ngtdm": "Coarseness QCDE Contrast 65HE Busyness NQ30 Complexity HDEZ Strength 1X9X",
}


def in_turns(*works: Callable[[], object]) -> list[float]:
    """The least CPU time of each, so warm. They take turns, so that a busy machine slows them alike."""
    best = [np.inf] * len(works)
    for index, work in list(enumerate(works)) * 8:
        end = time.process_time() + 0.1
        while (started := time.process_time()) < end:
            work()
            best[index] = min(best[index], time.process_time() - started)
    return best


def _disagreements(image: sitk.Image, mask: sitk.Image, theirs: dict[str, float]) -> str:
    ours = measure(image, mask, replace(OURS, texture=Texture(merging=Weighting.EQUAL))).values
    by_code, expected = {name.rpartition("_")[2]: value for name, value in theirs.items()}, {}
    for family, text in IBSI_CODES.items():
        words = text.split()
        expected |= {
            f"original_{family}_{name}": by_code[code] for name, code in zip(words[::2], words[1::2], strict=True)
        }
    wrong = differences(ours, expected)
    return f"{len(wrong)} of {len(expected)} values differ by 1e-6 {wrong or ''}"


def against_pictologics(image: sitk.Image, masks: Iterable[tuple[str, sitk.Image]]) -> None:
    if not importlib.util.find_spec("pictologics"):
        print("pictologics is not installed, so it is left out.")
        return
    os.environ["PICTOLOGICS_DISABLE_WARMUP"] = "1"  # It then compiles only what is used here, in half a minute.
    import pictologics

    pictologics.set_num_threads(1)

    def converted(volume: sitk.Image, dtype: type) -> object:
        voxels = np.ascontiguousarray(sitk.GetArrayViewFromImage(volume).T, dtype)
        return pictologics.Image(voxels, image.GetSpacing(), image.GetOrigin())

    their_image = converted(image, np.float64)
    for name, mask in masks:
        lowest = sitk.GetArrayViewFromImage(image)[sitk.GetArrayViewFromImage(mask) != 0].min()
        bins = {"step": "discretise", "params": {"method": "FBS", "bin_width": 25, "min_val": int(lowest) // 25 * 25}}
        for which, (settings, families) in COMPARISONS.items():
            pipeline = pictologics.RadiomicsPipeline()
            pipeline.add_config("run", [bins, {"step": "extract_features", "params": {"families": families}}])
            peer = partial(pipeline.run, their_image, converted(mask, np.uint8), config_names=["run"])
            own = partial(measure, image, mask, settings)
            theirs, ours = dict(peer()["run"]), own().values
            peer_s, own_s = in_turns(peer, own)
            print(
                f"{name}, {which}: pictologics {len(theirs)} features in {1e3 * peer_s:.2f} ms, "
                f"ours {len(ours)} in {1e3 * own_s:.2f} ms ({peer_s / own_s:.2f}×)",
                flush=True,
            )
        print(f"{name}: {_disagreements(image, mask, theirs)}")
