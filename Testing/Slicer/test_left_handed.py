"""An image whose slices are stored from the head down, as some converters write them."""

import datetime

import pytest
import SimpleITK as sitk
import slicer

from RadiomicsHCCLib.imaging.geometry import mask_points
from RadiomicsHCCLib.terms import Modality
from RadiomicsHCCLib.workflows.case.importing import Overrides, import_images
from Testing.small_case import ball_image


def test_a_brushed_outline_stays_on_its_lesion(user, tmp_path):
    image = ball_image()[:, :, 10:][:, :, ::-1]
    image.SetOrigin((0.0, 0.0, 78.0))
    image.SetDirection((1, 0, 0, 0, 1, 0, 0, 0, -1))
    sitk.WriteImage(image, tmp_path / "portal.nrrd")
    import_images([tmp_path / "portal.nrrd"], tmp_path / "case", Overrides(datetime.date(2024, 6, 1), Modality.MR))
    user.open(tmp_path / "case")
    user.click("newButton")
    user.drawCaliper("portal", (38.0, 50.0, 40.0), (62.0, 50.0, 40.0))
    user.click("editButton")
    parameters = slicer.mrmlScene.GetFirstNodeByClass("vtkMRMLSegmentEditorNode")
    selection = parameters.GetSegmentationNode(), parameters.GetSelectedSegmentID(), parameters.GetSourceVolumeNode()
    voxels = slicer.util.arrayFromSegmentBinaryLabelmap(*selection).copy()
    voxels[:, :, 47:] = 0
    slicer.util.updateSegmentBinaryLabelmapFromArray(voxels, *selection)
    user.wait()
    outline = user.session.sighting.outline
    assert outline.edited
    assert mask_points(user.session.opened.mask(outline))[:, 2].mean() == pytest.approx(40, abs=1)
