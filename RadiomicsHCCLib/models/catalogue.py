"""The models that ship with the package."""

from functools import cache
from pathlib import Path

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.models.model import Model, load_model
from RadiomicsHCCLib.terms import Phase

EMBEDDED_FOLDER = Path(__file__).with_name("embedded")
HCC_VS_OTHER = "hcc-vs-other"
PHASE_PREFERENCE = (Phase.PORTAL, Phase.DELAYED, Phase.ARTERIAL)


@cache
def embedded_models() -> tuple[Model, ...]:
    return tuple(load_model(EMBEDDED_FOLDER / f"{HCC_VS_OTHER}-{phase}.json") for phase in PHASE_PREFERENCE)


def find_models(name_or_path: str) -> tuple[Model, ...]:
    """The named model, or for a family name its models in order of preference."""
    if name_or_path == HCC_VS_OTHER:
        return embedded_models()
    if named := tuple(model for model in embedded_models() if model.name == name_or_path):
        return named
    if Path(name_or_path).is_file():
        return (load_model(Path(name_or_path)),)
    names = ", ".join((HCC_VS_OTHER, *(model.name for model in embedded_models())))
    raise InputError(f"{name_or_path} is neither a model file nor an embedded model ({names}).")
