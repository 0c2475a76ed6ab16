"""Installing into the private folder. Each stage appears whole, by a rename, or not at all."""

import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from RadiomicsHCCLib.cases.lock import locked
from RadiomicsHCCLib.downloads import download
from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.progress import Progress, part, silent
from RadiomicsHCCLib.segmentation.liver import weights
from RadiomicsHCCLib.storage import move
from RadiomicsHCCLib.worker.packages import STAGES, Need, installed_folders, stage_folder, wheels

_OURS = re.compile(
    r"\.(wheels|unpacked)|(analysis|registration)-[0-9a-f]{6}"
)  # scratch folders, and any release's stages
_LOADED_BY_ELASTIX = tuple(f"itk/_ITK{name}Python." for name in ("BridgeNumPy", "Common", "PyBase", "Transform"))
_WHAT = {
    Need.ANALYSIS: "numba, scikit-learn and other packages for radiomics and reports",
    Need.REGISTRATION: "ITK and elastix, for registration",
    Need.LIVER: weights.WEIGHTS,
}


def missing(needs: Iterable[Need], private: Path) -> list[Need]:
    return [
        need
        for need in dict.fromkeys(needs)
        if not (stage_folder(need, private).is_dir() if need in STAGES else weights.have_weights())
    ]


def explanation(needs: Sequence[Need]) -> str:
    """What a user is told before anything is downloaded."""
    sizes = wheels.this_system().megabytes | {Need.LIVER: weights.WEIGHTS_MB}
    to_fetch, on_disk = (sum(column) for column in zip(*(sizes[need] for need in needs), strict=True))
    return (
        f"This needs {'; and '.join(_WHAT[need] for need in needs)}. That is a download of about {to_fetch} MB, once, "
        f"and {on_disk} MB on disk. Slicer's own packages are not changed, and no patient data is sent."
    )


def install(needs: Sequence[Need], private: Path, source: Path | None = None, progress: Progress = silent) -> None:
    """Install what is missing, from the package index or from a `source` that `wheels.prepare_folder` filled."""
    with locked(private):
        lacking = missing(needs, private)  # another module may have been quicker
        try:
            for index, need in enumerate(lacking):
                _sweep(private)
                _install_one(need, private, source, part(progress, index / len(lacking), (index + 1) / len(lacking)))
        finally:
            _sweep(private)


def tidy(private: Path) -> None:
    """Remove what an installation left behind when it was killed."""
    with suppress(InputError), locked(private):
        _sweep(private)


def is_unpacked(name: str) -> bool:
    """Whether the file of this name in a wheel is installed. Most of ITK's libraries are never loaded."""
    return not name.startswith("itk/_ITK") or name.startswith(_LOADED_BY_ELASTIX)


def _sweep(private: Path) -> None:
    current = installed_folders(private)
    for folder in private.iterdir():
        if _OURS.fullmatch(folder.name) and str(folder) not in current:
            shutil.rmtree(folder, ignore_errors=True)


def _install_one(need: Need, private: Path, source: Path | None, progress: Progress) -> None:
    fetched, unpacked, system = private / ".wheels", private / ".unpacked", wheels.this_system()
    fetched.mkdir(exist_ok=True)
    try:
        if need is Need.LIVER:
            package = source / weights.PACKAGE_FILE if source else weights.download_package(fetched, progress)
            weights.fetch_weights(package=package)
            return
        offline = ["--isolated", "--no-index", f"--find-links={source.absolute()}"] if source else []
        download(wheels.requirements(need, system), fetched, ["--progress-bar=raw", *offline], part(progress, 0, 0.7))
    except InputError as error:
        cure = f"`radiomics-hcc download-packages FOLDER --system {system.name}` prepares"
        if source:
            raise InputError(f"{source} lacks some of what {cure}. {error}") from error
        raise InputError(f"{error} Without internet, install from a folder that {cure}.") from error
    # These wheels need only unzipping. pip would go on with it for a minute after a cancel, and show no progress.
    found = sorted(fetched.glob("*.whl"))
    for index, wheel in enumerate(found):
        progress(0.7 + 0.3 * index / len(found), f"Unpacking {wheel.name.partition('-')[0]}")
        with ZipFile(wheel) as archive:
            archive.extractall(unpacked, [name for name in archive.namelist() if is_unpacked(name)])
    move(unpacked, stage_folder(need, private))
