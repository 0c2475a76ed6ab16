"""The guidelines that say whether an observation is HCC. Each file here declares one, as `GUIDELINE`.

The form, the report, the columns of `score` and a study's tables all follow from this list, in its order.
"""

from importlib import import_module

from RadiomicsHCCLib.criteria.verdict import DiagnosticGuideline

_FILES = (
    "easl",
    "klca",
    "apasl",
)
GUIDELINES: tuple[DiagnosticGuideline, ...] = tuple(import_module(f"{__name__}.{name}").GUIDELINE for name in _FILES)
