"""Faults that ITK's MetaImage reader only prints: it returns garbage for damaged compressed voxels."""

import math
import zlib
from pathlib import Path
from typing import BinaryIO

import SimpleITK as sitk

from RadiomicsHCCLib.errors import InputError
from RadiomicsHCCLib.imaging.checks import unreadable_voxels

_CHUNK_BYTES = 2**16


def header_fields(path: Path) -> dict[str, str]:
    with path.open("rb") as stream:
        return _read_fields(stream)


def require_sound_metaimage(path: Path, header: sitk.ImageFileReader, name: str) -> None:
    needed = math.prod(header.GetSize()) * sitk.Image([1, 1, 1], header.GetPixelID()).GetSizeOfPixelComponent()
    try:
        with path.open("rb") as stream:
            fields = _read_fields(stream)
            data_file, start = fields.get("ElementDataFile", ""), stream.tell()
        if data_file.upper().startswith("LIST") or "%" in data_file:
            return  # A file for each slice, which ITK checks itself.
        if data_file.upper() != "LOCAL":
            path, start = path.parent / data_file, 0
        if not path.is_file():
            raise InputError(f"{name} keeps its voxels in {data_file}, which is missing.")
        compressed = fields.get("CompressedData", "").lower() == "true"
        present = _inflated_size(path, start, needed) if compressed else path.stat().st_size - start
    except (OSError, zlib.error):
        present = 0
    if present < needed:
        raise unreadable_voxels(name)


def _read_fields(stream: BinaryIO) -> dict[str, str]:
    fields: dict[str, str] = {}
    while "ElementDataFile" not in fields and (line := stream.readline(_CHUNK_BYTES)):
        key, _, value = line.decode(errors="replace").partition("=")
        fields[key.strip()] = value.strip()
    return fields


def _inflated_size(path: Path, start: int, needed: int) -> int:
    """Zero unless the stream ends properly, checksum included, at about the size that the header claims."""
    inflater, size = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32), 0
    with path.open("rb") as stream:
        stream.seek(start)
        while not inflater.eof and size <= needed and (chunk := stream.read(_CHUNK_BYTES)):
            size += len(inflater.decompress(chunk))
    return size if inflater.eof else 0
