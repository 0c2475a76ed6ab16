import os

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.segmentation import liver
from RadiomicsHCCLib.terms import Modality
from Testing.Lib.imaging.masks.mask_builders import OBLIQUE, array, blank, centroid, positions, saved
from Testing.shapes import dice, like


@pytest.fixture
def weights(tmp_path, monkeypatch):
    if not liver.have_weights():
        monkeypatch.setenv("RADIOMICS_HCC_CACHE", str(tmp_path))
    try:
        return liver.fetch_weights()
    except InputError as error:
        if os.environ.get("CI") == "true":
            raise
        pytest.skip(str(error))


@pytest.mark.parametrize("numbers", [(1,), pytest.param((1, 2, 3, 5), marks=pytest.mark.slow)])
def test_mean_dice_on_chaos_is_at_least_085(shared_data, weights, numbers):
    scores = []
    for number in numbers:
        image = sitk.ReadImage(shared_data / "liver_mr_chaos" / f"image_{number}.nii.gz")
        truth = array(sitk.ReadImage(shared_data / "liver_mr_chaos" / f"label_{number}.nii.gz")) == 1
        scores.append(dice(array(liver.outline_liver(image, Modality.MR, weights)) == 1, truth))
    assert np.mean(scores) >= 0.85


@pytest.fixture
def outline(monkeypatch):
    """Everything around the network, with one in its place that takes whatever is bright for liver."""

    def bright(volume, weights, progress):
        return np.clip(volume[13:-13, 13:-13, 13:-13] / 0.5 * 0.7, 0, 1)

    monkeypatch.setattr(liver, "load_weights", lambda path: None)
    monkeypatch.setattr(liver, "liver_probability", bright)
    return lambda image, modality=Modality.CT: liver.outline_liver(image, modality, None)


def trunk(grid, centre=(-50, 5, 10), radius=55):
    """A CT of a cylinder of water with a bright ball in it, and the ball."""
    at = positions(grid)
    organ = np.linalg.norm(at - centre, axis=-1) < radius
    voxels = np.where(np.hypot(at[..., 0] / 120, at[..., 1] / 75) < 1, 200 * organ, -1000)
    return like(voxels.astype(np.int16), grid), like(organ, grid)


AXIAL = blank((84, 56, 36), (3.0, 3.0, 4.0))


@pytest.mark.parametrize(
    ("grid", "height"),
    [
        (sitk.DICOMOrient(AXIAL, "PIR"), 10),
        (blank((80, 66, 50), (3.0, 3.0, 3.0), direction=OBLIQUE), 10),
        (blank((84, 56, 125), (3.0, 3.0, 4.0)), 170),
    ],
    ids=["sagittal", "oblique", "longer than the window"],
)
def test_the_outline_comes_back_where_it_was_found(outline, grid, height):
    image, truth = trunk(grid, (-50, 5, height))
    mask = outline(image)
    assert (mask.GetPixelID(), mask.GetDirection()) == (sitk.sitkUInt8, image.GetDirection())
    assert centroid(mask) == pytest.approx(centroid(truth), abs=0.3)
    assert dice(array(mask), array(truth)) > 0.97


@pytest.mark.parametrize(
    ("ball", "cause"), [({"radius": 0}, "0 ml"), ({"radius": 30}, r"11\d ml"), ({"centre": (50, 0, 0)}, "right")]
)
def test_an_implausible_find_is_refused(outline, ball, cause):
    with pytest.raises(InputError, match=f"No liver was found.*{cause}"):
        outline(trunk(AXIAL, **ball)[0])


def test_a_head_is_refused(outline, shared_data):
    with pytest.raises(InputError, match="No liver was found"):
        outline(sitk.ReadImage(shared_data / "pyradiomics" / "brain1_image.nrrd"), Modality.MR)


def test_the_wrong_modality_or_a_single_slice_is_refused(outline):
    image = trunk(AXIAL)[0]
    with pytest.raises(InputError, match="Is it a CT"):
        outline(image, Modality.MR)
    with pytest.raises(InputError, match="Is it an MRI"):
        outline(image + 1000, Modality.CT)
    with pytest.raises(InputError, match="252 × 168 × 4 mm"):
        outline(image[:, :, 5:6])


def test_totalsegmentator_as_a_file_or_a_folder(shared_data, tmp_path):
    folder = shared_data / "segmentations" / "totalsegmentator"
    reference, labels = (sitk.ReadImage(folder / f"example_{name}.nii.gz") for name in ("mr_sm", "seg_mr"))
    (tmp_path / "organs").mkdir()
    for path in (
        folder / "example_seg_mr.nii.gz",
        saved(labels, tmp_path / "without_names.nrrd"),
        saved(labels, tmp_path / "liver.nii.gz"),
        saved(labels == 5, tmp_path / "organs" / "liver.nii.gz"),
        tmp_path / "organs",
    ):
        assert np.array_equal(array(liver.liver_from_totalsegmentator(path, reference)), array(labels) == 5)


def test_another_organ_is_not_taken_for_the_liver(tmp_path):
    organ = trunk(AXIAL)[1]
    with pytest.raises(InputError, match=r"spleen\.nii\.gz has no liver"):
        liver.liver_from_totalsegmentator(saved(organ, tmp_path / "spleen.nii.gz"), AXIAL)
    with pytest.raises(InputError, match=r"has no liver\.nii\.gz"):
        liver.liver_from_totalsegmentator(tmp_path, AXIAL)
