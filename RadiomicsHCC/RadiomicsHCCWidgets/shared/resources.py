"""Where the icons and .ui files are."""

from pathlib import Path

import RadiomicsHCCLib

# Resources/ lies beside the library in a checkout and once installed. Slicer's resourcePath() finds only the latter.
EXTENSION_ROOT = Path(RadiomicsHCCLib.__file__).resolve().parents[1]


def resourcePath(name: str) -> str:
    return str(EXTENSION_ROOT / "Resources" / name)
