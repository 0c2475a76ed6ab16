"""Key images as DICOM secondary captures."""

import highdicom as hd
import numpy as np
from PIL import Image
from pydicom import Dataset

from RadiomicsHCCLib.imaging.masks.seg_export import SOFTWARE, new_series, short_text
from RadiomicsHCCLib.reports.pictures import CALIPER_COLOUR, OUTLINE_COLOUR

_SERIES_NUMBER = 9001
# Slicer sends a PACS only uncompressed pictures, and a palette takes a third of the space of RGB.
_SHADES = np.linspace(0.2, 1, 5)  # for the soft edges of text
_COLOURS = np.rint([OUTLINE_COLOUR, *np.outer(_SHADES, CALIPER_COLOUR)]).astype(int)
_GREYS = 256 - len(_COLOURS)
_PALETTE = np.vstack([np.rint(np.linspace([0] * 3, [255] * 3, _GREYS)).astype(int), _COLOURS])


def _indices(rgb: np.ndarray) -> np.ndarray:
    """The nearest entry of the palette for each pixel. A grey stays grey, and moves by one level at most."""
    indices = np.rint(np.linspace(0, _GREYS - 1, 256)).astype(np.uint8)[rgb[..., 0]]
    coloured = rgb[..., 0] != rgb[..., 2]
    colours, which = np.unique(rgb[coloured], axis=0, return_inverse=True)
    indices[coloured] = np.square(colours[:, None] - _PALETTE).sum(axis=2).argmin(axis=1)[which]
    return indices


def secondary_capture(sheet: Image.Image, orientation: tuple[str, str], title: str, source: Dataset) -> Dataset:
    """Return a sheet of key images in the study of `source`. Its pixels name no patient."""
    capture = hd.sc.SCImage.from_ref_dataset(
        ref_dataset=source,
        pixel_array=_indices(np.asarray(sheet)),
        photometric_interpretation="MONOCHROME2",
        bits_allocated=8,
        coordinate_system="PATIENT",
        patient_orientation=orientation,
        **new_series(_SERIES_NUMBER),
        series_description=f"{SOFTWARE} key images",
    )
    capture.PhotometricInterpretation = "PALETTE COLOR"  # which highdicom cannot make
    for colour, values in zip(("Red", "Green", "Blue"), _PALETTE.T, strict=True):
        capture.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [len(values), 0, 16])
        capture.add_new(f"{colour}PaletteColorLookupTableData", "OW", (257 * values).astype("<u2").tobytes())
    capture.copy_patient_and_study_information(source)
    capture.SpecificCharacterSet = "ISO_IR 192"
    capture.BodyPartExamined = "LIVER"
    capture.ImageComments = short_text(title)
    # The pictures bear exam dates, so whoever de-identifies them must look at the pixels.
    capture.BurnedInAnnotation = "YES"
    return capture
