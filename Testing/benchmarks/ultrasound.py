"""The maps of a simulated frame of 256 lines by 4096 samples, and their attenuation against the truth."""

import tempfile
import time
from pathlib import Path

import numpy as np

from RadiomicsHCCLib.phantom import speckle
from RadiomicsHCCLib.ultrasound.parameter_maps import MapSettings, parameter_maps
from Testing.benchmarks.measuring import run_measured
from Testing.Lib.ultrasound.rf_files import echoes
from Testing.Lib.ultrasound.test_parameter_maps import across_a_lesion, mean_of, scan

if __name__ == "__main__":
    rf = speckle.simulate(np.full((256, 4096), 0.3), speckle.CURVED_PROBE, np.random.default_rng(0))
    started = time.perf_counter()
    parameter_maps(rf, MapSettings())
    print(f"B-mode and the four maps: {time.perf_counter() - started:.2f} s")
    with tempfile.TemporaryDirectory() as folder:
        speckle.save(rf, Path(folder) / "rf.npz")
        used = run_measured("rf", Path(folder) / "rf.npz", "-o", Path(folder) / "maps")
    print(f"The whole `rf` process: {used.elapsed_s:.1f} s and {used.megabytes:.0f} MB")
    for truth in (0.3, 0.5, 0.7, 1.0):
        print(f"Attenuation at {truth} dB/cm/MHz: {mean_of('attenuation', scan(echoes(truth, lines=256))):.3f}")
    for name in ("attenuation", "dea"):
        top, middle, bottom = np.mean([across_a_lesion(name, 0.5, seed) for seed in range(10)], axis=0)
        print(f"{name} at the top, middle and bottom of a lesion 6 dB dark: {top:.2f}, {middle:.2f}, {bottom:.2f}")
