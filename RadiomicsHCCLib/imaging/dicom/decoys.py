"""Recognises series that look like a phase and are none."""

from RadiomicsHCCLib.imaging.dicom.stacks import MIN_SLICES, Stack
from RadiomicsHCCLib.imaging.phases.names import Decoy, decoy_in_name
from RadiomicsHCCLib.terms import Modality

_IMAGE_TYPES = {
    Decoy.SCOUT: {"LOCALIZER", "SCOUT", "TOPOGRAM"},
    Decoy.SUBTRACTION: {"SUB", "SUBTRACTION", "SUBTRACTED", "SUBTRACT"},
    Decoy.FAT: {"FAT", "F"},
    Decoy.PROJECTION: {"MIP", "MINIP", "VRT", "PJN", "PROJECTION IMAGE", "MAX_IP", "MIN_IP", "CSA MIP", "SCREEN SAVE"},
    Decoy.MAP: {
        "FAT_FRACTION",
        "FAT_FRAC",
        "FF",
        "T1 MAP",
        "T2 MAP",
        "T2_STAR MAP",
        "R2_STAR MAP",
        "EADC",
        "EXP",
        "FA",
    },
    Decoy.COMPLEX: {"P", "PHASE", "PHASE MAP", "R", "REAL", "I", "IMAGINARY"},
    Decoy.MOSAIC: {"MOSAIC"},
}
_REFORMATS = {"MPR", "REFORMATTED", "CSA MPR", "CSA MPR THICK", "MPR THICK"}


def decoy_reason(stack: Stack) -> str | None:
    """Why the stack is of no use, or None."""
    kinds = set(stack.technique.image_type[2:])
    for decoy, words in _IMAGE_TYPES.items():
        if kinds & words:
            return f"Its image type says that it is {decoy.value}."
    if named := decoy_in_name(stack.series.name):
        return f"Its name says that it is {named.value}."
    if len(stack.places) == 1 and len(stack.frames) >= MIN_SLICES:
        return f"It shows one slice {len(stack.frames)} times, as a bolus tracker does."
    if len(stack.places) < MIN_SLICES:
        return f"It has fewer than {MIN_SLICES} parallel slices, too few for a volume. Choose the series' whole folder."
    if _is_reformat(stack):
        return f"It is {Decoy.REFORMAT.value} ({stack.plane.view})."
    return None


def _is_reformat(stack: Stack) -> bool:
    image_type = stack.technique.image_type
    is_ct = stack.series.modality is Modality.CT
    if stack.plane.view == "axial":
        # Some CT scanners mark their ordinary axial reconstructions as primary reformats.
        return bool(_REFORMATS.intersection(image_type)) and not (is_ct and "PRIMARY" in image_type)
    return bool(_REFORMATS.intersection(image_type)) or (
        "DERIVED" in image_type and (is_ct or "SECONDARY" in image_type)
    )
