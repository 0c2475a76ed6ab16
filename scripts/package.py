"""Write the archive that Slicer's Extensions Manager takes under "Install from file"."""

import argparse
import re
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NAME, SLICER = "RadiomicsHCC", "Slicer-5.12"


def _cmake(pattern: str) -> str:
    found = re.search(pattern, (ROOT / "CMakeLists.txt").read_text(encoding="utf-8"), re.DOTALL)
    assert found, pattern
    return found[1]


def installed_files() -> dict[str, Path]:
    """By their place among Slicer's scripted modules. The patterns are CMake's, so that both builds hold the same."""
    patterns = [
        each
        for name in ("scripts", "resources")
        for each in _cmake(rf"library_{name} [^)]*?CONFIGURE_DEPENDS(.*?)\)").split()
    ]
    files = {
        path.relative_to(ROOT).as_posix(): path
        for folder, _, name in (pattern.rpartition("/") for pattern in patterns)
        for path in (ROOT / folder).rglob(name)
    }
    files |= {path.relative_to(ROOT / NAME).as_posix(): path for path in (ROOT / NAME).rglob("*.py")}
    return {name: path for name, path in sorted(files.items()) if path.is_file() and "__pycache__" not in name}


def write_archive(folder: Path, macos_revision: int | None = None) -> Path:
    """The layout is that of extractExtensionArchive, in Slicer's Base/QTCore/qSlicerExtensionsManagerModel.cxx."""
    version = re.search(r'__version__ = "(.*)"', (ROOT / f"{NAME}Lib" / "__init__.py").read_text(encoding="utf-8"))
    assert version
    stem = f"{NAME}-{version[1]}" + (f"-macos-{macos_revision}" if macos_revision else "")
    top = f"{stem}/Slicer.app/Contents/Extensions-{macos_revision}/{NAME}" if macos_revision else stem
    stated = {
        key: _cmake(rf'set\(EXTENSION_{key.upper()} "(.*?)"')
        for key in ("category", "contributors", "description", "depends")
    }
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(folder / f"{stem}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            f"{top}/share/{SLICER}/{NAME}.s4ext", "".join(f"{key} {value}\n" for key, value in stated.items())
        )
        archive.write(ROOT / "LICENSE.txt", f"{top}/share/{SLICER}/LICENSE.txt")
        for name, path in installed_files().items():
            archive.write(path, f"{top}/lib/{SLICER}/qt-scripted-modules/{name}")
    return folder / f"{stem}.zip"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--macos-revision", type=int, help="Slicer's, from Help > About")
    print(write_archive(ROOT / "dist", parser.parse_args().macos_revision))
