"""Compiling once, and importing little."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import RadiomicsHCCLib
from Testing.folders import ROOT

FIRST_ORDER = """
import json, sys
import numpy as np, SimpleITK as sitk
import RadiomicsHCCLib.cli.main
from RadiomicsHCCLib.features import load_settings, measure
settings = load_settings("analysis-kit", "ct").only(["original_firstorder_Mean"])
early = sorted({"numba", "pywt", "ruamel", "radiomics"} & set(sys.modules))
image, messages = sitk.GetImageFromArray(np.arange(1000.0).reshape(10, 10, 10)), []
measure(image, image >= 0, settings, progress=lambda fraction, message: messages.append(message))
from RadiomicsHCCLib.features.kernels.glcm import glcm_features
has_compiler = "numba.np.linalg" in sys.modules
print(json.dumps([early, sorted(set(messages)), len(glcm_features.signatures), RadiomicsHCCLib.__file__, has_compiler]))
"""


@pytest.mark.slow
def test_only_the_first_process_compiles_and_it_writes_nothing_into_the_install(tmp_path):
    install = tmp_path / "install"
    shutil.copytree(
        Path(RadiomicsHCCLib.__file__).parent, install / "RadiomicsHCCLib", ignore=shutil.ignore_patterns("__pycache__")
    )
    files = sorted(install.rglob("*"))
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, later = (
        json.loads(subprocess.check_output([sys.executable, "-B", "-c", FIRST_ORDER], cwd=install, env=environment))
        for _ in range(2)
    )
    imported_early, (message,), texture_kernels, source, has_compiler = first
    assert Path(source).is_relative_to(install)
    assert imported_early == [] and message.startswith("Compiling") and texture_kernels == 0
    assert later[1] == [] and has_compiler and not later[-1]
    assert sorted(install.rglob("*")) == files


EVERY_PRESET = """
import json, sys
import numpy as np
from numba.extending import is_jitted
from RadiomicsHCCLib.features import PRESETS, load_settings, measure
from RadiomicsHCCLib.features.compiling import compile_kernels
from RadiomicsHCCLib.features.windows import Windows
from Testing.Lib.features.oracle import random_region
def versions():
    modules = [module for name, module in sys.modules.items() if name.startswith("RadiomicsHCCLib.features.")]
    return {name: len(k.signatures) for each in modules for name, k in vars(each).items() if is_jitted(k)}
compile_kernels()
ahead = versions()
image, mask = random_region(0, pixel_type=np.int16)
for preset in PRESETS:
    measure(image, mask, load_settings(preset, "ct"))
windows = Windows.of(image, mask, load_settings("lifex-45", "ct"), 2)
list(windows.features(windows.centres[:1]))
print(json.dumps([ahead, versions()]))
"""


def test_compiling_ahead_leaves_nothing_to_compile_for_any_preset():
    # It has a process of its own, since other tests would have compiled what is missing.
    ahead, used = json.loads(subprocess.check_output([sys.executable, "-c", EVERY_PRESET], cwd=ROOT))
    assert len(ahead) > 8 and all(ahead.values()) and used == ahead
