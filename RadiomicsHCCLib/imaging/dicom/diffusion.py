"""The b-value and the gradient's direction, wherever each vendor writes them (as listed in dcm2niix's vendor notes)."""

import re

from pydicom import Dataset

from RadiomicsHCCLib.imaging.dicom.values import number, numbers, private_numbers, private_text, text

_PRIVATE_B_VALUES = (
    (0x19, "SIEMENS MR HEADER", 0x0C),
    (0x43, "GEMS_PARM_01", 0x39),
    (0x2001, "Philips Imaging DD 001", 0x03),
    (0x65, "Image Private Header", 0x09),  # United Imaging
)
_PRIVATE_DIRECTIONS = (
    (0x19, "SIEMENS MR HEADER", (0x0E,)),
    (0x19, "GEMS_ACQU_01", (0xBB, 0xBC, 0xBD)),
    (0x2005, "Philips MR Imaging DD 001", (0xB0, 0xB1, 0xB2)),
    (0x65, "Image Private Header", (0x37,)),
)
_SIEMENS_SEQUENCE = re.compile(r"[a-z]_b(\d+)(t|#\d+|[prs]$)?")
_CANON_COMMENT = re.compile(r"\bb=(\d+)(?:\(([-\d.,]+)\))?")
TRACE = "trace"
"""The direction of an image that combines all directions."""


def b_value(tags: Dataset) -> float | None:
    """The b-value in s/mm², or None if no tag states it."""
    if (standard := number(tags, "DiffusionBValue")) is not None:
        return standard
    for private in _PRIVATE_B_VALUES:
        if found := private_numbers(tags, *private):
            return found[0] % 1e6  # GE adds multiples of a million as flags.
    match = _SIEMENS_SEQUENCE.search(text(tags, "SequenceName")) or _CANON_COMMENT.search(text(tags, "ImageComments"))
    return float(match[1]) if match else None


def gradient_direction(tags: Dataset) -> str:
    """`TRACE`, a text that is equal for equal directions, or an empty one if no tag states the direction."""
    sequence = _SIEMENS_SEQUENCE.search(text(tags, "SequenceName"))
    suffix = (sequence and sequence[2]) or ""
    philips_axis = private_text(tags, 0x2001, "Philips Imaging DD 001", 0x04)
    directionality = text(tags, "DiffusionDirectionality") or private_text(tags, 0x19, "SIEMENS MR HEADER", 0x0D)
    if directionality == "ISOTROPIC" or philips_axis == "I" or suffix == "t":
        return TRACE
    vectors = [
        numbers(item, "DiffusionGradientOrientation")
        for item in (tags, *(tags.get("DiffusionGradientDirectionSequence") or ()))
    ]
    vectors += [
        tuple(value for offset in offsets for value in private_numbers(tags, group, creator, offset))
        for group, creator, offsets in _PRIVATE_DIRECTIONS
    ]
    vectors = [vector for vector in vectors if len(vector) == 3]
    if pointing := next(filter(any, vectors), None):
        return ", ".join(f"{round(value, 3) + 0:g}" for value in pointing)
    comment = _CANON_COMMENT.search(text(tags, "ImageComments"))
    return suffix or philips_axis or (comment and comment[2]) or (TRACE if vectors else "")
