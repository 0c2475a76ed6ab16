"""Makes every package that Slicer 5.12 does not bundle impossible to import."""

import sys
from importlib.metadata import packages_distributions

BUNDLED = {"numpy", "scipy", "simpleitk", "pydicom", "highdicom", "pillow", "pyjpegls", "typing_extensions", "vtk"}
STAND_IN_FOR_SLICER = {"slicer-core", "pyside6_essentials", "shiboken6", "radiomics-hcc"}


class _Blocker:
    def __init__(self):
        allowed = BUNDLED | STAND_IN_FOR_SLICER
        self._blocked = {
            module
            for module, names in packages_distributions().items()
            if not allowed & {name.lower() for name in names}
        }

    def find_spec(self, name, path=None, target=None):
        if name in self._blocked:
            raise ModuleNotFoundError(f"Slicer does not bundle {name}", name=name)


def block_other_packages():
    sys.meta_path.insert(0, _Blocker())
