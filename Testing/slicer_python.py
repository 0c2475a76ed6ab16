"""A Python that has only what Slicer bundles, and what stands in for the application."""

import importlib.metadata
import venv

# From SuperBuild/External_python-*.cmake of Slicer v5.12.3. It has a few more, which nothing here needs.
BUNDLED = {
    "chardet": "7.4.3",
    "highdicom": "0.27.0",
    "numpy": "2.4.6",
    "packaging": "26.2",
    "pillow": "12.2.0",
    "pip": "26.1.1",
    "pydicom": "3.0.2",
    "pyjpegls": "1.5.1",
    "pyparsing": "3.3.2",
    "scipy": "1.17.1",
    "simpleitk": "2.5.5",
    "typing-extensions": "4.15.0",
}
_APPLICATION = ("slicer-core", "vtk", "PySide6-Essentials", "shiboken6")


def make_slicer_python(folder):
    """Its packages are links into this environment, which saves installing two gigabytes."""
    venv.create(folder, symlinks=True)
    (site,) = folder.glob("lib/*/site-packages")
    for distribution in map(importlib.metadata.distribution, (*BUNDLED, *_APPLICATION)):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site / top).exists():
                (site / top).symlink_to(distribution.locate_file(top))
    return folder / "bin" / "python"
