"""DICOM masks against the series that they are read onto."""

import json

import numpy as np
import pydicom
import pytest
from pydicom import uid

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.intake import read_image
from RadiomicsHCCLib.imaging.masks import read_segments
from RadiomicsHCCLib.imaging.volumes import write_volume
from Testing.Lib.imaging.exports import STUDY_UID, item, noise, series, write
from Testing.Lib.imaging.masks.mask_builders import array, save_rtstruct

SAME = {"PatientID": "P1", "StudyInstanceUID": STUDY_UID, "FrameOfReferenceUID": "1.2.3"}
BLOCK = np.zeros((14, 12, 12), np.uint8)
BLOCK[2:7, 3:9, 3:9] = 1


def export(tmp_path, missing=()):
    """Slices at z = 3 k."""
    slices = series(noise(shape=BLOCK.shape), name="portal", modality="CT", FrameOfReferenceUID="1.2.3")
    write(tmp_path / "dicom", [each for k, each in enumerate(slices) if k not in missing])
    return slices


def save_seg(path, labels=BLOCK, names=None, on=range(14), **tags):
    seg = item(SOPClassUID=uid.SegmentationStorage, Modality="SEG", SegmentationType="LABELMAP", **SAME | tags)
    seg.ensure_file_meta()
    seg.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    seg.set_pixel_data(labels[list(on)], "MONOCHROME2", 8)
    seg.SegmentSequence = [item(SegmentNumber=n, SegmentLabel=name) for n, name in (names or {1: "tumour"}).items()]
    seg.SharedFunctionalGroupsSequence = [
        item(
            PixelMeasuresSequence=[item(PixelSpacing=[2, 1.5], SliceThickness=3)],
            PlaneOrientationSequence=[item(ImageOrientationPatient=[1, 0, 0, 0, 1, 0])],
        )
    ]
    seg.PerFrameFunctionalGroupsSequence = [
        item(PlanePositionSequence=[item(ImagePositionPatient=[-10, 20, 3 * k])]) for k in on
    ]
    seg.save_as(path, enforce_file_format=True)
    return path


def save_contours(path, on, sources=None, **tags):
    """The block's square on each of these slices. `sources[k]` is the image that slice k's contour refers to."""
    square = [(-10 + 1.5 * i, 20 + 2 * j) for i, j in [(2.5, 2.5), (8.5, 2.5), (8.5, 8.5), (2.5, 8.5)]]
    dataset = pydicom.dcmread(save_rtstruct(path, {"tumour": [[(x, y, 3 * k) for x, y in square] for k in on]}))
    dataset.update(tags)
    for contour, k in zip(dataset.ROIContourSequence[0].ContourSequence, on if sources else (), strict=False):
        contour.ContourImageSequence = [item(ReferencedSOPInstanceUID=sources[k])]
    dataset.save_as(path)
    return path


def outlined_slices(path, tmp_path):
    (segment,) = read_segments(path, read_image(tmp_path / "dicom")[0])
    areas = array(segment.mask).sum(axis=(1, 2))
    assert set(areas.tolist()) == {0, 36}
    return np.flatnonzero(areas).tolist()


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        ({"PatientID": "P2"}, "another patient"),
        ({"PatientID": "", "PatientName": "Roe^Richard"}, "another patient"),
        ({"FrameOfReferenceUID": "1.2.4"}, "another frame of reference"),
        ({"FrameOfReferenceUID": "", "StudyInstanceUID": "1.9"}, "another study"),
    ],
)
def test_a_seg_from_elsewhere_is_refused(tmp_path, tags, cause):
    export(tmp_path)
    with pytest.raises(InputError, match=cause):
        outlined_slices(save_seg(tmp_path / "seg.dcm", **tags), tmp_path)


@pytest.mark.parametrize("tags", [{}, {"PatientID": "Anonymous"}, {"StudyInstanceUID": "1.9"}])
def test_a_seg_of_the_same_scan_is_taken(tmp_path, tags):
    export(tmp_path)
    assert outlined_slices(save_seg(tmp_path / "seg.dcm", **tags), tmp_path) == [2, 3, 4, 5, 6]


def test_every_command_refuses_another_patients_outline(tmp_path, command, refusal):
    export(tmp_path)
    imported = json.loads(command("import", tmp_path / "dicom", "--case", tmp_path / "case", "--json"))
    masks = save_seg(tmp_path / "seg.dcm", PatientID="P2"), save_contours(tmp_path / "rs.dcm", [2, 3], PatientID="P2")
    for image in (tmp_path / "dicom", imported["exams"][0]["images"][0]["path"]):
        for mask in masks:
            for words in (
                ["features", image, mask, "--preset", "mazda", "-o", tmp_path / "out.csv"],
                ["feature-map", image, mask, "--preset", "lifex-45", "--radius", "1", "-o", tmp_path / "maps"],
                ["register", image, image, "--carry", mask, "-o", tmp_path / "registered"],
            ):
                assert "another patient" in refusal(*words), words[0]


def test_the_patient_is_not_written_with_the_image(tmp_path):
    export(tmp_path)
    write_volume(read_image(tmp_path / "dicom")[0], tmp_path / "copy.nrrd")
    assert b"Doe" not in (tmp_path / "copy.nrrd").read_bytes()


@pytest.mark.parametrize(("tumour", "padding"), [(1, 5), (0, 255)])
def test_a_label_maps_padding_value_is_its_background(tmp_path, tumour, padding):
    export(tmp_path)
    labels = np.where(BLOCK, tumour, padding).astype(np.uint8)
    path = save_seg(tmp_path / "seg.dcm", labels, {tumour: "tumour", padding: "outside"}, PixelPaddingValue=padding)
    assert outlined_slices(path, tmp_path) == [2, 3, 4, 5, 6]


def test_a_slice_that_the_series_lacks_leaves_no_gap_in_its_outline(tmp_path):
    export(tmp_path, missing=[4])
    for path in (save_seg(tmp_path / "seg.dcm", on=[2, 3, 5, 6]), save_contours(tmp_path / "rs.dcm", [2, 3, 5, 6])):
        assert outlined_slices(path, tmp_path) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("on", [[1, 5, 9], [1, 5, 9, 13], [1, 4, 7], [1, 3, 5], [1, 3, 7, 11], [1, 2, 6, 7, 11]])
@pytest.mark.parametrize("refers", [False, True])
def test_regions_that_the_images_slices_show_apart_stay_apart(tmp_path, on, refers):
    sources = [each.SOPInstanceUID for each in export(tmp_path)]
    assert outlined_slices(save_contours(tmp_path / "rs.dcm", on, sources if refers else None), tmp_path) == on


def test_contours_of_a_thicker_series_make_a_solid(tmp_path):
    export(tmp_path)
    path = save_contours(tmp_path / "rs.dcm", [2, 5, 8], [f"1.7.{k}" for k in range(14)])
    assert outlined_slices(path, tmp_path) == list(range(1, 10))
