"""The panels of the Slicer modules."""

import sys
from pathlib import Path

# Installed, the library lies beside this package. In a checkout it lies further up, off Slicer's path.
_CHECKOUT = Path(__file__).resolve().parents[2]
if (_CHECKOUT / "RadiomicsHCCLib").is_dir() and str(_CHECKOUT) not in sys.path:
    sys.path.insert(0, str(_CHECKOUT))
