"""The attenuation maps of simulated speckle against the truth."""

import numpy as np

from Testing.Lib.ultrasound.rf_files import echoes
from Testing.Lib.ultrasound.test_parameter_maps import across_a_lesion, mean_of, scan

if __name__ == "__main__":
    for truth in (0.3, 0.5, 0.7, 1.0):
        print(f"Attenuation at {truth} dB/cm/MHz: {mean_of('attenuation', scan(echoes(truth, lines=256))):.3f}")
    for name in ("attenuation", "dea"):
        top, middle, bottom = np.mean([across_a_lesion(name, 0.5, seed) for seed in range(10)], axis=0)
        print(f"{name} at the top, middle and bottom of a lesion 6 dB dark: {top:.2f}, {middle:.2f}, {bottom:.2f}")
