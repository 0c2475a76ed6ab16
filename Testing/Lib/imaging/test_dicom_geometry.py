import zipfile

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk
from pydicom import uid
from scipy.spatial.transform import Rotation

from RadiomicsHCCLib.imaging.intake import read_image
from Testing.Lib.imaging.exports import images, make_enhanced, noise, series, take_in, voxels_of, write


def assert_same(image, expected):
    assert np.array_equal(sitk.GetArrayViewFromImage(image), sitk.GetArrayViewFromImage(expected))
    for getter in (sitk.Image.GetOrigin, sitk.Image.GetSpacing, sitk.Image.GetDirection):
        assert getter(image) == pytest.approx(getter(expected), abs=1e-4)


def read_with_itk(folder):
    return sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(str(folder)))


def ramp(heights_mm):
    """Slices whose value is ten times their height, so that the truth between them is known."""
    slices = series(np.array([np.full((4, 4), round(10 * z), np.int16) for z in heights_mm]), step_mm=2)
    for dataset, z in zip(slices, heights_mm, strict=True):
        dataset.ImagePositionPatient = [0, 0, z]
    return slices


def test_real_mr_equals_itks_series_reader(shared_data):
    folder = shared_data / "liver_mr_hcc" / "dicom"
    image, modality = read_image(folder)
    assert modality == "mr"
    assert_same(image, read_with_itk(folder))


def test_real_ct_zip_equals_itks_series_reader(shared_data, tmp_path):
    archive = shared_data / "ibsi" / "ct_phantom" / "dicom_with_rtstruct.zip"
    with zipfile.ZipFile(archive) as files:
        files.extractall(tmp_path)
    image, modality = read_image(archive)
    assert modality == "ct"
    assert_same(image, read_with_itk(tmp_path / "dicom" / "image"))


@pytest.mark.parametrize("degrees", [(20, -15, 30), (90, 0, 0), (0, 90, 0), (180, 0, 0)])
def test_oblique_scan_with_oblong_pixels_equals_itks_series_reader(tmp_path, degrees):
    x, y, z = Rotation.from_euler("xyz", degrees, degrees=True).as_matrix().T
    slices = series(noise(), RescaleSlope=2, RescaleIntercept=-100, modality="CT")
    for index, dataset in enumerate(slices):
        dataset.ImageOrientationPatient = np.round([*x, *y], 6).tolist()
        dataset.ImagePositionPatient = np.round((5, 6, 7) - 3 * index * z, 6).tolist()
    write(tmp_path, slices)
    assert_same(read_image(tmp_path)[0], read_with_itk(tmp_path))


def test_each_slice_names_its_source(tmp_path):
    slices = series(noise(), number=7)
    for dataset in slices:
        dataset.InstanceNumber = 20 - dataset.InstanceNumber
    (image,) = images(take_in(tmp_path, slices))
    assert [(s.sop_instance_uid, s.series_number, s.instance_number, s.frame_number) for s in image.slices] == [
        (dataset.SOPInstanceUID, 7, dataset.InstanceNumber, None) for dataset in slices
    ]
    assert image.notes == ()


def test_missing_slices_are_said_and_the_others_stay_in_place(tmp_path):
    (image,) = images(take_in(tmp_path, ramp([0, 2, 4, 10, 12, 14])))
    assert voxels_of(image)[:, 0, 0].tolist() == [0, 20, 40, 60, 80, 100, 120, 140]
    assert [index for index, source in enumerate(image.slices) if source is None] == [3, 4]
    assert "2 of 8 slices are missing" in image.notes[0]


def test_uneven_spacing_is_said_and_not_stretched(tmp_path, caplog):
    (image,) = images(take_in(tmp_path, ramp([0, 2, 4, 6, 9, 12, 15, 18])))
    assert sitk.ReadImage(image.path).GetSpacing()[2] == 2
    assert voxels_of(image)[:, 0, 0] == pytest.approx(range(0, 181, 20))
    assert "uneven, from 2.00 to 3.00 mm" in image.notes[0]
    read_image(tmp_path / "export")
    assert "uneven" in caplog.text


def test_positions_rounded_to_a_tenth_are_even(tmp_path):
    (image,) = images(take_in(tmp_path, ramp([round(0.625 * index, 1) for index in range(17)])))
    assert (image.notes, sitk.ReadImage(image.path).GetSpacing()[2]) == ((), 0.625)


def test_gantry_tilt_leaves_every_value_at_its_place_in_the_patient(tmp_path):
    def truth(point):
        return np.dot(point, (3, 7, 5))

    down = np.array([0, np.cos(np.radians(20)), -np.sin(np.radians(20))])
    rows, columns = np.mgrid[:20, :10]
    corners = np.array([(0, 0, 3.0 * index) for index in range(8)])
    points = corners[:, None, None] + columns[..., None] * (1.5, 0, 0) + rows[..., None] * 2 * down
    slices = series(np.round(100 * truth(points) / 10).astype(np.int16), modality="CT", RescaleSlope=0.1)
    for dataset, corner in zip(slices, corners, strict=True):
        dataset.ImagePositionPatient = corner.tolist()
        dataset.ImageOrientationPatient = [1, 0, 0, *np.round(down, 6)]
    (found,) = images(take_in(tmp_path, slices))
    image = sitk.ReadImage(found.path)
    for point in points[1:-1, 5:15:3, 4].reshape(-1, 3):
        assert image.EvaluateAtPhysicalPoint(point.tolist()) == pytest.approx(truth(point), abs=0.1)
    assert "tilt of 20.0°" in found.notes[0]


def test_enhanced_file_is_split_by_time_and_rescaled_frame_by_frame(tmp_path):
    stored = noise(shape=(8, 5, 7))
    (dataset,) = series(stored[:1])
    dataset.set_pixel_data(stored, "MONOCHROME2", 16)
    frames = [(9 - 3 * (n // 2), 0.5 + n, -n, {"TemporalPositionIndex": 2 - n % 2}) for n in range(8)]
    first, second = images(take_in(tmp_path, [make_enhanced(dataset, frames)]))
    real = np.array([stored[n] * (0.5 + n) - n for n in range(8)])
    assert np.array_equal(voxels_of(first), real[[7, 5, 3, 1]])
    assert np.array_equal(voxels_of(second), real[[6, 4, 2, 0]])
    assert [source.frame_number for source in first.slices] == [8, 6, 4, 2]
    assert sitk.ReadImage(first.path).GetSpacing() == (1.5, 2, 3)


@pytest.mark.parametrize("compression", ["RLE", "jpeg_2k_lossless", "jpeg_ls_lossless"])
def test_real_compressed_frames_equal_the_plain_ones(shared_data, tmp_path, compression):
    dataset = pydicom.dcmread(shared_data / "dicom_compressed" / f"emri_small_{compression}.dcm")
    (image,) = images(take_in(tmp_path, [make_enhanced(dataset, [(3 * n, 1, 0, {}) for n in range(10)])]))
    plain = pydicom.dcmread(shared_data / "dicom_compressed" / "emri_small.dcm")
    assert np.array_equal(voxels_of(image), np.frombuffer(plain.PixelData, "<u2").reshape(10, 64, 64))


def test_lossless_jpeg_with_negative_values_is_rescaled_once(tmp_path):
    stored = noise(shape=(3, 16, 16)) - 500
    slices = series(stored, modality="CT", RescaleSlope=2, RescaleIntercept=-1024)
    for dataset, pixels in zip(slices, stored, strict=True):
        sitk.WriteImage(
            sitk.GetImageFromArray(pixels), tmp_path / "a.dcm", True, imageIO="GDCMImageIO", compressor="JPEG"
        )
        compressed = pydicom.dcmread(tmp_path / "a.dcm")
        assert compressed.file_meta.TransferSyntaxUID == uid.JPEGLosslessSV1
        dataset["PixelData"] = compressed["PixelData"]
        dataset.file_meta.TransferSyntaxUID = uid.JPEGLosslessSV1
    (image,) = images(take_in(tmp_path, slices))
    assert np.array_equal(voxels_of(image), stored * 2 - 1024)


@pytest.mark.parametrize("syntax", [uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian])
def test_other_plain_transfer_syntaxes(tmp_path, syntax):
    slices = series(noise())
    for dataset in slices:
        dataset.file_meta.TransferSyntaxUID = syntax
    assert np.array_equal(voxels_of(images(take_in(tmp_path, slices))[0]), noise())


@pytest.mark.parametrize("declared", [uid.ImplicitVRLittleEndian, uid.ExplicitVRLittleEndian])
@pytest.mark.parametrize("implicit", [True, False])
def test_pixels_whose_length_looks_like_a_vr_even_in_a_file_that_misstates_its_encoding(tmp_path, declared, implicit):
    stored = np.random.default_rng(0).integers(0, 900, (6, 154, 282), np.int16)
    assert stored[0].nbytes.to_bytes(4, "little").startswith(b"HS")
    for index, dataset in enumerate(series(stored)):
        dataset.file_meta.TransferSyntaxUID, dataset.preamble = declared, bytes(128)
        dataset["PixelData"].VR = "OW"
        pydicom.dcmwrite(tmp_path / str(index), dataset, implicit_vr=implicit, little_endian=True, force_encoding=True)
    assert np.array_equal(sitk.GetArrayFromImage(read_image(tmp_path)[0]), stored)


def test_files_without_preamble(tmp_path):
    for index, dataset in enumerate(series(noise())):
        del dataset.file_meta
        dataset.save_as(tmp_path / str(index), implicit_vr=True, little_endian=True)
    assert np.array_equal(sitk.GetArrayFromImage(read_image(tmp_path)[0]), noise())


def test_unsigned_values_do_not_wrap(tmp_path):
    stored = noise().astype(np.uint16) + 60000
    assert np.array_equal(voxels_of(images(take_in(tmp_path, series(stored)))[0]), stored)
