"""Which patient and exam an image in memory came from, so that an outline of another one can be refused."""

import json
from dataclasses import dataclass, field

import SimpleITK as sitk

from RadiomicsHCCLib.imaging.found import Patient, SourceSlice
from RadiomicsHCCLib.imaging.scanner import Scanner
from RadiomicsHCCLib.storage import from_json, to_json

PROVENANCE_KEY = "RadiomicsHCC_provenance"
"""The entry of the image's metadata. It names the patient, so it is never written to a file."""


@dataclass(frozen=True)
class Provenance:
    """An image's origin; what is not known is empty. `slices[k]` is the source of slice k, or None if interpolated."""

    patient: Patient = field(default_factory=Patient)
    study_instance_uid: str = ""
    frame_of_reference_uid: str = ""
    slices: tuple[SourceSlice | None, ...] = ()
    scanner: Scanner = field(default_factory=Scanner)


def with_provenance(image: sitk.Image, provenance: Provenance) -> sitk.Image:
    """Return the image with its provenance, which `read_segments` checks a DICOM mask against. Voxels are shared."""
    marked = sitk.Image(image)
    marked.SetMetaData(PROVENANCE_KEY, json.dumps(to_json(provenance)))
    return marked


def provenance_of(image: sitk.Image | sitk.ImageFileReader) -> Provenance:
    """What `with_provenance` recorded, or else the DICOM tags that SimpleITK's own reader leaves on an image."""
    if image.HasMetaDataKey(PROVENANCE_KEY):
        return from_json(Provenance, json.loads(image.GetMetaData(PROVENANCE_KEY)))
    patient_id, study, frame = (
        image.GetMetaData(key).strip("\0 ") if image.HasMetaDataKey(key) else ""
        for key in ("0010|0020", "0020|000d", "0020|0052")
    )
    return Provenance(Patient(patient_id), study, frame)
