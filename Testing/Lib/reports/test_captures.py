import numpy as np
from PIL import Image
from pydicom.pixels import apply_color_lut

from RadiomicsHCCLib.imaging.found import Patient
from RadiomicsHCCLib.imaging.masks import SegSource
from RadiomicsHCCLib.imaging.masks.seg_export import study_header
from RadiomicsHCCLib.reports.dicom.captures import secondary_capture
from RadiomicsHCCLib.reports.pictures import CALIPER_COLOUR, OUTLINE_COLOUR
from RadiomicsHCCLib.terms import Modality


def test_a_key_image_keeps_its_colours_and_every_grey_within_one_level_at_a_byte_a_pixel():
    shown = np.array([[*[[grey] * 3 for grey in range(256)], CALIPER_COLOUR, OUTLINE_COLOUR]], np.uint8)
    source = study_header(SegSource(Modality.CT, Patient("1", "Doe^Jane"), "1.2.3", None, "1.2.4", ()))
    capture = secondary_capture(Image.fromarray(shown), ("L", "P"), "Title", source)
    decoded = apply_color_lut(capture.pixel_array, capture).astype(int) // 257
    assert len(capture.PixelData) == 258
    assert np.abs(decoded - shown).max() <= 1 and not np.ptp(decoded[0, :256], axis=1).any()
    assert decoded[0, 256:].tolist() == [list(CALIPER_COLOUR), list(OUTLINE_COLOUR)]
