"""Matching and judging with transforms written by hand, so that nothing here runs elastix."""

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.registration.match import carry_outline, match_point
from RadiomicsHCCLib.registration.quality import assess_quality
from RadiomicsHCCLib.registration.result import Quality, Registration
from RadiomicsHCCLib.registration.working import working_image
from Testing.Lib.registration import pairs
from Testing.Lib.registration.made_up_motion import with_lesion
from Testing.shapes import ball, dice

SPOT = pairs.MR_PLAIN_LIVER
FAILED = Registration(sitk.Transform(), Quality(ok=False, problems=("It folds.",)))


def trusted(transform):
    return Registration(transform, Quality(ok=True))


def shifted(*shift_mm):
    return trusted(sitk.TranslationTransform(3, shift_mm))


def bump(image, push_mm):
    """Pushes the tissue around the spot towards the head, fading over 15 mm."""
    nodes = sitk.PhysicalPointSource(sitk.sitkVectorFloat64, [100, 80, 55], image.GetOrigin(), [4.0] * 3)
    fade = np.exp(-np.sum((sitk.GetArrayFromImage(nodes) - SPOT) ** 2, axis=-1, keepdims=True) / (2 * 15**2))
    field = sitk.GetImageFromArray(fade * [0, 0, push_mm], isVector=True)
    field.CopyInformation(nodes)
    return sitk.DisplacementFieldTransform(field)


def volume_and_centre(mask):
    shape = sitk.LabelShapeStatisticsImageFilter()
    shape.Execute(mask)
    return shape.GetPhysicalSize(1), shape.GetCentroid(1)


@pytest.fixture(scope="module")
def mr(shared_data):
    return pairs.halved(pairs.read_mr(shared_data)[0])


@pytest.fixture
def blank():
    image = sitk.Image([100, 100, 50], sitk.sitkUInt8)
    image.SetSpacing([1, 1, 2])
    image.SetOrigin(np.subtract(SPOT, 50).tolist())
    return image


def test_a_new_lesion_is_matched_by_its_surroundings(mr):
    assert match_point(shifted(0, 0, 0), with_lesion(mr, SPOT, 40, 1.6), mr, SPOT, 20).point == SPOT


@pytest.mark.parametrize("error_mm", [(7, 0, 0), (0, -7, 0), (0, 0, 7), (0, 0, -25)])
def test_no_match_where_the_registration_is_off(mr, error_mm):
    match = match_point(shifted(*error_mm), mr, mr, SPOT, 10)
    assert match.point is None
    assert "around this lesion" in match.reason


def test_a_fold_refuses_only_the_lesions_near_it(mr):
    folded = trusted(bump(mr, 40))
    assert "folds" in match_point(folded, mr, mr, SPOT, 10).reason
    assert match_point(folded, mr, mr, (-70, 50, -60), 10).point is not None


def test_no_match_outside_either_image_or_after_failure(mr):
    assert "does not cover" in match_point(shifted(0, 0, 0), mr, mr[:, :, :30], SPOT, 10).reason
    assert "lies outside" in match_point(shifted(0, 0, 0), mr[:, :, :30], mr, SPOT, 10).reason
    match = match_point(FAILED, mr, mr, SPOT, 10)
    assert (match.point, match.reason) == (None, "The registration failed. It folds.")


def test_the_verdict_names_folding_and_poor_overlap(mr):
    image = working_image(mr)
    same = assess_quality(image, image, image.body, sitk.Transform())
    assert (same.ok, same.folding) == (True, 0)
    assert (same.similarity, same.overlap) == pytest.approx((1, 1), abs=0.01)
    near_spot = image.grid.sample(ball(mr, SPOT, 120)) > 0.5
    assert any("folds" in problem for problem in assess_quality(image, image, near_spot, bump(mr, 60)).problems)
    # The scan is 211 mm long.
    apart = assess_quality(image, image, image.body, sitk.TranslationTransform(3, (0, 0, 170)))
    assert apart.overlap == pytest.approx(41 / 211, abs=0.04)
    assert any("share only" in problem for problem in apart.problems)


def test_an_outline_is_deformed_unless_its_shape_is_to_be_kept(blank):
    stretch = trusted(sitk.AffineTransform(np.diag([1.3, 1, 1.1]).ravel(), (5, -3, 4), SPOT))
    outline = ball(blank, SPOT, 30) * 7
    volume, _ = volume_and_centre(outline != 0)
    for keep_shape, ratio in ((False, 1.3 * 1.1), (True, 1)):
        carried_volume, centre = volume_and_centre(carry_outline(stretch, outline, blank, keep_shape))
        assert carried_volume == pytest.approx(ratio * volume, rel=0.03)
        assert centre == pytest.approx(np.add(SPOT, (5, -3, 4)), abs=0.6)


def test_an_outline_follows_a_curved_deformation(blank):
    transform = bump(blank, 8)
    outline = ball(blank, SPOT, 30)
    back = sitk.Resample(carry_outline(trusted(transform), outline, blank), blank, transform, sitk.sitkNearestNeighbor)
    assert dice(sitk.GetArrayFromImage(outline), sitk.GetArrayFromImage(back)) > 0.95


def test_a_kept_shape_is_the_same_voxel_for_voxel_on_a_like_grid(blank):
    rough = ball(blank, SPOT, 30) & (pairs.noise_like(blank) > 300)
    carried = carry_outline(shifted(3.4, -2.3, 4.7), rough, blank, keep_shape=True)
    assert np.array_equal(
        sitk.GetArrayFromImage(carried), np.roll(sitk.GetArrayFromImage(rough), (2, -2, 3), (0, 1, 2))
    )


@pytest.mark.parametrize("keep_shape", [False, True])
def test_an_outline_turns_on_to_a_grid_stored_otherwise(blank, keep_shape):
    quarter_turn = trusted(sitk.Euler3DTransform(SPOT, 0, 0, np.pi / 2))
    moving = sitk.DICOMOrient(blank, "RIA")
    carried = carry_outline(quarter_turn, ball(blank, np.add(SPOT, (20, 0, 0)).tolist(), 20), moving, keep_shape)
    assert (carried.GetSize(), carried.GetDirection()) == (moving.GetSize(), moving.GetDirection())
    assert volume_and_centre(carried)[1] == pytest.approx(np.add(SPOT, (0, 20, 0)), abs=0.6)


def test_outlines_that_cannot_be_carried_are_refused(blank):
    outline = ball(blank, SPOT, 30)
    for registration, mask, cause in [
        (FAILED, outline, "failed"),
        (shifted(0, 0, 45), outline, "does not cover"),
        (shifted(0, 0, 0), blank, "empty"),
    ]:
        with pytest.raises(InputError, match=cause):
            carry_outline(registration, mask, blank)
