from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.geometry import Grid, crop, cut
from RadiomicsHCCLib.imaging.image_file import ImageFile
from RadiomicsHCCLib.imaging.volumes import open_volume, write_volume
from RadiomicsHCCLib.segmentation.lesion import outline_lesion
from RadiomicsHCCLib.workflows.files.lesion_outlines import outline_nearby
from Testing.small_case import ball_image

GRID = Grid((30, 20, 10), (10, -20, 30), (0.5, 1, 2), (0, -1, 0, 0.8, 0, -0.6, 0.6, 0, 0.8))


def stored(folder, kind=np.int16, compressed=False):
    voxels = np.random.default_rng(0).integers(0, 200, GRID.shape).astype(kind)
    write_volume(GRID.image(voxels), folder / "a.nrrd", compressed)
    whole = (lambda: GRID.image(voxels)) if compressed else (lambda: pytest.fail("The whole image was read."))
    return voxels, ImageFile(folder / "a.nrrd", whole)


@pytest.mark.parametrize("kind", [np.uint8, np.int16, np.uint16, np.float32, np.float64])
@pytest.mark.parametrize("compressed", [False, True])
def test_a_box_has_the_images_values_and_place(tmp_path, kind, compressed):
    voxels, on_disk = stored(tmp_path, kind, compressed)
    box = np.s_[7:10, 3:9, 20:30]
    part = cut(on_disk, box)
    np.testing.assert_array_equal(sitk.GetArrayFromImage(part), voxels[box], strict=True)
    assert part.GetOrigin() == pytest.approx((10 - 3, -20 + 8 - 8.4, 30 + 6 + 11.2))


@pytest.mark.parametrize("index", [(5, 10, 15), (0, 0, 0), (9, 19, 29), (50, 50, 50)])
def test_cropping_and_sampling_give_what_they_give_in_memory(tmp_path, index):
    voxels, on_disk = stored(tmp_path)
    point = GRID.to_points(np.array(index))
    parts = [crop(image, point, 3) for image in (on_disk, GRID.image(voxels))]
    assert Grid.of(parts[0]).matches(Grid.of(parts[1]))
    cube = Grid.centred([9] * 3, [0.73] * 3, point)
    np.testing.assert_allclose(cube.sample(on_disk), cube.sample(GRID.image(voxels)), atol=1e-4)


def test_a_file_that_is_cut_short_later_is_refused(tmp_path):
    _, on_disk = stored(tmp_path)
    (tmp_path / "a.nrrd").write_bytes((tmp_path / "a.nrrd").read_bytes()[:-2])
    with pytest.raises(InputError, match="truncated"):
        cut(on_disk, np.s_[9:10, 19:20, 0:30])


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("kept_bytes", [0, 5000, -1])
def test_a_file_that_a_full_disk_cut_short_is_not_kept(tmp_path, monkeypatch, compressed, kept_bytes):
    write = sitk.WriteImage

    def write_part(image, path, **options):
        write(image, path, **options)
        Path(path).write_bytes(Path(path).read_bytes()[:kept_bytes])

    monkeypatch.setattr(sitk, "WriteImage", write_part)
    with pytest.raises(InputError, match="disk full"):
        stored(tmp_path, compressed=compressed)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fields", "order", "skipped"), [("endian: big", ">i2", b""), ("endian: little\nbyte skip: 2", "<i2", b"xx")]
)
def test_other_layouts_of_raw_voxels_are_read_rightly(tmp_path, fields, order, skipped):
    voxels = np.arange(24).reshape(2, 3, 4)
    header = (
        "NRRD0004\ntype: short\ndimension: 3\nspace: LPS\nsizes: 4 3 2\nspace directions: (2,0,0) (0,2,0) (0,0,2)\n"
    )
    header += f"encoding: raw\n{fields}\n\n"
    (tmp_path / "a.nrrd").write_bytes(header.encode() + skipped + voxels.astype(order).tobytes())
    box = np.s_[1:2, 1:3, 2:4]
    assert sitk.GetArrayFromImage(cut(open_volume(tmp_path / "a.nrrd"), box)).tolist() == voxels[box].tolist()


@pytest.mark.parametrize("edge_points", [[], [(50, 66, 40)]])
def test_an_outline_from_the_part_near_it_is_that_from_the_whole_image(tmp_path, edge_points):
    image, ends = sitk.ConstantPad(ball_image(), [20] * 3, [30] * 3), ((38, 50, 40), (62, 50, 40))
    write_volume(image := sitk.Cast(image, sitk.sitkInt16), tmp_path / "a.nrrd", compressed=False)
    stored = open_volume(tmp_path / "a.nrrd")
    assert isinstance(stored, ImageFile)
    masks = outline_nearby(stored, *ends, edge_points).image(), outline_lesion(image, *ends, edge_points)
    np.testing.assert_array_equal(*map(sitk.GetArrayFromImage, masks))
