"""Liver cancer imaging: outlines, registration, LI-RADS, EASL and radiomics. It imports neither Slicer nor Qt.

    import RadiomicsHCCLib as hcc

Each public name is loaded when it is first used, so this import is quick and needs no other package.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # These lines are for editors and type checkers.
    from RadiomicsHCCLib.api.cases import import_case, open_case
    from RadiomicsHCCLib.api.cohorts import agreement, compare, extract_cohort, rad_score, train, validate
    from RadiomicsHCCLib.api.images import extract, load_settings, outline_lesion, outline_liver, register
    from RadiomicsHCCLib.api.scoring import load_model, score
    from RadiomicsHCCLib.errors import InputError

__version__ = "0.3.0"
__all__ = [
    "InputError",
    "agreement",
    "compare",
    "extract",
    "extract_cohort",
    "import_case",
    "load_model",
    "load_settings",
    "open_case",
    "outline_lesion",
    "outline_liver",
    "rad_score",
    "register",
    "score",
    "train",
    "validate",
]
_MODULES = {
    "errors": ("InputError",),
    "api.cases": ("import_case", "open_case"),
    "api.cohorts": ("agreement", "compare", "extract_cohort", "rad_score", "train", "validate"),
    "api.images": ("extract", "load_settings", "outline_lesion", "outline_liver", "register"),
    "api.scoring": ("load_model", "score"),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
