import math

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from scipy import ndimage

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.phantom.canvas import coordinates
from RadiomicsHCCLib.phantom.motion import Pose
from RadiomicsHCCLib.phantom.patient import make_patient
from RadiomicsHCCLib.segmentation.diameter import longest_in_plane_diameter
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from RadiomicsHCCLib.terms import SYNTHETIC_MANUFACTURER, Phase
from Testing.shapes import dice

voxels = sitk.GetArrayFromImage


def against_liver(exam, lesion, phase):
    """The signal of a lesion's core and of its rim, each over that of the liver around it."""
    z = round(lesion.mask.TransformPhysicalPointToContinuousIndex(lesion.caliper[0])[2])
    inside, signal = voxels(lesion.mask)[z] > 0, voxels(exam.images[phase])[z]
    depth, distance = ndimage.distance_transform_edt(inside), ndimage.distance_transform_edt(~inside)
    liver = np.median(signal[(distance > 2) & (distance < 6)])
    return np.median(signal[depth > depth.max() / 2]) / liver, np.median(signal[depth == 1]) / liver


def centroid(mask):
    return mask.TransformContinuousIndexToPhysicalPoint(ndimage.center_of_mass(voxels(mask))[::-1])


def test_the_same_seed_gives_the_same_patient(phantom):
    again = make_patient()
    assert np.array_equal(voxels(again.prior.images[Phase.DELAYED]), voxels(phantom.prior.images[Phase.DELAYED]))


def test_the_hcc_has_arterial_hyperenhancement_washout_and_a_capsule(phantom):
    hcc = phantom.current.lesions[0]
    assert against_liver(phantom.current, hcc, Phase.ARTERIAL)[0] > 1.4
    for phase in (Phase.PORTAL, Phase.DELAYED):
        core, rim = against_liver(phantom.current, hcc, phase)
        assert core < 0.85 and rim > 1.1


def test_the_cholangiocarcinoma_enhances_at_the_rim_and_then_centrally(phantom):
    lesion = phantom.current.lesions[1]
    core, rim = against_liver(phantom.current, lesion, Phase.ARTERIAL)
    assert core < 0.8 and rim > 1.2
    assert against_liver(phantom.current, lesion, Phase.DELAYED)[0] > 1.1


def test_only_the_hcc_meets_threshold_growth(phantom):
    assert (phantom.current.date - phantom.prior.date).days < 180
    pairs = zip(phantom.current.lesions, phantom.prior.lesions, strict=True)
    growth = {now.name: now.size_mm / before.size_mm for now, before in pairs}
    assert growth == pytest.approx({"hcc": 28 / 16, "cholangiocarcinoma": 1.04, "cyst": 1.0}, rel=0.05)


def test_lesions_lie_in_the_liver_and_measure_their_stated_size(phantom):
    for exam in (phantom.current, phantom.prior):
        for lesion in exam.lesions:
            assert voxels(exam.liver)[voxels(lesion.mask) > 0].all()
            assert math.dist(*longest_in_plane_diameter(lesion.mask)) == pytest.approx(lesion.size_mm, abs=1.0)


def test_each_caliper_outlines_its_lesion(phantom):
    for exam in (phantom.current, phantom.prior):
        for lesion in exam.lesions:
            assert dice(voxels(outline_lesion(exam.images[Phase.PORTAL], *lesion.caliper)), voxels(lesion.mask)) > 0.85


def test_the_known_motion_carries_the_cyst_to_the_prior(phantom):
    now, before = (centroid(exam.lesions[2].mask) for exam in (phantom.current, phantom.prior))
    assert math.dist(now, before) > 20
    assert math.dist(phantom.to_prior(now), before) < 0.6


def test_voxels_move_as_points_do():
    pose, grid = Pose(-11.0, (2.0, -3.0, 5.0), (4.0, -6.0, 9.0)), Grid.centred((60, 60, 50), (2.0, 2.0, 2.0))
    x, y, z = coordinates(grid)
    spot = np.exp(-((x + 20) ** 2 + (y - 15) ** 2 + (z - 10) ** 2) / 40)
    assert math.dist(centroid(grid.image(pose.move(spot, grid, grid))), pose.to_scanner((-20, 15, 10))) < 0.1


def test_another_reader_gets_the_same_image_from_the_export(phantom, phantom_export):
    folder = phantom_export / phantom.prior.date.isoformat() / "3_portal"
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))
    assert image.IsSameImageGeometryAs(phantom.prior.images[Phase.PORTAL])
    assert np.array_equal(voxels(image), voxels(phantom.prior.images[Phase.PORTAL]))


def test_the_export_says_that_it_is_synthetic_and_when_contrast_was_given(phantom_export):
    headers = [pydicom.dcmread(path, stop_before_pixels=True) for path in sorted(phantom_export.rglob("000[12].dcm"))]
    assert len({header.StudyInstanceUID for header in headers}) == 2
    assert len({header.SeriesInstanceUID for header in headers}) == 8
    assert len({header.SOPInstanceUID for header in headers}) == 16
    for header in headers:
        assert header.Manufacturer == SYNTHETIC_MANUFACTURER
        assert "SYNTHETIC" in str(header.PatientName) and "SYNTHETIC" in header.PatientID
        assert header.file_meta.MediaStorageSOPInstanceUID == header.SOPInstanceUID
        if "precontrast" in header.SeriesDescription:
            assert "ContrastBolusAgent" not in header
        else:
            assert header.AcquisitionTime > header.ContrastBolusStartTime
