"""The check that a MetaImage file is whole. ITK only prints such faults, and returns garbage for the voxels."""

import math
import zlib
from pathlib import Path

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import unreadable_voxels
from RadiomicsHCCLib.imaging.text_headers import read_text_header

_CHUNK_BYTES = 2**16


def require_sound_metaimage(path: Path, header: sitk.ImageFileReader, name: str) -> None:
    needed = math.prod(header.GetSize()) * sitk.Image([1, 1, 1], header.GetPixelID()).GetSizeOfPixelComponent()
    try:
        text = read_text_header(path)
        data_file, start = text.data_file, text.size_bytes
        if data_file.upper().startswith("LIST") or "%" in data_file:
            return  # A file for each slice, which ITK checks itself.
        if data_file:
            path, start = path.parent / data_file, 0
        if not path.is_file():
            raise InputError(f"{name} keeps its voxels in {data_file}, which is missing.")
        compressed = text.fields.get("CompressedData", "").lower() == "true"
        present = _inflated_size(path, start, needed) if compressed else path.stat().st_size - start
    except (OSError, zlib.error):
        present = 0
    if present < needed:
        raise unreadable_voxels(name)


def _inflated_size(path: Path, start: int, needed: int) -> int:
    """The size of the unpacked voxels, or 0 unless their stream ends, checksum included, near the `needed` size."""
    inflater, size = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32), 0
    with path.open("rb") as stream:
        stream.seek(start)
        while not inflater.eof and size <= needed and (chunk := stream.read(_CHUNK_BYTES)):
            size += len(inflater.decompress(chunk))
    return size if inflater.eof else 0
