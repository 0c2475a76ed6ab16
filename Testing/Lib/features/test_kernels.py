"""Compiling once, importing little, and reusing one working memory from window to window."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import RadiomicsHCCLib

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
print(json.dumps([early, sorted(set(messages)), len(glcm_features.signatures), RadiomicsHCCLib.__file__]))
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
    imported_early, (message,), texture_kernels, source = first
    assert Path(source).is_relative_to(install)
    assert imported_early == [] and message.startswith("Compiling") and texture_kernels == 0
    assert later[1] == []
    assert sorted(install.rglob("*")) == files
