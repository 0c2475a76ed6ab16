"""The pinned wheels of each system."""

import platform
import sys
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

from RadiomicsHCCLib.downloads import download
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.segmentation.liver import weights
from RadiomicsHCCLib.worker.packages import STAGES, Need, pins

SLICER_PYTHON = "3.12"


@dataclass(frozen=True)
class System:
    name: str
    sys_platform: str
    machine: str
    tags: tuple[str, ...]  # of the oldest system that Slicer 5.12 supports
    megabytes: dict[Need, tuple[int, int]]  # to download, and on disk


_GLIBC_2_28 = (*(f"manylinux_2_{minor}_x86_64" for minor in range(28, 16, -1)), "manylinux2014_x86_64")
SYSTEMS = {
    name: System(name, sys_platform, machine, tags, dict(zip(STAGES, sizes, strict=True)))
    for name, sys_platform, machine, tags, *sizes in (
        ("linux", "linux", "x86_64", _GLIBC_2_28, (160, 500), (105, 260)),
        ("windows", "win32", "AMD64", ("win_amd64",), (125, 375), (45, 155)),
        ("intel-mac", "darwin", "x86_64", ("macosx_14_0_x86_64",), (125, 385), (85, 200)),
        ("apple-silicon", "darwin", "arm64", ("macosx_14_0_arm64",), (120, 390), (70, 180)),
    )
}


def this_system() -> System:
    """Return the system as this Python sees it: an Intel build of Slicer is on an Intel Mac even under Rosetta."""
    alike = [each for each in SYSTEMS.values() if each.sys_platform == sys.platform] or [SYSTEMS["linux"]]
    return next((each for each in alike if each.machine == platform.machine()), alike[0])


def requirements(stage: Need, system: System) -> list[str]:
    """Return the pins that apply to `system`. pip would judge their markers by the machine that it runs on."""
    there = {"sys_platform": system.sys_platform, "platform_machine": system.machine}
    listed = map(Requirement, pins(stage))
    return [f"{each.name}{each.specifier}" for each in listed if not each.marker or each.marker.evaluate(there)]


def prepare_folder(folder: Path, system: System, progress: Progress = silent) -> None:
    """Download everything that a Slicer without internet on that system can ask for."""
    folder.mkdir(parents=True, exist_ok=True)
    wanted = [each for stage in STAGES for each in requirements(stage, system)]
    options = [f"--python-version={SLICER_PYTHON}", *(f"--platform={tag}" for tag in system.tags)]
    download(wanted, folder, options, part(progress, 0, 0.9))
    weights.download_package(folder, part(progress, 0.9, 1))
