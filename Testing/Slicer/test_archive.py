import os
import shutil
import subprocess
import sys
import zipfile

from scripts.package import ROOT, installed_files, write_archive
from Testing.small_study import export_cohort


def test_no_file_of_the_product_is_left_out():
    folders = ("RadiomicsHCC", "RadiomicsHCCLib", "Resources")
    files = {
        path for folder in folders for path in (ROOT / folder).rglob("*") if path.is_file() and path.suffix != ".pyc"
    }
    left_out = {path for path in files - set(installed_files().values()) if path.parent.name != "Screenshots"}
    assert {path.name for path in left_out} == {"CMakeLists.txt", "py.typed"}


def test_the_macos_archive_has_the_folders_of_that_revision(tmp_path):
    names = zipfile.ZipFile(write_archive(tmp_path, 34045)).namelist()
    assert all("/Slicer.app/Contents/Extensions-34045/RadiomicsHCC/" in name for name in names)
    assert sum(name.endswith("/share/Slicer-5.12/RadiomicsHCC.s4ext") for name in names) == 1


def test_the_modules_and_the_batch_script_work_from_the_archive_with_nothing_installed(tmp_path):
    shutil.unpack_archive(write_archive(tmp_path), tmp_path / "Erweiterungen für Slicer")
    (modules,) = tmp_path.glob("*/*/lib/Slicer-5.12/qt-scripted-modules")
    export_cohort(tmp_path / "exports", 1)
    shutil.copytree(ROOT / "Testing" / "host", tmp_path / "Testing" / "host")
    shutil.copy(ROOT / "Testing" / "bundled_only.py", tmp_path / "Testing")
    (tmp_path / "sitecustomize.py").write_text(
        "from Testing.bundled_only import block_other_packages\nblock_other_packages()\n"
    )
    script = shutil.copy(ROOT / "Testing" / "Slicer" / "installed_session.py", tmp_path)
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, script, modules, tmp_path], env=environment, cwd=tmp_path, capture_output=True, text=True
    )
    for expected in ("LR-5 (definitely HCC)", "This RF is simulated", f"library: {modules}", "0 of 1 finished"):
        assert expected in done.stdout, done.stderr
    assert [line for line in done.stdout.splitlines() if line.startswith("status")] == [
        "status 0",
        "status 2",
        "status 2",
    ]
    assert "is not a case" in done.stderr and "this needs jinja2" in done.stderr, done.stderr
