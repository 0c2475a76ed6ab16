"""Compiling once, importing little, and reusing one working memory from window to window."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import RadiomicsHCCLib
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.kernels.accumulator import new_accumulator
from RadiomicsHCCLib.features.kernels.glcm import glcm_features
from RadiomicsHCCLib.features.kernels.gldm import gldm_features
from RadiomicsHCCLib.features.kernels.glrlm import glrlm_features
from RadiomicsHCCLib.features.kernels.glszm import glszm_features
from RadiomicsHCCLib.features.kernels.ngtdm import ngtdm_features
from RadiomicsHCCLib.features.kernels.padded_roi import directions, empty_roi, steps
from Testing.Lib.features.oracle import differences, pyradiomics, whole
from Testing.shapes import like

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


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_windows_that_share_one_tally_equal_pyradiomics_on_each_as_a_region():
    rng, offsets = np.random.default_rng(0), directions((1,), None)
    cube = empty_roi(np.ones((5, 5, 5), bool), 1)
    accumulator, forward, weights = new_accumulator(cube, 40, 26), steps(offsets, cube), np.ones(13)
    both_ways = np.concatenate([forward, -forward])
    kernels = {
        "glcm": lambda window, out: glcm_features(window, forward, weights, False, True, accumulator, out),
        "glszm": lambda window, out: glszm_features(window, both_ways, accumulator, out),
        "glrlm": lambda window, out: glrlm_features(window, offsets, weights, False, accumulator, out),
        "gldm": lambda window, out: gldm_features(window, both_ways, 0, accumulator, out),
        "ngtdm": lambda window, out: ngtdm_features(window, both_ways, accumulator, out),
    }
    for top in (40, 3, 12):
        levels = rng.integers(1, top + 1, (5, 5, 5)) * (rng.random((5, 5, 5)) < 0.8)
        levels[0, 0, 0] = 1
        cube.levels[cube.voxels] = levels.ravel()
        window, found = cube._replace(voxels=np.flatnonzero(cube.levels), top=int(levels.max())), {}
        for family, run in kernels.items():
            run(window, out := np.empty(len(FAMILIES[family].features)))
            found |= {
                f"original_{family}_{name}": value for name, value in zip(FAMILIES[family].features, out, strict=True)
            }
        image = whole(levels.astype(float))[0]
        parameters = {"setting": {"binWidth": 1}, "featureClass": dict.fromkeys(kernels)}
        expected = pyradiomics(image, like(levels > 0, image), parameters)
        del expected["original_glcm_MCC"]
        assert differences(found, expected) == {}
