"""A family that is declared once and listed once is known to settings, parameter files, flags and the engine."""

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import Engine, FeatureSettings, load_settings, measure
from RadiomicsHCCLib.features.families import FAMILIES
from RadiomicsHCCLib.features.family import Basis, Family
from RadiomicsHCCLib.features.gain import depends_on_gain
from RadiomicsHCCLib.storage import from_json, to_json

MADE_UP = Family(
    "madeup",
    ("Total", "BrightShare"),
    Basis.INTENSITIES,
    lambda roi: {"BrightShare": np.mean(roi.intensities >= 48), "Total": roi.intensities.sum()},
    gain_powers={"Total": 1},
)


def test_a_made_up_family_is_extracted_from_a_parameter_file(tmp_path, monkeypatch):
    (path := tmp_path / "params.yaml").write_text("featureClass: {madeup: }")
    with pytest.raises(InputError, match="madeup"):
        load_settings(path)
    monkeypatch.setitem(FAMILIES, MADE_UP.name, MADE_UP)
    settings, image = load_settings(path), sitk.GetImageFromArray(np.arange(64.0).reshape(4, 4, 4))
    values = measure(image, image >= 0, settings).values
    assert values == {"original_madeup_Total": 63 * 64 / 2, "original_madeup_BrightShare": 0.25}
    assert from_json(FeatureSettings, to_json(settings)) == settings
    assert all(depends_on_gain(settings, {column: 1}) for column in values)
    with pytest.raises(InputError, match="PyRadiomics lacks"):
        measure(image, image >= 0, settings, Engine.PYRADIOMICS)
