"""Whether a volume is positively an anatomical image. No other kind gets a phase, whatever its name and time say."""

import re

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.dicom.frames import Technique
from RadiomicsHCCLib.imaging.dicom.stacks import Stack
from RadiomicsHCCLib.terms import Modality

# The words of an image type that say that a derived image still shows tissue, and those that say nothing against it.
_SHOWS_TISSUE = re.compile(
    r"AXIAL|VOLUME|HELI(X|CAL)|VMI|(GSI )?MONO\w*|ME\d+KEV|M|MAGNITUDE|T[12]|DYNAMIC|W|WATER|IP|OP"
    r"|(IN|OPP|OUT)(_OF)?_?PHASE|(M|W|IP|OP)_(T?FFE|T?SE|IR|TFE)"
)
_HARMLESS = re.compile(
    r"NONE|OTHER|DIXON|NORM|ND|DIS[23]D|FM\w*|FIL\w*|MFSPLIT|MOCO|COMP(OSED|_\w+)?|T?FFE|T?SE|IR|TFE|ADD|ADDITION|MIX\w*"
    r"|DERIVED|CT_SOM\d .*|STD|SNRG|DET_[AB]+|REFORMATTED|MPR|AVERAGE|MEAN|RESAMPLED|(PRE|POST)_CONTRAST|\d+ ?KEV"
)
_VIRTUAL = re.compile(r"MAT_(REMOVED|MODIFIED)|.*VNC.*|VUE")
_TISSUE_UNITS = re.compile(r"|HU|HOUNSFIELD.*|\[HNSF'U\]|US|UNSPECIFIED|NORMALI[SZ]ED|NO UNITS?|1|\[ARB'U\]")
_THICKEST_SLICE_MM = 12.0
_WHOLE_SECTION_MM = 200.0


def doubt_in_type(technique: Technique, modality: Modality) -> str:
    """Why the image type or the unit is not that of an anatomical image, or an empty text."""
    words = technique.image_type[2:]
    if any(map(_VIRTUAL.fullmatch, words)):
        return "Its image type says that a material, such as iodine, was removed or altered by calculation."
    if unit := next((unit for unit in technique.units if not _TISSUE_UNITS.fullmatch(unit.upper())), None):
        return f"Its values are in {unit}, so it is no anatomical image."
    if technique.image_type[:1] == ("DERIVED",):
        unknown = any(not (_SHOWS_TISSUE.fullmatch(word) or _HARMLESS.fullmatch(word)) for word in words)
        # A CT's values can vouch for it. MR signal has no unit, so there a workstation's product must say what it is.
        must_name_tissue = modality is Modality.MR and "SECONDARY" in technique.image_type
        if unknown or (must_name_tissue and not any(map(_SHOWS_TISSUE.fullmatch, words))):
            return f"It is a derived image ({' '.join(technique.image_type)}) that is not known to be anatomical."
    return ""


def doubt_in_header(stack: Stack) -> str:
    thickness_mm = stack.technique.thickness_mm or 0
    if thickness_mm > _THICKEST_SLICE_MM or thickness_mm > max(7.0, 2.5 * stack.step_mm):
        return f"Its slices are slabs of {thickness_mm:g} mm, as those of a projection are."
    if stack.series.modality is Modality.MR and stack.technique.inverted:
        return "It is stored as a negative (MONOCHROME1), so enhancement may look dark in it."
    return doubt_in_type(stack.technique, stack.series.modality)


def doubt_in_values(image: sitk.Image, modality: Modality) -> str:
    """Why these are not the values of an anatomical image, or an empty text."""
    voxels = sitk.GetArrayViewFromImage(image)[:, ::4, ::4]
    if modality is Modality.MR:
        measured = voxels > voxels.min()  # The lowest value may be padding.
        negative = np.mean(measured & (voxels < -0.02 * abs(float(np.percentile(voxels, 99))))) > 0.02
        return "Many of its values are negative, as in a subtraction." if negative else ""
    if np.multiply(image.GetSize(), image.GetSpacing())[:2].min() < _WHOLE_SECTION_MM:
        return ""  # A narrow field of view may hold one tissue only.
    soft_tissue = np.count_nonzero((voxels >= 25) & (voxels <= 300))
    if voxels.min() > -30 or soft_tissue < 0.05 * np.count_nonzero(voxels > -500):
        return "Its values are not the Hounsfield units of a body: it lacks air and fat, or soft tissue."
    return ""
