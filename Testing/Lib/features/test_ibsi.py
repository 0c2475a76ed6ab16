"""The reference values of the Image Biomarker Standardisation Initiative (Zwanenburg et al. 2020)."""

import math
from dataclasses import replace

import pytest

from Testing.Lib.features.ibsi import ct_phantom, digital_phantom

PHANTOM_VOXELS = 74
MOVE_WITH_THE_FIRST_BIN = ("ih_m", "ih_p", "joint_avg", "sum_avg", "auto_corr", "busyness", "lg", "hg")


def test_digital_phantom(shared_data):
    comparisons = [
        # IBSI divides the covariance of positions by n − 1, and PyRadiomics by n.
        replace(each, found=each.found * math.sqrt(PHANTOM_VOXELS / (PHANTOM_VOXELS - 1)))
        if each.tag.endswith("_axis")
        else each
        for each in digital_phantom(shared_data / "ibsi")
    ]
    assert len(comparisons) == 282
    assert [each for each in comparisons if not each.agrees] == []


@pytest.mark.parametrize("configuration", "ABCDE")
def test_ct_phantom_once_it_is_resampled_as_ibsi_does(shared_data, configuration):
    comparisons = ct_phantom(shared_data / "ibsi", configuration, prepared_as_ibsi=True)
    assert len(comparisons) == 163
    wrong = [each.tag for each in comparisons if not each.agrees]
    if configuration == "C":  # whose bins IBSI counts from −1000 HU, two below the region's lowest
        wrong = [tag for tag in wrong if not any(part in tag for part in MOVE_WITH_THE_FIRST_BIN)]
    assert wrong == []
