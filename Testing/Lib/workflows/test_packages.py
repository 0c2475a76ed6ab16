import email
import re
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.cli.main import main
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.worker import packages
from RadiomicsHCCLib.worker.packages import STAGES, Need, installing, wheels
from Testing.folders import ROOT
from Testing.made_up_wheels import pin, write_wheel
from Testing.slicer_python import BUNDLED

ANALYSIS = [Need.ANALYSIS]


@pytest.fixture
def private(tmp_path, monkeypatch):
    pin(monkeypatch, "made_up_tool==1", "made_up_part==1")
    return tmp_path / "Jürgen's Slicer" / "private"


@pytest.fixture
def source(tmp_path):
    folder = tmp_path / "wheels für Slicer"
    for name in ("made_up_tool", "made_up_part"):
        write_wheel(folder, name)
    return folder


def left_in(private):
    return sorted(path.name for path in private.iterdir() if path.name != ".lock")


def test_a_stage_installs_from_a_folder_with_progress(private, source):
    assert installing.missing(ANALYSIS, private) == ANALYSIS
    steps = []
    installing.install(ANALYSIS, private, source, lambda *step: steps.append(step))
    assert installing.missing(STAGES, private) == [Need.REGISTRATION]
    (folder,) = map(Path, packages.installed_folders(private))
    assert left_in(private) == [folder.name]
    assert sorted(path.name for path in folder.glob("*.py")) == ["made_up_part.py", "made_up_tool.py"]
    assert [fraction for fraction, _ in steps] == sorted({fraction for fraction, _ in steps})
    assert {"Getting made_up_part", "Unpacking made_up_tool"} <= {message for _, message in steps}


def test_only_wheels_are_taken_and_a_failed_install_leaves_nothing(private, source):
    next(source.glob("made_up_part*")).rename(source / "made_up_part-1.zip")  # as a source archive is named
    with pytest.raises(InputError, match=r"lacks some of what .*download-packages.*No matching .* made_up_part"):
        installing.install(ANALYSIS, private, source)
    assert left_in(private) == []


def test_without_an_index_the_message_names_the_folder_of_wheels(private, monkeypatch):
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    with pytest.raises(InputError, match="Without internet, install from a folder"):
        installing.install(ANALYSIS, private)
    assert left_in(private) == []


def test_an_install_that_is_interrupted_while_it_unpacks_leaves_nothing(private, source):
    def interrupt(fraction, message):
        if message == "Unpacking made_up_tool":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        installing.install(ANALYSIS, private, source, interrupt)
    assert left_in(private) == []


def test_new_pins_are_asked_for_and_replace_the_old_packages(private, source, monkeypatch):
    installing.install(ANALYSIS, private, source)
    pin(monkeypatch, "made_up_tool==1")
    assert installing.missing(ANALYSIS, private) == ANALYSIS
    assert packages.installed_folders(private) == []
    installing.install(ANALYSIS, private, source)
    assert [path.name for path in private.rglob("*.py")] == ["made_up_tool.py"]
    assert len(left_in(private)) == 1


def test_a_folder_of_the_users_inside_the_private_one_is_spared(private, source):
    private.mkdir(parents=True)
    installing.install(ANALYSIS, private, source.rename(private / "wheels"))
    assert len(list((private / "wheels").iterdir())) == 2


def test_an_install_under_way_is_left_alone(private, source):
    with locked(private):
        (private / ".unpacked").mkdir()
        installing.tidy(private)
        with pytest.raises(InputError, match="being written by another program"):
            installing.install(ANALYSIS, private, source)
    assert left_in(private) == [".unpacked"]


def test_install_packages_is_refused_outside_slicer(capsys):
    assert main(["install-packages"]) == 2
    assert "batch script" in capsys.readouterr().err


def versions_on(system):
    pinned = [each.split("==") for stage in STAGES for each in wheels.requirements(stage, system)]
    assert len(pinned) == len(dict(pinned))
    return BUNDLED | dict(pinned)


def unmet(requirements, system):
    there = {"sys_platform": system.sys_platform, "platform_machine": system.machine, "extra": ""}
    there |= {"platform_system": {"win32": "Windows"}.get(system.sys_platform, system.sys_platform.title())}
    there |= {"os_name": "nt" if system.sys_platform == "win32" else "posix"}
    there |= {"python_version": "3.12", "python_full_version": "3.12.10"}
    versions = versions_on(system)
    return [
        str(each)
        for each in map(Requirement, requirements)
        if not each.marker or each.marker.evaluate(there)
        if canonicalize_name(each.name) not in versions or versions[canonicalize_name(each.name)] not in each.specifier
    ]


@pytest.mark.parametrize("system", wheels.SYSTEMS.values(), ids=wheels.SYSTEMS)
def test_the_pins_and_slicers_packages_meet_the_librarys_requirements(system):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert unmet(project["project"]["dependencies"], system) == []


@pytest.mark.slow
@pytest.mark.parametrize("system", wheels.SYSTEMS.values(), ids=wheels.SYSTEMS)
def test_every_system_has_wheels_that_fit_together_and_have_the_stated_size(system, tmp_path):
    assert main(["download-packages", str(tmp_path), "--system", system.name]) == 0
    found = {canonicalize_name(path.name.split("-")[0]): path for path in tmp_path.iterdir()}
    found.pop("pyliverlesionseg")
    for stage in STAGES:
        download = on_disk = 0
        for name in (each.split("==")[0] for each in wheels.requirements(stage, system)):
            with zipfile.ZipFile(path := found.pop(name)) as wheel:
                names = wheel.namelist()
                metadata = email.message_from_bytes(wheel.read(next(n for n in names if n.endswith("info/METADATA"))))
                download += path.stat().st_size
                on_disk += sum(n.file_size for n in wheel.filelist if installing.is_unpacked(n.filename))
            # Elastix asks for `itk`, which stands for all of ITK, but loads only itk-core.
            required = [re.sub(r"^itk(?![\w-])", "itk-core", each) for each in metadata.get_all("Requires-Dist", ())]
            assert unmet(required, system) == []
            # Unzipping is all that installs them.
            assert not [n for n in names if n.endswith(".pth") or ".data/purelib" in n or ".data/platlib" in n]
            assert max(map(len, names)) < 120  # which leaves half of Windows's limit to the private folder
        assert (download / 1e6, on_disk / 1e6) == pytest.approx(system.megabytes[stage], rel=0.05)
    assert not found
