"""Phases from the vessels, on real CT whose series are renamed, reordered and joined by calculated images."""

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.intake import read_sources
from RadiomicsHCCLib.imaging.phases.evidence import Evidence
from RadiomicsHCCLib.imaging.phases.proposals import propose_phases
from RadiomicsHCCLib.imaging.phases.signal import coarse, read_vessels
from RadiomicsHCCLib.terms import Modality, Phase
from Testing.shapes import like

NONE = "unassigned"


@pytest.fixture(scope="module")
def scans(shared_data, tmp_path_factory):
    staging = tmp_path_factory.mktemp("staging")
    (exam,) = read_sources([shared_data / "liver_ct_hcc"], staging).exams
    arterial, portal = (coarse(sitk.ReadImage(image.path)) for image in exam.images)
    short = coarse(sitk.ReadImage(shared_data / "liver_ct_lits" / "000_image.nii.gz"))
    return {"arterial": arterial, "portal": portal, "short": short}


def proposed(images, names=None):
    typed = ("ORIGINAL", "PRIMARY", "AXIAL")
    volumes = [
        Evidence(names[at] if names else "", str(at), image_type=typed, image=coarse(image))
        for at, image in enumerate(images)
    ]
    return propose_phases(volumes, Modality.CT, None)


def assigned(*arguments):
    return [each.assigned.value for each in proposed(*arguments)]


def test_the_liver_that_is_found_has_the_value_of_the_published_outline(shared_data, scans):
    image, labels = (
        sitk.GetArrayFromImage(sitk.ReadImage(shared_data / "liver_ct_lits" / f"000_{kind}.nii.gz"))
        for kind in ("image", "labels")
    )
    assert read_vessels(scans["short"], Modality.CT).liver == pytest.approx(np.median(image[labels == 1]), abs=5)


def test_swapped_series_get_no_wrong_phase_and_the_right_suggestion(scans):
    found = proposed([scans["portal"], scans["arterial"]])
    assert [(each.assigned, each.phase) for each in found] == [(NONE, Phase.PORTAL), (Phase.ARTERIAL, Phase.ARTERIAL)]


def test_swapped_names_are_not_believed(scans):
    assert assigned([scans["portal"], scans["arterial"]], ["arterial", "portal"]) == [NONE, NONE]


def test_an_enhanced_scan_named_as_plain_is_not_believed(scans):
    assert assigned([scans["portal"]], ["native"]) == [NONE]


def test_a_lone_portal_scan_is_only_suggested_since_a_delayed_one_looks_like_it(scans):
    (found,) = proposed([scans["short"]])
    assert (found.assigned, found.phase) == (NONE, Phase.PORTAL)


def test_a_repeated_arterial_scan_is_not_taken_for_portal(scans):
    order = ["arterial", "arterial", "portal"]
    assert assigned([scans[name] for name in order]) == order


CALCULATED = {
    "virtual unenhanced": lambda hu: np.where((hu > 45) & (hu < 300), 45, hu),
    "maximum projection": lambda hu: ndimage.maximum_filter1d(hu, 3, axis=0),
    "minimum projection": lambda hu: ndimage.minimum_filter1d(hu, 3, axis=0),
    "atomic number": lambda hu: np.where(hu < -500, hu, 74 + 0.08 * hu),
}


@pytest.mark.parametrize("step", [1, -1], ids=["after", "before"])
@pytest.mark.parametrize("kind", CALCULATED)
@pytest.mark.parametrize("scan", ["portal", "short"])
def test_an_unmarked_calculated_image_never_takes_the_phase_of_its_source(scans, scan, kind, step):
    calculated = like(CALCULATED[kind](sitk.GetArrayFromImage(scans[scan])), scans[scan])
    found = assigned([scans[scan], calculated][::step], ["portal 1", "portal 2"])
    assert found == ["portal", NONE][::step]
