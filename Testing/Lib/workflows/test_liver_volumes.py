"""Liver volume and tumour burden, on boxes whose volumes are known. A voxel is 1.25 × 1.25 × 2 mm, so 320 make 1 mL."""

import json
from functools import partial

import numpy as np
import pytest
import SimpleITK as sitk

import RadiomicsHCCLib as hcc
from RadiomicsHCCLib.cases import undo
from RadiomicsHCCLib.cases.open_case import open_case, save
from RadiomicsHCCLib.cases.snapshots import Direction
from RadiomicsHCCLib.criteria.answers import Status
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.masks import Segment, write_segments
from RadiomicsHCCLib.models.channels import Channel, Region
from RadiomicsHCCLib.registration.result import Quality, Registration, save_registration
from RadiomicsHCCLib.terms import Phase
from RadiomicsHCCLib.worker.needs import needs_of
from RadiomicsHCCLib.worker.packages import Need
from RadiomicsHCCLib.workflows.case import case_regions, editing, liver_volumes, outlining
from RadiomicsHCCLib.workflows.cohort.case_jobs import CaseJob, MeasurementPlan
from RadiomicsHCCLib.workflows.heat_map.maps import make_map
from Testing.commands import status_in_this_process
from Testing.shapes import like
from Testing.small_case import make_small_case

LIVER = np.s_[5:25, 10:50, 10:50]  # 100 mL
INSIDE = np.s_[10:15, 20:28, 20:28]  # 1 mL
BULGING = np.s_[10:20, 30:38, 46:54]  # 2 mL, half of it outside the liver
PORTAL, ARTERIAL = "image2", "image1"


def box(opened, where):
    voxels = np.zeros((40, 80, 80), bool)
    voxels[where] = True
    return like(voxels, opened.blank(PORTAL))


def with_lesion(opened, where, image=PORTAL):
    opened, number = editing.add_observation(opened, "exam1")
    return outlining.attach(opened, number, outlining.store_outline(opened, number, image, box(opened, where)))


def volumes(opened):
    return liver_volumes.liver_volumes(opened, opened.case.exam())


def figures(opened):
    found = volumes(opened)
    return found.liver_ml, found.tumor_ml, found.burden_percent


@pytest.fixture
def unread(tmp_path):
    return make_small_case(tmp_path / "case", phases=("arterial", "portal"))


@pytest.fixture
def opened(unread):
    return save(unread, case_regions.store_liver(unread, PORTAL, box(unread, LIVER)))


def test_a_cohorts_table_has_the_same_liver_volume(opened):
    save(opened, with_lesion(opened, BULGING))
    channels = (Channel("portal", Phase.PORTAL, Region.PARENCHYMA),)
    (row,) = CaseJob(opened.folder, MeasurementPlan(channels, "lifex-45", "reader1", "1")).measure().rows
    assert row["volume_ml"] == 101


def test_the_liver_takes_in_a_bulging_tumor(opened):
    opened = with_lesion(with_lesion(opened, INSIDE), BULGING)
    assert figures(opened) == pytest.approx((101, 3, 300 / 101), abs=1e-3)
    assert volumes(opened).lines()[0] == "Liver 101 mL, tumor 3.0 mL, tumor burden 3.0%."
    assert "Observations 1 and 2 have no accepted outline." in volumes(opened).notes


def test_overlap_is_counted_once_and_a_benign_lesion_is_liver_but_no_tumor(opened):
    opened = with_lesion(with_lesion(with_lesion(opened, INSIDE), np.s_[10:15, 24:32, 20:28]), BULGING)
    opened = editing.answer(opened, 3, "exam1", status=Status.PROVEN_BENIGN)
    assert figures(opened) == pytest.approx((101, 1.5, 150 / 101), abs=1e-3)
    assert "The outlines overlap by 0.5 mL, which is counted once." in volumes(opened).notes


def test_no_partial_figure_is_given_as_whole(opened):
    assert figures(opened) == (100, None, None)
    outlined = with_lesion(opened, INSIDE)
    unoutlined = editing.add_observation(outlined, "exam1")[0]
    assert figures(unoutlined) == (None, None, None)
    assert volumes(unoutlined).lines()[:2] == [
        "Liver at least 100 mL, tumor at least 1.0 mL.",
        "No tumor burden is given. Observation 2 has no outline.",
    ]
    assert figures(editing.state_size(unoutlined, 2, "exam1", 0.0)) == (100, 1, 1)
    cut = case_regions.store_liver(outlined, PORTAL, box(opened, np.s_[0:20, 10:50, 10:50]))
    assert (figures(cut), volumes(cut).gaps) == ((None, 1, None), ("The scan's edge cuts the liver.",))
    assert figures(with_lesion(opened, np.s_[0:10, 20:24, 20:24])) == (None, None, None)
    assert figures(with_lesion(opened, np.s_[30:35, 60:68, 60:68])) == (None, 1, None)


def test_a_lesion_of_another_phase_counts_only_once_that_phase_is_aligned(opened):
    opened = with_lesion(opened, np.s_[10:20, 30:38, 50:58], ARTERIAL)
    assert figures(opened) == (None, None, None)
    folder, shift = opened.registration_folder(ARTERIAL, PORTAL), sitk.TranslationTransform(3, (-5, 0, 0))
    save_registration(Registration(shift, Quality(False, ("It failed.",))), folder)
    assert figures(opened) == (None, None, None)
    save_registration(Registration(shift, Quality(True)), folder)
    assert figures(opened) == pytest.approx((101, 2, 200 / 101), abs=1e-3)


def test_an_edit_can_be_undone_and_does_not_keep_a_deleted_lesion(opened):
    opened = save(opened, with_lesion(opened, BULGING))
    painted = sitk.GetArrayFromImage(liver_volumes.whole_liver(opened, opened.case.exam()))
    assert liver_volumes.edit_liver(opened, opened.case.exam(), painted) is opened
    painted[5:7] = 0
    edited = save(opened, liver_volumes.edit_liver(opened, opened.case.exam(), painted))
    assert figures(edited)[0] == 91
    assert figures(editing.remove_sighting(edited, 1, "exam1"))[0] == 90
    undone, step = undo.take_step(open_case(opened.folder), Direction.UNDO)
    assert (figures(undone)[0], step.words) == (101, "the change to the outline of the liver")
    with pytest.raises(InputError, match="cannot be empty"):
        liver_volumes.edit_liver(undone, undone.case.exam(), painted * 0)


def test_a_liver_from_the_first_format_is_used_and_outlasts_an_edit(unread):
    path = unread.folder / f"reads/reader1/1/outlines/liver-{PORTAL}.seg.nrrd"
    write_segments([Segment("Liver", 1, box(unread, LIVER))], path)
    assert figures(unread)[0] == 100
    edited = save(unread, case_regions.store_liver(unread, ARTERIAL, box(unread, np.s_[5:15, 10:50, 10:50])))
    assert figures(edited)[0] == 50
    assert figures(undo.take_step(edited, Direction.UNDO)[0])[0] == 100


def test_the_command_and_python_go_between_the_readers_outline_and_the_automatic_one(unread, tmp_path, capsys):
    def read(*options):
        assert status_in_this_process("read", unread.folder, *options, "--json") == 0
        return json.loads(capsys.readouterr().out)["liver"]

    write_segments([Segment("Liver", 1, box(unread, LIVER))], unread.liver_path(PORTAL, automatic=True))
    sitk.WriteImage(box(unread, np.s_[5:15, 10:50, 10:50]), tmp_path / "own.nrrd")
    sitk.WriteImage(box(unread, INSIDE), tmp_path / "lesion.nrrd")
    # An automatic outline that only a heat map or another reader has asked for is not reported.
    assert read("--outline", tmp_path / "lesion.nrrd") is None
    assert hcc.open_case(unread.folder).liver_volumes().burden_percent == 1
    assert read("--liver-volume").items() >= {"burden_percent": 1, "automatic": True}.items()
    assert read("--liver", tmp_path / "own.nrrd").items() >= {"burden_percent": 2, "automatic": False}.items()
    assert sitk.GetArrayFromImage(hcc.open_case(unread.folder).liver()).sum() == 50 * 320
    assert read("--automatic-liver")["burden_percent"] == 1
    assert read("--undo")["burden_percent"] == 2


def test_a_map_asks_for_the_packages_that_run_the_network_only_while_the_liver_has_no_outline(unread):
    job = partial(make_map, unread, unread.case.exam(), None)
    assert Need.ANALYSIS in needs_of(job)
    write_segments([Segment("Liver", 1, box(unread, LIVER))], unread.liver_path(PORTAL, automatic=True))
    assert Need.ANALYSIS not in needs_of(job)
