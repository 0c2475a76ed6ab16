"""What is shown of an export before it is imported."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from RadiomicsHCCLib.workflows.case.first_look import first_look
from Testing.Lib.imaging.exports import noise, series, write

AREA = (400, 400)


@pytest.mark.parametrize(
    ("orientation", "corner"),
    [
        ([1, 0, 0, 0, 1, 0], np.s_[:, :10, :10]),
        ([-1, 0, 0, 0, -1, 0], np.s_[:, -10:, -10:]),
        ([-1, 0, 0, 0, 1, 0], np.s_[:, :10, -10:]),
        ([0, 1, 0, -1, 0, 0], np.s_[:, -10:, :10]),
    ],
)
def test_the_patients_right_front_is_at_the_top_left(tmp_path, orientation, corner):
    voxels = np.zeros((6, 20, 20), np.int16)
    voxels[corner] = 500
    write(tmp_path, series(voxels, ImageOrientationPatient=orientation, PixelSpacing=[2, 2]))
    picture = Image.open(io.BytesIO(first_look([tmp_path], AREA).png)).convert("L")
    assert [picture.getpixel((x, y)) for y in (100, 300) for x in (100, 300)] == [255, 0, 0, 0]


@pytest.mark.parametrize("zipped", [False, True])
def test_it_shows_one_patients_plain_axial_series_without_their_names(tmp_path, zipped):
    other = {"PatientID": "P2", "StudyDate": "20200101", "StudyInstanceUID": "1.2.3"}
    write(
        export := tmp_path / "export",
        series(noise(), 4, "arterial"),
        series(noise(), 5, ImageType=["DERIVED", "PRIMARY", "MIP"]),
        series(noise(), 6, ImageOrientationPatient=[1, 0, 0, 0, 0, -1]),
        series(noise(), 7, **other),
    )
    look = first_look([tmp_path / shutil.make_archive(export, "zip", export) if zipped else export], AREA)
    assert (look.patient, look.captions) == ("Doe Jane, P1", ("MRI of 2024-03-05, series 4",))


def test_bad_input_is_left_for_the_import_to_name(tmp_path):
    for path in write(tmp_path, series(noise())):
        path.write_bytes(path.read_bytes()[:-20])
    (tmp_path / "broken.zip").write_bytes(b"PK\x03\x04")
    assert first_look([tmp_path, tmp_path / "missing"], AREA) is None
