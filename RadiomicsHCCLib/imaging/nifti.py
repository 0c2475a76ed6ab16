"""Checks on NIfTI files, since ITK takes a cut file for whole, NaN for zero, and one file for another."""

import gzip
import math
import shutil
import tempfile
import zlib
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from RadiomicsHCCLib.imaging.checks import require_finite, unreadable_voxels

_FLOAT_TYPES = {"16": "f4", "64": "f8"}
_LITTLE_ENDIAN_STARTS = [length.to_bytes(4, "little") for length in (348, 540)]  # NIfTI-1 and NIfTI-2
_CHUNK_BYTES = 2**22
_MM_PER_UNIT = {1: 1000.0, 3: 0.001}  # Metres and micrometres; a file that states no unit means millimetres.
_RAS_TO_LPS = np.diag([-1.0, -1.0, 1.0])


def header_transforms(path: Path) -> dict[str, np.ndarray]:
    """Those of "qform" and "sform" that a NIfTI-1 header sets, as 3 × 4 matrices from (i, j, k, 1) to LPS mm."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        header = stream.read(348)
    if header[344:347] not in (b"n+1", b"ni1"):
        return {}
    byte_order = "<" if header[:4] in _LITTLE_ENDIAN_STARTS else ">"
    handedness, *spacing = np.frombuffer(header, byte_order + "f4", 4, 76).astype(float)
    qform_code, sform_code = np.frombuffer(header, byte_order + "i2", 2, 252)
    quaternion, offset, rows = np.split(np.frombuffer(header, byte_order + "f4", 18, 256).astype(float), [3, 6])
    transforms = {}
    if qform_code > 0:
        axes = _rotation(*quaternion) * np.abs(spacing) * (1, 1, -1 if handedness < 0 else 1)
        transforms["qform"] = np.column_stack([axes, offset])
    if sform_code > 0:
        transforms["sform"] = rows.reshape(3, 4)
    return {form: _RAS_TO_LPS @ matrix * _MM_PER_UNIT.get(header[123] & 7, 1.0) for form, matrix in transforms.items()}


def _rotation(b: float, c: float, d: float) -> np.ndarray:
    """The rotation of the unit quaternion whose last three parts are given."""
    real_part = math.sqrt(max(1 - b * b - c * c - d * d, 0))
    cross = np.array([[0, -d, c], [d, 0, -b], [-c, b, 0]])
    return np.eye(3) + 2 * real_part * cross + 2 * cross @ cross


def require_sound_nifti(path: Path, header: sitk.ImageFileReader, name: str) -> None:
    remaining = math.prod(header.GetSize()) * int(header.GetMetaData("bitpix")) // 8
    float_type = _FLOAT_TYPES.get(header.GetMetaData("datatype"))
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            byte_order = "<" if stream.read(4) in _LITTLE_ENDIAN_STARTS else ">"
            stream.seek(int(float(header.GetMetaData("vox_offset"))))
            while remaining:
                wanted = min(remaining, _CHUNK_BYTES)
                chunk = stream.read(wanted)
                if len(chunk) < wanted:
                    raise unreadable_voxels(name)
                if float_type:
                    require_finite(np.frombuffer(chunk, byte_order + float_type), name)
                remaining -= wanted
            stream.read(1)  # Makes gzip compare its checksum.
    except (OSError, EOFError, zlib.error) as error:
        raise unreadable_voxels(name) from error


def read_own_voxels(compressed: Path, header: sitk.ImageFileReader) -> sitk.Image:
    """Read a .nii.gz file itself. Asked for a.nii.gz, ITK takes the voxels from a.nii if that lies beside it."""
    if not compressed.with_suffix("").exists():
        return header.Execute()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        header.SetFileName(str(shutil.copyfile(compressed, Path(folder) / "alone.nii.gz")))
        return header.Execute()
