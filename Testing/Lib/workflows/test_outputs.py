"""A user's own files in a folder that results go to."""

import pytest

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.workflows.case import scene_import
from RadiomicsHCCLib.workflows.files import outputs
from RadiomicsHCCLib.workflows.ultrasound import scans


def test_a_folder_with_the_users_own_figures_is_refused(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures" / "roc.svg").write_text("<svg/>", encoding="utf-8")
    with pytest.raises(InputError, match=r"roc\.svg is not from an earlier run"):
        outputs.require_usable(tmp_path, [])


def test_rf_without_a_region_leaves_a_table_that_it_did_not_write(tmp_path, command):
    (tmp_path / "features.csv").write_text("a cohort's", encoding="utf-8")
    command("rf", scans.write_sample(tmp_path / "scans"), "-o", tmp_path)
    assert (tmp_path / "features.csv").read_text(encoding="utf-8") == "a cohort's"


def test_a_volume_is_not_exported_under_the_name_of_a_windows_device(tmp_path):
    assert [scene_import.export_path(tmp_path, 0, name).name for name in ("Con", "cont")] == ["Con_.nrrd", "cont.nrrd"]
