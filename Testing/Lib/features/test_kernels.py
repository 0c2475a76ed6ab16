"""Compiling once, and importing little."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.extending import is_jitted

import RadiomicsHCCLib
from RadiomicsHCCLib.features import PRESETS, load_settings, measure
from RadiomicsHCCLib.features.compiling import compile_kernels
from RadiomicsHCCLib.features.windows import Windows
from Testing.Lib.features.oracle import random_region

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


def test_compiling_ahead_leaves_nothing_to_compile_for_any_preset():
    compile_kernels()
    image, mask = random_region(0, pixel_type=np.int16)
    for preset in PRESETS:
        measure(image, mask, load_settings(preset, "ct"))
    windows = Windows.of(image, mask, load_settings("lifex-45", "ct"), 2)
    list(windows.features(windows.centres[:1]))
    modules = [module for name, module in sys.modules.items() if name.startswith("RadiomicsHCCLib.features.")]
    versions = {
        name: len(each.signatures) for module in modules for name, each in vars(module).items() if is_jitted(each)
    }
    assert len(versions) > 8 and set(versions.values()) == {1}, versions
