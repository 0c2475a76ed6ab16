import csv

import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.cases.open_case import open_case
from RadiomicsHCCLib.terms import OutlineMethod
from Testing.small_case import BALL, make_small_case


@pytest.mark.parametrize("name", ["mask.seg.nrrd", "mask.nii.gz", "mask.mha"])
def test_an_outline_from_a_line_is_known_as_that_until_it_is_edited(tmp_path, command, name):
    opened, mask, table = make_small_case(tmp_path / "case"), tmp_path / name, tmp_path / "features.csv"
    image = opened.image_path("image3")

    def methods():
        command("features", image, mask, "--preset", "mazda", "-o", table)
        command("read", opened.folder, "--new", "--outline", mask)
        (row,) = csv.DictReader(table.read_text("utf-8-sig").splitlines())
        outline = open_case(opened.folder).annotations.observations[-1].on("exam1").outline
        return {row["diagnostics_outline"], outline.method}

    command("segment", image, f"--diameter={','.join(map(str, (*BALL[0], *BALL[1])))}", "-o", mask)
    assert methods() == {OutlineMethod.LINE}
    edited = sitk.ReadImage(mask)
    edited[edited.TransformPhysicalPointToIndex((50, 50, 40))] = 0
    sitk.WriteImage(edited, mask)
    assert methods() == {OutlineMethod.DRAWN}
