"""Synthetic lesions of known size."""

import math

import numpy as np
import pytest

from RadiomicsHCCLib.imaging.geometry import Grid
from RadiomicsHCCLib.imaging.image_file import ImageFile
from RadiomicsHCCLib.imaging.volumes import write_volume
from RadiomicsHCCLib.segmentation.lesion_search import find_lesion

GRID = Grid.centred((90, 90, 40), (1.0, 1.0, 2.0))
CALIPER = ((-10.0, 0.0, 1.0), (10.0, 0.0, 1.0))


def liver(lesion_mm, at=(0, 0, 1), contrast=-50, edge_mm=math.inf, seed=0):
    points = GRID.points()
    inside = np.linalg.norm((points - at) / (1, 0.85, 0.9), axis=-1) < lesion_mm / 2
    values = np.where(points[..., 1] > edge_mm, -100, 100 + contrast * inside)
    return GRID.image((values + np.random.default_rng(seed).normal(0, 10, GRID.shape)).astype(np.float32))


@pytest.mark.parametrize("true_mm", [9, 20, 34])
def test_the_size_is_measured_and_not_carried_over(true_mm):
    start, end = find_lesion(liver(20), *CALIPER, liver(true_mm, at=(3, -2, 3), seed=1), (0, 0, 1))
    assert math.dist(start, end) == pytest.approx(true_mm, abs=1.5)
    assert start[2] == pytest.approx(end[2])
    assert math.dist(np.add(start, end) / 2, (3, -2, 3)) < 2.5


@pytest.mark.parametrize("other", [{"lesion_mm": 0}, {"lesion_mm": 20, "contrast": 50}, {"lesion_mm": 70}])
def test_nothing_is_proposed_for_a_lesion_that_is_absent_unlike_or_beyond_the_range(other):
    assert find_lesion(liver(20), *CALIPER, liver(**other, seed=1), (0, 0, 1)) is None


def test_the_livers_edge_alone_is_not_taken_for_a_lesion_that_lies_on_it():
    assert find_lesion(liver(20, edge_mm=8), *CALIPER, liver(0, edge_mm=8, seed=1), (0, 0, 1)) is None


def test_a_spot_outside_the_other_image_gets_no_caliper():
    assert find_lesion(liver(20), *CALIPER, liver(20), (0, 0, 300)) is None


def test_an_image_on_disk_gives_the_same_caliper_and_is_not_read_for_each_scale(tmp_path, monkeypatch):
    other, boxes, read_box = liver(34, at=(3, -2, 3), seed=1), [], ImageFile.read_box
    write_volume(other, tmp_path / "other.nrrd", compressed=False)
    monkeypatch.setattr(ImageFile, "read_box", lambda file, box: boxes.append(box) or read_box(file, box))
    found = find_lesion(liver(20), *CALIPER, ImageFile(tmp_path / "other.nrrd", pytest.fail), (0, 0, 1))
    assert np.allclose(found, find_lesion(liver(20), *CALIPER, other, (0, 0, 1)))
    assert len(boxes) <= 3
