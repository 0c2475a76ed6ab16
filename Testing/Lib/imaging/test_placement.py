"""Geometry that a file lacks or contradicts is never guessed, for images and masks alike."""

import re

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.features import load_settings, measure
from RadiomicsHCCLib.imaging.intake import read_image, read_sources
from RadiomicsHCCLib.imaging.masks import read_segments
from Testing.Lib.imaging.masks.mask_builders import OBLIQUE, array, ball, blank, saved

IMAGE = blank(spacing=(1.5, 1.25, 3.0), centre=(5, -7, 9))
MASK = ball(IMAGE, (8, -3, 12), 9)
# The byte offsets of a NIfTI-1 header's fields.
PIXDIM_X, CODES, QOFFSET_Z, SROW_X, SROW_Y, MAGIC = 80, 252, 276, 280, 296, 344


def nifti(tmp_path, changes, image=MASK):
    path = saved(image, tmp_path / "a.nii")
    content = bytearray(path.read_bytes())
    for offset, value in changes.items():
        packed = np.array(value, "<i2" if offset in (CODES, MAGIC) else "<f4").tobytes()
        content[offset : offset + len(packed)] = packed
    path.write_bytes(content)
    return path


def assert_refused(path, cause):
    with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
        read_image(path)
    with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
        read_segments(path, IMAGE)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({CODES: (0, 0)}, "neither a qform nor an sform"),
        ({MAGIC: (0, 0)}, "Analyze|unreadable|damaged"),
        ({SROW_Y + 8: 1.0}, "sheared"),
        ({SROW_Y + 8: 1.0, CODES: (0, 1)}, "sheared"),
        ({QOFFSET_Z: 0.0}, "contradicts itself"),
        ({QOFFSET_Z: 0.0, CODES: (1, 2)}, "contradicts itself"),
        ({SROW_X: 1.5}, "contradicts itself"),
        ({PIXDIM_X: 1.0, CODES: (0, 1)}, "contradicts itself"),
        ({PIXDIM_X: 0.0, CODES: (1, 0)}, "no valid"),
    ],
)
def test_a_nifti_header_that_lacks_or_contradicts_its_geometry_is_refused(tmp_path, changes, cause):
    assert_refused(nifti(tmp_path, changes), f"({cause})")


@pytest.mark.parametrize("changes", [{}, {CODES: (1, 0), SROW_X: 9.0}, {CODES: (0, 2), QOFFSET_Z: 0.0}])
@pytest.mark.parametrize("orientation", ["LPS", "RAS", "LAS", "ASR"])
@pytest.mark.parametrize("direction", [None, OBLIQUE], ids=["axial", "oblique"])
def test_either_form_alone_places_a_file(tmp_path, changes, orientation, direction):
    mask = ball(blank(direction=direction), (3, 2, 1), 9)
    (segment,) = read_segments(nifti(tmp_path, changes, sitk.DICOMOrient(mask, orientation)), mask)
    assert np.array_equal(array(segment.mask), array(mask))


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "cause"),
    [
        ("a.nrrd", rb"space.*\n", b"", "no space directions"),
        ("a.nrrd", rb"encoding", b'space units: "cm" "cm" "cm"\nencoding', "measured in cm"),
        ("a.mha", rb"ElementSpacing.*\n", b"", "no ElementSpacing"),
    ],
)
def test_other_formats_without_geometry_are_refused(tmp_path, name, pattern, replacement, cause):
    path = saved(MASK, tmp_path / name)
    path.write_bytes(re.sub(pattern, replacement, path.read_bytes()))
    assert_refused(path, cause)


def test_a_sheared_nrrd_image_is_refused(tmp_path):
    path = saved(MASK * 50 + 3, tmp_path / "a.nrrd")
    path.write_bytes(path.read_bytes().replace(b"(0,0,3)", b"(0,1,3)"))
    with pytest.raises(InputError, match="sheared"):
        read_sources([path], tmp_path / "staging")


@pytest.mark.parametrize("kept", ["", "spacing", "origin", "nothing, and cropped"])
def test_a_mask_that_lost_its_geometry_is_refused(tmp_path, kept):
    lost = sitk.GetImageFromArray(array(MASK)[2:-2] if "cropped" in kept else array(MASK))
    if kept == "spacing":
        lost.SetSpacing(MASK.GetSpacing())
    if kept == "origin":
        lost.SetOrigin(MASK.GetOrigin())
    with pytest.raises(InputError, match="lost its geometry"):
        read_segments(saved(lost, tmp_path / "mask.nii.gz"), IMAGE)
    with pytest.raises(InputError, match="lost its geometry"):
        measure(MASK * 9, lost, load_settings("mazda"))


@pytest.mark.parametrize(
    ("image_origin", "size", "spacing", "origin", "direction"),
    [
        ((-9.1, -9.1, -9.1), 30, (0.8, 0.8, 1), (-9.1, -9.1, -9.1), None),
        ((-9.1, -9.1, -9.1), 30, (0.8, 0.8, 3), (-9.1, -9.1, -9.1), OBLIQUE),
        ((-9.1, -9.1, -9.1), 12, (0.8, 0.8, 3), (0, 0, 0), None),
        ((0, 0, 0), 12, (1, 1, 1), (0, 0, 0), None),
    ],
    ids=["slice spacing", "direction", "origin of a crop", "all of a crop"],
)
def test_a_mask_that_lost_part_of_its_geometry_is_refused(tmp_path, image_origin, size, spacing, origin, direction):
    image, mask = sitk.Image([30] * 3, sitk.sitkInt16), sitk.Image([size] * 3, sitk.sitkUInt8)
    image.SetSpacing((0.8, 0.8, 3))
    image.SetOrigin(image_origin)
    mask[4:9, 4:9, 4:9] = 1
    mask.SetSpacing(spacing)
    mask.SetOrigin(origin)
    mask.SetDirection(blank(direction=direction).GetDirection())
    with pytest.raises(InputError, match="lost its geometry"):
        read_segments(saved(mask, tmp_path / "mask.nrrd"), image)


def test_an_image_with_the_geometry_of_a_bare_array_is_noted(tmp_path):
    path = saved(sitk.GetImageFromArray(array(MASK) * 50 + 3), tmp_path / "portal.nrrd")
    (note,) = read_sources([path], tmp_path / "staging").exams[0].images[0].notes
    assert "without its geometry" in note


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
@pytest.mark.parametrize("name", ["Läsion", "Lésion hépatique", "Hígado"])
def test_a_segment_name_is_read_in_either_of_slicers_encodings(tmp_path, name, encoding):
    mask = sitk.Image(MASK)
    for key, value in {"Segment0_ID": "a", "Segment0_Name": "NAME", "Segment0_LabelValue": "1", "NAME": "b"}.items():
        mask.SetMetaData(key, value)
    path = saved(mask, tmp_path / "a.seg.nrrd")
    path.write_bytes(path.read_bytes().replace(b"NAME", name.encode(encoding)))
    assert [segment.name for segment in read_segments(path, IMAGE)] == [name]


def test_no_header_entry_reaches_an_imported_image(tmp_path):
    image = MASK * 50 + 3
    image.SetMetaData("NAME", "NAME")
    path = saved(image, tmp_path / "portal.nrrd")
    path.write_bytes(path.read_bytes().replace(b"NAME", "Müller".encode("latin-1")))
    (found,) = read_sources([path], tmp_path / "staging").exams[0].images
    assert b"ller" not in found.path.read_bytes()
