import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.cases.annotations import Caliper
from RadiomicsHCCLib.cases.open_case import open_case
from RadiomicsHCCLib.reports import pictures
from RadiomicsHCCLib.workflows.case.illustrating import measured_on
from RadiomicsHCCLib.workflows.case.importing import import_images

CENTRE = (50.0, 50.0, 40.0)


@pytest.mark.parametrize("orientation", ["LPS", "RAS", "SLA"])
@pytest.mark.parametrize(("cuts_axis", "pixel"), [(2, (70, 20)), (1, (70, 40)), (0, (20, 40))])
def test_slices_are_turned_as_radiologists_view_them(orientation, cuts_axis, pixel):
    """A spot 20 mm to the patient's left, 30 mm anterior and 10 mm superior of the centre."""
    spot = (70.0, 20.0, 50.0)
    image = sitk.Image([101] * 3, sitk.sitkFloat32)
    image[tuple(map(int, spot))] = 1
    centre = list(CENTRE)
    centre[cuts_axis] = spot[cuts_axis]
    plane = pictures.PicturePlane(tuple(centre), 101, 101, cuts_axis)
    assert np.argwhere(plane.sample(sitk.DICOMOrient(image, orientation)) > 0.9).tolist() == [list(pixel[::-1])]
    assert plane.pixel(spot) == pytest.approx(np.add(pixel, 0.5))


def test_a_measurement_cites_the_dicom_image_that_it_lies_in(shared_data, tmp_path):
    source = shared_data / "liver_mr_hcc" / "dicom"
    import_images([source], tmp_path / "case")
    opened = open_case(tmp_path / "case")
    header = pydicom.dcmread(source / "1-30.dcm", stop_before_pixels=True)
    z = float(header.ImagePositionPatient[2])
    cited = measured_on(opened, Caliper("image1", (-90, 20, z + 1), (-60, 20, z + 1)))
    assert str(cited) == f"delayed, series {header.SeriesNumber}, image {header.InstanceNumber}"
    assert measured_on(opened, Caliper("image1", (-90, 20, z - 15), (-90, 20, z + 15))).source is None
