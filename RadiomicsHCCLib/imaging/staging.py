"""The folder in which volumes wait until a case takes them."""

import hashlib
import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.found import SourceSlice
from RadiomicsHCCLib.imaging.geometry import AnyImage
from RadiomicsHCCLib.imaging.volumes import write_volume
from RadiomicsHCCLib.terms import SYNTHETIC_MANUFACTURER, Modality

_MODALITY_KEYS = ("Modality", "modality", "0008|0060")
_MANUFACTURER_KEYS = ("Manufacturer", "0008|0070")
_SCALE_KEY = "ValuesPerSignal"


@dataclass(frozen=True)
class Staged:
    path: Path
    fingerprint: str
    slices: tuple[SourceSlice | None, ...]
    notes: tuple[str, ...]
    doubt: str = ""  # why its values are not those of an anatomical image
    coarse: sitk.Image | None = None  # the small copy in which phases are compared

    def counted(self, uses: Counter[str]) -> "Staged":
        """Return the record with a fingerprint that is unique in its exam. `uses` counts each digest of that exam."""
        uses[self.fingerprint] += 1
        if (count := uses[self.fingerprint]) == 1:
            return self
        note = "Its voxels equal another image's of the exam."
        return replace(self, fingerprint=f"{self.fingerprint}-{count}", notes=(*self.notes, note))


class Staging:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(
        self, image: sitk.Image, modality: Modality | None, synthetic: bool, values_per_signal: float | None = None
    ) -> Path:
        # A converter may have copied the patient's name into the header.
        if image.GetMetaDataKeys():
            image = image[:, :, :]  # The copy has no header. A key that is not UTF-8 could not be erased by name.
        if values_per_signal:
            image.SetMetaData(_SCALE_KEY, repr(values_per_signal))
        if modality:
            image.SetMetaData("Modality", modality.upper())
        if synthetic:
            image.SetMetaData("Manufacturer", SYNTHETIC_MANUFACTURER)
        path = self._folder / f"{uuid.uuid4().hex[:12]}.nrrd"
        write_volume(image, path, compressed=False)  # so that any part of it can be read at once
        return path


def header_modality(image: sitk.Image) -> Modality | None:
    recorded = {value.lower().removeprefix("met_mod_") for value in _header_values(image, _MODALITY_KEYS)}
    return next((modality for modality in Modality if modality in recorded), None)


def comparison_factors(images: Sequence[AnyImage]) -> list[float]:
    """What to multiply each image by, so that its signal can be compared with the first's.

    All are 1 but for Philips MR series that were imported one at a time, and so kept their own scales.
    """
    scales = [float(value) for image in images for value in _header_values(image, (_SCALE_KEY,))]
    return [scales[0] / scale for scale in scales] if len(scales) == len(images) else [1.0] * len(images)


def is_synthetic(image: sitk.Image) -> bool:
    return SYNTHETIC_MANUFACTURER in _header_values(image, _MANUFACTURER_KEYS)


def fingerprint(image: sitk.Image) -> str:
    geometry = np.array([*image.GetSize(), *image.GetSpacing(), *image.GetOrigin(), *image.GetDirection()])
    digest = hashlib.sha256(np.round(geometry * 1000).astype("<i8").tobytes())
    digest.update(sitk.GetArrayViewFromImage(image).data)
    return digest.hexdigest()[:32]


def _header_values(image: AnyImage, keys: tuple[str, ...]) -> list[str]:
    return [image.GetMetaData(key).strip() for key in keys if image.HasMetaDataKey(key)]
