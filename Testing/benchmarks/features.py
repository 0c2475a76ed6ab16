"""Features of the real liver MR: memory, CPU time against two peers, growth with the region, threads and start-up.

Name parts to run only those: memory, pyradiomics_peer, pictologics_peer, growth, threads, start_up.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.cores import usable_cores
from RadiomicsHCCLib.features import load_settings, measure
from RadiomicsHCCLib.imaging.intake import read_image
from Testing.benchmarks.measuring import data_folder, peak_megabytes, run_parts
from Testing.benchmarks.pictologics_peer import OURS, against_pictologics
from Testing.Lib.features.oracle import differences, pyradiomics
from Testing.real_maps import read_scan
from Testing.shapes import ball

DATA = data_folder()
PARAMETERS = DATA / "pyradiomics" / "params_1132.yaml"
LESION_CENTRE = (-81.6, 26.0, -32.3)
DIAMETERS_MM = (15, 40, 100)
REPEATS = 3

START = """
import sys, time
import numpy as np, SimpleITK as sitk
from RadiomicsHCCLib.features import load_settings, measure
image = sitk.GetImageFromArray(np.random.default_rng(0).normal(400, 90, (20, 20, 20)))
for preset in sys.argv[2:]:
    settings = load_settings(preset, "mr")
    measure(image, image > 0, settings.only([sys.argv[1]]) if sys.argv[1] else settings, progress=lambda *_: None)
if not sys.argv[1:]:
    from RadiomicsHCCLib.features.compiling import compile_kernels
    compile_kernels(lambda *_: None)
print(time.process_time())
"""


def liver_mr() -> sitk.Image:
    return read_image(DATA / "liver_mr_hcc" / "dicom")[0]


def region(image: sitk.Image, diameter_mm: float | None) -> sitk.Image:
    """A ball around the lesion, or the whole liver."""
    if diameter_mm:
        return ball(image, LESION_CENTRE, diameter_mm)
    return sitk.ReadImage(str(DATA / "liver_mr_hcc" / "liver_model_labelled.nii.gz"))


def named(diameter_mm: float | None) -> str:
    return f"{diameter_mm} mm" if diameter_mm else "whole liver"


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    """The best of a few runs, so warm. It counts all threads."""
    times = []
    for _ in range(REPEATS):
        started = time.process_time()
        work(*arguments)
        times.append(time.process_time() - started)
    return min(times)


def peak_of_process(diameter_mm: float | None) -> float:
    image = liver_mr()
    for source in (PARAMETERS, "pyradiomics-1132"):
        measure(image, region(image, diameter_mm), load_settings(source, "mr"))
    return peak_megabytes()


def memory(_: Path) -> None:
    """Before all else, since a child's peak starts from the size of its parent."""
    for diameter_mm in (*DIAMETERS_MM, None):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            megabytes = process.submit(peak_of_process, diameter_mm).result()
        print(f"Peak memory of the process, {named(diameter_mm)}: {megabytes:.0f} MB")


def pyradiomics_peer(_: Path) -> None:
    image = liver_mr()
    file, preset = load_settings(PARAMETERS), load_settings("pyradiomics-1132", "mr")
    print(
        f"{'mm':>5}{'PyRadiomics s':>15}{'same file s':>13}{'times':>7}{'preset s':>10}{'times':>7}{'off by 1e-6':>13}"
    )
    for diameter_mm in DIAMETERS_MM:
        mask = region(image, diameter_mm)
        wrong = differences(measure(image, mask, file).values, pyradiomics(image, mask, str(PARAMETERS)))
        peer = cpu_seconds(pyradiomics, image, mask, str(PARAMETERS))
        same, safe = (cpu_seconds(measure, image, mask, settings) for settings in (file, preset))
        times = f"{peer:>15.2f}{same:>13.3f}{peer / same:>7.1f}{safe:>10.3f}{peer / safe:>7.1f}"
        print(f"{diameter_mm:>5}{times}{len(wrong):>13}", flush=True)


def pictologics_peer(_: Path) -> None:
    image = liver_mr()
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    against_pictologics(image, ((named(each), region(image, each)) for each in (*DIAMETERS_MM, None)))
    image, labels = read_scan(DATA, "000")
    against_pictologics(image, (("CT liver, not tuned on", labels > 0),))
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(usable_cores())


def threads(_: Path) -> None:
    image = liver_mr()
    liver = region(image, None)
    for name, settings in (("unfiltered", OURS), ("1132 features", load_settings(PARAMETERS))):
        times, values = [], []
        for count in (1, usable_cores()):
            sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(count)
            values.append(measure(image, liver, settings).values)
            times.append(min(timeit.repeat(partial(measure, image, liver, settings), number=1, repeat=REPEATS)))
        print(
            f"Whole liver, {name}: {times[0]:.3f} s on one thread, {times[1]:.3f} s on {usable_cores()} "
            f"({times[0] / times[1]:.2f}×), with {'the same' if values[0] == values[1] else 'DIFFERENT'} values"
        )


def growth(_: Path) -> None:
    image, settings = liver_mr(), load_settings(PARAMETERS)
    print(f"{'region':>12}{'voxels':>9}{'CPU s':>8}{'µs a voxel':>12}")
    for diameter_mm in (40, 70, 100, 130, None):
        mask = region(image, diameter_mm)
        voxels = measure(image, mask, settings).values["original_shape_VoxelVolume"] / 8
        seconds = cpu_seconds(measure, image, mask, settings)
        print(f"{named(diameter_mm):>12}{voxels:>9.0f}{seconds:>8.2f}{1e6 * seconds / voxels:>12.1f}", flush=True)


def start_up(_: Path) -> None:
    presets = ["pyradiomics-1132", "mazda", "lifex-45"]
    for name, arguments in (
        ("First order", ["original_firstorder_Mean", presets[0]]),
        ("All families", ["", *presets]),
        ("Every kernel, maps included", []),
    ):
        with tempfile.TemporaryDirectory() as cache:
            command, environment = [sys.executable, "-c", START, *arguments], os.environ | {"NUMBA_CACHE_DIR": cache}
            first, later = (float(subprocess.check_output(command, env=environment)) for _ in range(2))
        print(f"{name}: the first process takes {first:.1f} CPU s, a later one {later:.1f}", flush=True)


if __name__ == "__main__":
    run_parts(memory, pyradiomics_peer, pictologics_peer, growth, threads, start_up)
