"""What Windows and macOS do otherwise, as far as it can be acted out on any system."""

import importlib
import locale
import os
import shutil
import subprocess
import sys
import time
import unicodedata
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk
from joblib import delayed

from RadiomicsHCCLib import imaging
from RadiomicsHCCLib.cases.open_case import open_case, save, stored_reads
from RadiomicsHCCLib.cli.main import main
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.intake import read_sources
from RadiomicsHCCLib.imaging.volumes import read_volume, write_volume
from RadiomicsHCCLib.processes import process_pool
from RadiomicsHCCLib.storage import write_text
from RadiomicsHCCLib.workflows.case import editing
from Testing.Lib.imaging.exports import images, noise, series, voxels_of, write
from Testing.small_case import make_small_case


def deny(monkeypatch, method, when):
    usual = getattr(Path, method)

    def call(path, *arguments, **options):
        if when(path):
            raise PermissionError(13, "Access is denied", str(path))
        return usual(path, *arguments, **options)

    monkeypatch.setattr(Path, method, call)


def test_on_windows_the_c_runtime_is_told_that_file_names_are_utf8(monkeypatch):
    calls = []
    monkeypatch.setattr(locale, "setlocale", lambda *arguments: calls.append(arguments))
    monkeypatch.setattr(sys, "platform", "win32")
    importlib.reload(imaging)
    assert calls == [(locale.LC_CTYPE, ".UTF-8")]  # not LC_ALL, which would bring decimal commas


@pytest.mark.parametrize("suffix", [".nrrd", ".nii.gz", ".mha", ".NRRD", ".NII.GZ", ".MHA"])
def test_images_are_written_and_read_whatever_the_letters_of_their_path(tmp_path, suffix):
    path = tmp_path / "Müller 肝" / "a b" / f"Läsion{suffix}"
    write_volume(sitk.GetImageFromArray(noise()), path)
    assert np.array_equal(sitk.GetArrayFromImage(read_volume(path)), noise())
    assert [each.name for each in path.parent.iterdir()] == [path.name]


def test_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    is_open = iter([True, True, False])
    deny(monkeypatch, "replace", lambda path: next(is_open))
    write_text(tmp_path / "read.json", "new")
    assert (tmp_path / "read.json").read_bytes() == b"new"


def test_a_file_that_stays_open_is_named_and_kept(tmp_path, monkeypatch):
    write_text(tmp_path / "table.csv", "old")
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    for method in ("replace", "unlink"):
        deny(monkeypatch, method, lambda path: True)
    with pytest.raises(InputError, match=r"table\.csv could not be written.*open in another program"):
        write_text(tmp_path / "table.csv", "new")
    assert (tmp_path / "table.csv").read_bytes() == b"old"


def test_a_drives_closed_folders_and_files_do_not_stop_the_import(tmp_path, monkeypatch):
    drive = tmp_path / "drive"
    write(drive / "DICOM", series(noise()))
    closed = [drive / "System Volume Information", drive / "pagefile.sys"]
    closed[0].mkdir()
    closed[1].touch()
    for method in ("iterdir", "open"):
        deny(monkeypatch, method, closed.__contains__)
    intake = read_sources([drive], tmp_path / "staging")
    assert np.array_equal(voxels_of(images(intake)[0]), noise())
    assert {each.source for each in intake.skipped if "denied" in each.reason} == set(map(str, closed))


def test_an_image_that_may_not_be_opened_is_not_called_damaged(tmp_path, monkeypatch):
    write_volume(sitk.GetImageFromArray(noise()), tmp_path / "a.nrrd")
    deny(monkeypatch, "open", lambda path: True)
    with pytest.raises(InputError, match=r"a\.nrrd could not be read: Access is denied"):
        read_volume(tmp_path / "a.nrrd")


def test_a_read_is_found_after_its_folders_name_was_decomposed(tmp_path):
    empty = open_case(make_small_case(tmp_path / "case", phases=("portal",)).folder, "Jürgen")
    saved = save(empty, editing.add_observation(empty, "exam1")[0])
    own = saved.read_folder.parent
    shutil.move(shutil.move(own, tmp_path / "away"), own.with_name(unicodedata.normalize("NFD", own.name)))
    assert stored_reads(saved.folder) == [("jürgen", "1")]
    assert open_case(saved.folder, "Jürgen").annotations == saved.annotations


def test_commands_print_any_letter_into_a_pipe(tmp_path):
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    folder = tmp_path / "肝"
    command = [sys.executable, "-m", "RadiomicsHCCLib", "study", "new", folder, "--readers", "A"]
    assert subprocess.check_output(command, env=environment).decode().strip() == str(folder)


def test_processes_start_under_a_temporary_folder_of_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("JOBLIB_TEMP_FOLDER", str(tmp_path / "Jürgen"))
    tasks = (delayed(np.sum)(np.full(300_000, each)) for each in (1, 2))
    assert list(process_pool(2, "generator")(tasks)) == [300_000, 600_000]


def test_a_stray_file_named_in_a_windows_code_page_is_listed_as_left_out(tmp_path):
    write(tmp_path / "export", series(noise(1), name="portal"))
    (tmp_path / "export" / os.fsdecode("Befund Müller.txt".encode("cp1252"))).write_text("a letter")
    assert main(["import", str(tmp_path / "export"), "--case", str(tmp_path / "case"), "--json"]) == 0
    assert "Befund M?ller.txt" in (tmp_path / "case" / "case.json").read_text()
