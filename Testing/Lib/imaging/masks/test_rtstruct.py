import zipfile

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import read_segments
from Testing.Lib.imaging.masks.mask_builders import OBLIQUE, array, blank, centroid, save_rtstruct, volume_mm3

REFERENCE = blank(direction=OBLIQUE)


def drawn(corners, k):
    """A contour through (i, j) corners on slice k of the reference."""
    return [REFERENCE.TransformContinuousIndexToPhysicalPoint((float(i), float(j), float(k))) for i, j in corners]


def square(low, high):
    return [(low, low), (high, low), (high, high), (low, high)]


def read(tmp_path, contours, reference=REFERENCE, kind="CLOSED_PLANAR"):
    (segment,) = read_segments(save_rtstruct(tmp_path / "rs.dcm", {"Lesion": contours}, kind), reference)
    return segment.mask


@pytest.fixture
def ibsi(shared_data, tmp_path):
    folder = shared_data / "ibsi" / "ct_phantom"
    with zipfile.ZipFile(folder / "dicom_with_rtstruct.zip") as archive:
        archive.extractall(tmp_path)
    image = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(tmp_path / "dicom" / "image")))
    return next((tmp_path / "dicom" / "mask").iterdir()), image, folder / "nifti" / "mask" / "mask.nii.gz"


@pytest.mark.parametrize("orientation", ["LPS", "ASR"])
def test_ibsi_contours_give_the_published_mask(ibsi, orientation):
    structures, image, published = ibsi
    (segment,) = read_segments(structures, sitk.DICOMOrient(image, orientation))
    assert segment.name == "GTV-1"
    assert np.array_equal(array(segment.mask), array(sitk.DICOMOrient(sitk.ReadImage(published), orientation)))


@pytest.mark.parametrize("share", [0.001, 0.1, 0.5, 0.9])
def test_a_truncated_file_is_never_a_smaller_outline(ibsi, share):
    structures, image, _ = ibsi
    content = structures.read_bytes()
    structures.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="truncated"):
        read_segments(structures, image)


@pytest.mark.parametrize("kind", ["CLOSED_PLANAR", "CLOSEDPLANAR_XOR"])
def test_a_hole_stays_open_and_its_island_filled(tmp_path, kind):
    contours = [drawn(square(*sides), 5) for sides in [(9.5, 19.5), (4.5, 24.5), (12.5, 14.5), (4.5, 24.5)]]
    expected = np.zeros((20, 36, 40), bool)
    expected[5, 5:25, 5:25], expected[5, 10:20, 10:20], expected[5, 13:15, 13:15] = True, False, True
    assert np.array_equal(array(read(tmp_path, contours, kind=kind)), expected)


def test_a_keyhole_stays_open(tmp_path):
    outer, inner = square(4.5, 24.5), square(9.5, 19.5)
    keyhole = [*outer, outer[0], inner[0], *inner[::-1]]
    assert array(read(tmp_path, [drawn(keyhole, 5)])).sum() == 20 * 20 - 10 * 10


def test_a_contour_through_voxel_centres_keeps_all_four_edges(tmp_path):
    mask = array(read(tmp_path, [drawn(square(5, 9), 3)]))
    assert mask[3, 5:10, 5:10].all()
    assert mask.sum() == 25


@pytest.mark.parametrize("slices", [(3, 4, 5, 8, 9), (3, 5), (1, 10, 19)])
def test_empty_slices_between_two_parts_stay_empty(tmp_path, slices):
    mask = array(read(tmp_path, [drawn(square(4.5, 9.5), k) for k in slices]))
    assert mask.sum(axis=(1, 2)).tolist() == [25 * (k in slices) for k in range(20)]


@pytest.mark.parametrize(
    "heights",
    [np.arange(-10, 11, 4.0), np.arange(-11.5, 12, 1.0), np.array([-11, -9, -6.5, -4, -2, 0.7, 3, 5, 7.6, 10, 11.7])],
    ids=["thicker", "thinner", "uneven"],
)
@pytest.mark.parametrize(
    "reference", [blank(spacing=(1, 1, 1), size=(40, 40, 40)), REFERENCE], ids=["axial", "oblique"]
)
def test_a_ball_drawn_on_other_slices_keeps_its_place_and_volume(tmp_path, heights, reference):
    turn = np.linspace(0, 2 * np.pi, 90, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn), 0 * turn])
    mask = read(tmp_path, [np.sqrt(144 - z**2) * circle + (2, -3, z) for z in heights], reference)
    assert centroid(mask) == pytest.approx((2, -3, 0), abs=0.2)
    assert volume_mm3(mask) == pytest.approx(4 / 3 * np.pi * 12**3, rel=0.04)


def test_markers_are_left_out_and_a_file_needs_no_preamble(tmp_path):
    structures = {"Isocentre": [drawn([(3, 3)], 2)], "Unused": [], "Lesion": [drawn(square(4.5, 9.5), 2)]}
    dataset = pydicom.dcmread(save_rtstruct(tmp_path / "rs", structures))
    dataset.preamble = None
    del dataset.file_meta
    dataset.save_as(tmp_path / "rs", implicit_vr=True, little_endian=True)
    (segment,) = read_segments(tmp_path / "rs", REFERENCE)
    assert (segment.name, segment.label, segment.colour) == ("Lesion", 3, (1, 0, 0.2))


@pytest.mark.parametrize(
    ("contours", "cause"),
    [
        ([drawn(square(4.5, 9.5), 100)], "does not overlap"),
        ([drawn(square(-5.5, 4.5), 3)], r"partly outside the image \(75%"),
        ([drawn(square(4.2, 4.4), 3)], "smaller than one voxel"),
        ([drawn(square(0, 1e6), 3)], "more than the limit"),
        ([drawn(square(4.5, 9.5), 3), [(0, 0, 0), (0, 3, 0), (0, 3, 3)]], "not in parallel planes"),
        ([], "empty mask"),
    ],
)
def test_bad_contours_are_refused(tmp_path, contours, cause):
    with pytest.raises(InputError, match=rf"rs\.dcm.*{cause}"):
        read(tmp_path, contours)


def test_another_frame_of_reference_is_refused(tmp_path):
    path = save_rtstruct(tmp_path / "rs.dcm", {"Lesion": [drawn(square(4.5, 9.5), 2)]})
    assert read_segments(path, REFERENCE, frame_of_reference_uid="1.2.3")
    with pytest.raises(InputError, match="another frame of reference"):
        read_segments(path, REFERENCE, frame_of_reference_uid="1.2.4")
