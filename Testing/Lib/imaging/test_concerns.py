"""What intake tells of images that could identify a patient, or are not of the liver."""

import pytest

from RadiomicsHCCLib.imaging.anatomy import region_concerns
from RadiomicsHCCLib.imaging.found import Concern
from Testing.Lib.imaging.exports import images, item, noise, series, take_in

HEAD, OTHER = {Concern.HEAD}, {Concern.OTHER_REGION}


@pytest.mark.parametrize(
    ("body_part", "name", "study", "expected"),
    [
        ("", "", "", set()),
        ("HEAD", "arterial", "CT abdomen", HEAD),
        ("NECKCHESTABDPELV", "portal", "", HEAD),
        ("LIVER", "Brain T1 post", "", HEAD),
        ("", "Schädel nativ", "", HEAD),
        ("", "头颅平扫", "", HEAD),
        ("", "Ax 2.5 mm", "CT head and abdomen", HEAD),
        ("", "Abdomen portal", "CT head and abdomen", set()),
        ("CHEST", "portal", "CT chest abdomen pelvis", set()),
        ("CHESTABDPELVIS", "portal", "", set()),
        ("", "pancreatic head 3 mm", "", set()),
        ("", "Head of the pancreas", "", set()),
        ("", "arterial head first", "Pankreaskopf", set()),
        ("", "胰头 动脉期", "", set()),
        ("CHEST", "lung 1 mm", "CT thorax", OTHER),
        ("KNEE", "T2", "", OTHER),
        ("ABDOMEN", "L-spine sag T2", "", OTHER),
    ],
)
def test_region(body_part, name, study, expected):
    assert region_concerns((body_part, name), (study,)) == expected


def test_each_image_has_the_concerns_of_any_of_its_slices(tmp_path):
    one_slice = series(noise(2), 2)
    one_slice[3].BurnedInAnnotation = "YES"
    intake = take_in(
        tmp_path,
        series(noise(1), 1, BurnedInAnnotation="NO", RecognizableVisualFeatures="NO", BodyPartExamined="LIVER"),
        one_slice,
        series(noise(3), 3, RecognizableVisualFeatures="YES", AnatomicRegionSequence=[item(CodeMeaning="Brain")]),
    )
    assert [image.concerns for image in images(intake)] == [
        set(),
        {Concern.BURNT_IN_TEXT},
        {Concern.RECOGNISABLE, Concern.HEAD},
    ]
