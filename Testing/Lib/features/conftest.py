import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.intake import read_image


@pytest.fixture(scope="session")
def liver_mr(shared_data):
    """The real MR and its lesion, whose file rounds the spacing differently."""
    folder = shared_data / "liver_mr_hcc"
    return read_image(folder / "dicom")[0], sitk.ReadImage(str(folder / "lesion_sphere_model_labelled.nii.gz"))
