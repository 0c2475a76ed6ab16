"""How far breathing has moved a spot between two phases that are not registered."""

from functools import lru_cache

from RadiomicsHCCLib.cases.open_case import OpenCase
from RadiomicsHCCLib.registration.match import breathing_shift
from RadiomicsHCCLib.terms import Point

# The pictures, the plots and the DICOM objects of a report all ask. A changed file is another `ImageFile`.
_remembered = lru_cache(maxsize=1024)(breathing_shift)


def shift_between(opened: OpenCase, from_id: str, to_id: str, point: Point, radius_mm: float) -> Point | None:
    """Return the shift in mm of the anatomy around a lesion, or None if no shift makes the two images alike."""
    return _remembered(opened.on_disk(from_id), opened.on_disk(to_id), point, radius_mm)
